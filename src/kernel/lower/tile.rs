//! Calls of a tile's built-in methods, and the shared memory that they need.

use super::{Flow, Lowering, Operand, group::Members};
use crate::kernel::{
    TileShape, Ty,
    tree::{Callee, Expr, Fact},
};

/// The header of `kernels/` that defines a method.
fn header(method: &str) -> &'static str {
    match method {
        "load_some" | "load_all" | "store_items" => "tile_memory",
        "arranged" | "inverse" | "is_permutation" | "scatter_items" | "gather_items"
        | "map_with_previous" | "map_with_next" => "tile_exchange",
        "reduce" | "scan_from" | "scan_between" | "ballot" | "count_items" => "tile_fold",
        "merge_sorted" | "merge_sorted_or_none" | "merged" => "tile_merge_sort",
        "rank_digits" | "rank_digits_into" => "tile_rank",
        "sorted_by_fractions" => "tile_spread",
        _ => "tile",
    }
}

const STRIP: usize = 32;
const WIDEST_WARP: usize = 64;

/// What a method needs at most, for either width of warp. The C++ asserts that it is enough.
fn workspace_bytes(method: &str, tile: (&Ty, TileShape), output: &Ty, bits: Option<u128>) -> usize {
    const MOST_THREAD_COUNTER_BYTES: usize = 32 << 10;

    let (item_bytes, shape) = (tile.0.device_layout().size(), tile.1);
    let staged = |shape: TileShape, item_bytes: usize| {
        let bytes = shape.threads * shape.items * item_bytes;
        bytes + bytes / 128 * item_bytes.clamp(4, 16)
    };
    match (method, output, bits) {
        ("arranged", Ty::Tile(_, to), _) if shape.items == 1 || *to == shape => 0,
        ("scatter_items" | "gather_items", ..)
            if shape.arrangement != "Blocked" && shape.items > 1 =>
        {
            shape.threads * shape.items * item_bytes
        }
        (
            "arranged"
            | "scatter_items"
            | "gather_items"
            | "merge_sorted"
            | "merge_sorted_or_none"
            | "merged",
            ..,
        ) => staged(shape, item_bytes),
        ("inverse", Ty::Tile(_, to), _) => staged(*to, item_bytes),
        ("sorted_by_fractions", ..) => {
            let (vectors, pairs) = (shape.items.div_ceil(4) | 1, (shape.items / 2 + 1) | 1);
            shape.threads * (16 * vectors).max(2 * pairs * item_bytes)
        }
        ("is_permutation", ..) => 4 * (shape.threads * shape.items).div_ceil(32),
        (.., Some(bits)) => {
            let (threads, counter_bytes) = (shape.threads.next_multiple_of(WIDEST_WARP), 2 << bits);
            let suits_threads = shape.arrangement == "Blocked" && bits <= 5;
            let of_threads = if suits_threads {
                (threads * counter_bytes).min(MOST_THREAD_COUNTER_BYTES)
            } else {
                0
            };
            let rearranged = if shape.arrangement == "WarpStriped" { 0 } else { staged(shape, 2) };
            ((threads / STRIP).max(3) * counter_bytes).max(of_threads).max(rearranged)
        }
        _ => 0,
    }
}

/// The same for a team's buffers. A method that takes turns at those gets the context.
fn buffer_bytes(method: &str, (item, shape): (&Ty, TileShape), output: &Ty) -> Option<usize> {
    let (threads, warps) =
        (shape.threads.next_multiple_of(WIDEST_WARP), shape.threads.div_ceil(STRIP));
    let bytes = |ty: &Ty| ty.device_layout().size();
    // Values of up to 8 bytes are raked. Of larger ones each warp shows one, perhaps with a flag.
    let scanning = |bytes: usize| {
        if bytes <= 8 { (threads + WIDEST_WARP + 1) * bytes } else { 2 * warps * bytes }
    };
    Some(match (method, output) {
        ("map_with_previous" | "map_with_next", _) => (threads + 2) * bytes(item),
        ("scan_from" | "scan_between", Ty::Tile(prefix, _)) => scanning(bytes(prefix).div_ceil(2)),
        ("merge_sorted_or_none" | "merged", _) => (threads + 2) * size_of::<u32>(),
        ("sorted_by_fractions", _) => warps * size_of::<u32>(),
        ("reduce", _) => warps * bytes(output),
        ("item_at" | "rank_digits" | "rank_digits_into", _) => 2 * warps * bytes(item),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// `receiver` is a tile, or the group that makes one.
    pub(super) fn tile_method(
        &mut self,
        name: &str,
        fact: &Fact,
        receiver: Operand,
        mut arguments: &[Expr],
    ) -> Flow {
        let group = self.scope.expect("only a group's own code can name it or its tiles");
        let mut parameters = vec![format!("{group:?}"), self.module.ty(&fact.ty)];
        let mut bits = None;
        if header(name) == "tile_rank"
            && let [Expr::Constant(first), Expr::Constant(second), rest @ ..] = arguments
        {
            let constants = [first, second].map(|fact| self.function.facts[*fact].leaves[0]);
            parameters.extend(constants.map(|constant| constant.to_string()));
            (bits, arguments) = (Some(constants[0]), rest);
        }
        let (mut codes, mut members) = (vec![receiver.code], Members::default());
        let needs = &mut self.module.needs;
        needs.headers.insert(header(name));
        needs.has_partial_tiles |= matches!(name, "first" | "load_some" | "inverse");
        if let Ty::Tile(item, shape) = &receiver.ty {
            let buffer = buffer_bytes(name, (item, *shape), &fact.ty);
            let workspace = workspace_bytes(name, (item, *shape), &fact.ty, bits);
            needs.reserve(group, workspace, buffer.unwrap_or(0));
            codes.splice(..0, buffer.map(|_| "context".to_owned()));
        }

        let mut copies = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            codes.push(match (argument, fact.callee) {
                (Expr::Closure(closure), _) => {
                    self.by_members(&mut members, |this| this.closure(group, closure, false))?
                }
                (_, Callee::Folding(folding)) if position == 0 => {
                    self.by_members(&mut members, |this| this.folding(argument, folding()))?
                }
                _ => self.tile_argument(argument, &mut copies)?,
            });
        }

        if matches!(name, "map" | "zip_map") {
            let is_harmless = !(members.can_fail || members.has_effects || members.has_loops);
            parameters.push(is_harmless.to_string());
        }
        let call = format!("tile::{name}<{}>({})", parameters.join(", "), codes.join(", "));
        let result = self.compute(&fact.ty, call);
        if members.has_effects {
            self.line(format!("{group:?}::barrier();"));
        }
        self.leave_together(group, members.can_fail);
        copies.iter().for_each(|(place, copy)| self.store(place, &copy.code));
        self.weight += super::control::LOOP_WEIGHT;
        Ok(result)
    }

    /// Tiles and views go as they are, also from behind a reference. `copies` gets each element that
    /// is [stood in for](Self::stand_in_for).
    fn tile_argument(
        &mut self,
        argument: &Expr,
        copies: &mut Vec<(Operand, Operand)>,
    ) -> Flow<String> {
        let given = match argument {
            Expr::Borrow { place, mutable: true } => {
                let mut place = self.place(place)?;
                if let Some(copy) = self.stand_in_for(&place) {
                    copies.push((std::mem::replace(&mut place, copy.clone()), copy));
                }
                let pointer = self.address(&place);
                self.compute(&pointer.ty, &pointer.code)
            }
            other => self.value(other)?,
        };
        let mut peeled = given.clone();
        while let Some(target) = peeled.target() {
            peeled = target;
        }
        Ok(if matches!(peeled.ty, Ty::Tile(..) | Ty::View(..)) { peeled.code } else { given.code })
    }
}
