//! Calls of a tile's built-in methods, and the shared memory that they need.

use super::{Flow, Lowering, Operand, group::Members};
use crate::kernel::{
    TileShape, Ty,
    tree::{Callee, Expr, Fact},
};

/// The header of `kernels/` that defines a method.
fn header(method: &str) -> &'static str {
    match method {
        "load_items" | "store_items" => "tile_memory",
        "arranged" | "is_permutation" | "scatter_items" | "gather_items" | "map_with_previous"
        | "map_with_next" => "tile_exchange",
        "reduce" | "scan_from" | "scan_between" | "ballot" | "count_items" => "tile_fold",
        "expand_runs" => "tile_runs",
        "merge_sorted" => "tile_merge_sort",
        "rank_digits" | "rank_digits_into" => "tile_rank",
        _ => "tile",
    }
}

/// What a method needs at most, for either width of warp. The C++ asserts that it is enough.
fn workspace_bytes(
    method: &str,
    item: &Ty,
    shape: TileShape,
    output: &Ty,
    bits: Option<u128>,
) -> usize {
    const STRIP: usize = 32;
    const WIDEST_WARP: usize = 64;
    const MOST_THREAD_COUNTER_BYTES: usize = 32 << 10;

    let (positions, item_bytes) = (shape.threads * shape.items, item.device_layout().size());
    let staged = |bytes: usize| positions * bytes + positions * bytes / 128 * bytes.clamp(4, 16);
    match (method, bits) {
        ("arranged", _)
            if shape.items == 1 || matches!(output, Ty::Tile(_, to) if *to == shape) =>
        {
            0
        }
        ("arranged" | "scatter_items" | "gather_items" | "merge_sorted", _) => staged(item_bytes),
        ("is_permutation", _) => 4 * positions.div_ceil(32),
        ("expand_runs", _) => (positions * item_bytes).next_multiple_of(4) + 4 * positions,
        (_, Some(bits)) => {
            let (threads, counter_bytes) = (shape.threads.next_multiple_of(WIDEST_WARP), 2 << bits);
            let of_threads = Some(threads * counter_bytes)
                .filter(|_| shape.arrangement == "Blocked" && bits <= 5)
                .map_or(0, |bytes| bytes.min(MOST_THREAD_COUNTER_BYTES));
            let rearranged = if shape.arrangement == "WarpStriped" { 0 } else { staged(2) };
            ((threads / STRIP).max(3) * counter_bytes).max(of_threads).max(rearranged)
        }
        _ => 0,
    }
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
        let workspace = match &receiver.ty {
            Ty::Tile(item, shape) => workspace_bytes(name, item, *shape, &fact.ty, bits),
            _ => 0,
        };
        self.module.uses(header(name), group, workspace);

        let (mut codes, mut members) =
            (vec!["context".to_owned(), receiver.code], Members::default());
        for (position, argument) in arguments.iter().enumerate() {
            codes.push(match (argument, fact.callee) {
                (Expr::Closure(closure), _) => {
                    self.by_members(&mut members, |this| this.closure(group, closure, false))?
                }
                (_, Callee::Folding(folding)) if position == 0 => {
                    self.by_members(&mut members, |this| this.folding(argument, folding()))?
                }
                _ => self.tile_argument(argument)?,
            });
        }

        let call = format!("tile::{name}<{}>({})", parameters.join(", "), codes.join(", "));
        let result = self.compute(&fact.ty, call);
        if members.has_effects {
            self.line(format!("{group:?}::barrier();"));
        }
        self.leave_together(group, members.can_fail);
        self.weight += super::control::LOOP_WEIGHT;
        Ok(result)
    }

    /// Tiles and views go as they are, also from behind a reference.
    fn tile_argument(&mut self, argument: &Expr) -> Flow<String> {
        let given = self.value(argument)?;
        let mut peeled = given.clone();
        while let Some(target) = peeled.target() {
            peeled = target;
        }
        Ok(if matches!(peeled.ty, Ty::Tile(..) | Ty::View(..)) { peeled.code } else { given.code })
    }
}
