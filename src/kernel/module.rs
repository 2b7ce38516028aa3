//! One C++ translation unit: the types, constants and functions that a kernel reaches.
//!
//! Everything is numbered in the order in which it is first needed, so equal kernels give equal
//! source, and two items of one name never clash.

use std::{collections::BTreeSet, fmt::Write, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    Check, GroupKind, TileShape, Ty, lower,
    spelling::{identifier, literal},
    tree::Function,
    ty::Record,
};
use crate::error::{Error, ErrorKind, Result};

/// A function that the module defines. It takes a `Context&` before its parameters.
pub struct Emitted {
    pub name: String,
    pub parameters: Vec<Ty>,
    pub output: Ty,
    pub can_fail: bool,
    /// Whether it touches memory that other threads may write.
    pub has_effects: bool,
    pub has_loops: bool,
    /// Its statements with all calls inlined, where a loop counts as many.
    pub weight: usize,
}

#[derive(Default)]
pub struct Module {
    definitions: String,
    records: FxHashMap<Record, String>,
    tables: FxHashMap<String, String>,
    /// `None` while a function is being lowered.
    by_address: FxHashMap<(usize, Option<GroupKind>), Option<Rc<Emitted>>>,
    /// rustc may keep one function at several addresses.
    by_text: FxHashMap<String, String>,
    checks: Vec<Check>,
    pub(super) needs: Needs,
}

/// What the collectives of a module need.
#[derive(Default)]
pub struct Needs {
    pub headers: BTreeSet<&'static str>,
    pub has_partial_tiles: bool,
    /// Shared memory, in multiples of 16 bytes.
    pub team_bytes: usize,
    pub buffer_bytes: usize,
    pub bytes_per_warp: usize,
}

impl Needs {
    pub(super) fn reserve(&mut self, group: GroupKind, workspace: usize, buffer: usize) {
        let raise = |most: &mut usize, bytes: usize| *most = bytes.next_multiple_of(16).max(*most);
        if group == GroupKind::Lanes {
            raise(&mut self.bytes_per_warp, workspace);
        } else {
            raise(&mut self.team_bytes, workspace);
            raise(&mut self.buffer_bytes, buffer);
        }
    }
}

impl Module {
    pub fn finish(self) -> (String, Vec<Check>, Needs) {
        (self.definitions, self.checks, self.needs)
    }

    /// `scope` is the group that runs it as one, if any.
    pub fn function(&mut self, function: &Function, scope: Option<GroupKind>) -> Result<Emitted> {
        let lower::Lowered { signature, body, mut emitted } =
            lower::function(self, function, scope)?;
        let output = self.ty(&emitted.output);
        let (key, number) = (format!("{output} {signature} {body}"), self.by_text.len());

        let name = self.by_text.entry(key).or_insert_with(|| {
            let name = identifier(function.syntax.name, number) + "_fn";
            writeln!(
                self.definitions,
                "SOKKO_FUNCTION {output} {name}({signature}) {{\n{body}}}\n"
            )
            .unwrap();
            name
        });
        emitted.name.clone_from(name);
        Ok(emitted)
    }

    pub fn callee(
        &mut self,
        describe: fn() -> Function,
        scope: Option<GroupKind>,
    ) -> Result<Rc<Emitted>> {
        let address = (describe as usize, scope);
        match self.by_address.get(&address) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => {
                let name = describe().syntax.name;
                return Err(Error::unplaced(
                    ErrorKind::Compile,
                    format!("`{name}` is recursive, which a kernel cannot be"),
                ));
            }
            None => self.by_address.insert(address, None),
        };
        let emitted = Rc::new(self.function(&describe(), scope)?);
        self.by_address.insert(address, Some(emitted.clone()));
        Ok(emitted)
    }

    pub(super) fn check(&mut self, check: Check) -> usize {
        self.checks.iter().position(|known| *known == check).unwrap_or_else(|| {
            self.checks.push(check);
            self.checks.len() - 1
        })
    }

    /// The C++ name of a type, which is defined first if need be.
    pub fn ty(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Scalar(scalar) => scalar.name.to_owned(),
            Ty::Array(item, length) => format!("Array<{}, {length}>", self.ty(item)),
            Ty::Option(payload) => format!("Option<{}>", self.ty(payload)),
            Ty::Reference(target) => format!("{}*", self.ty(target)),
            Ty::Group(_) => "Unit".to_owned(),
            Ty::View(element, rank, _) => format!("View<{}, {rank}>", self.ty(element)),
            Ty::Tile(item, TileShape { threads, items, arrangement }) => {
                self.needs.headers.insert("tile");
                format!("tile::Tile<{}, {threads}, {items}, tile::{arrangement}>", self.ty(item))
            }
            Ty::Atomic(number) => format!("Atomic<{}>", self.ty(number)),
            Ty::Record(record) if record.bytes == 0 => "Unit".to_owned(),
            Ty::Record(record) => match self.records.get(record) {
                Some(name) => name.clone(),
                None => self.define(record, ty.mirrors_host()),
            },
        }
    }

    fn define(&mut self, record: &Record, mirrors_host: bool) -> String {
        let (mut members, mut end) = (String::new(), 0_usize);
        for (position, field) in record.stored_fields() {
            // Only an over-aligned field of no bytes leaves a gap that C++ would not.
            let is_natural = !mirrors_host || field.offset == end.next_multiple_of(field.alignment);
            let alignment = if is_natural {
                String::new()
            } else {
                format!("alignas({}) ", (1 << field.offset.trailing_zeros()).min(record.alignment))
            };
            writeln!(
                members,
                "  {alignment}{} {};",
                self.ty(&field.ty),
                identifier(field.name, position)
            )
            .unwrap();
            end = field.offset + field.bytes;
        }

        let name = identifier(record.name, self.records.len()) + "_t";
        let alignment =
            if mirrors_host { format!("alignas({}) ", record.alignment) } else { String::new() };
        writeln!(self.definitions, "struct {alignment}{name} {{\n{members}}};").unwrap();
        if mirrors_host {
            writeln!(
                self.definitions,
                "static_assert(sizeof({name}) == {}, \"laid out as in Rust\");",
                record.bytes
            )
            .unwrap();
        }
        self.definitions.push('\n');
        self.records.insert(record.clone(), name.clone());
        name
    }

    /// Builds an array, record or `Option` from its parts, given in the order of declaration.
    pub fn aggregate(&mut self, ty: &Ty, parts: &[String]) -> String {
        let name = self.ty(ty);
        match ty {
            _ if ty.is_empty() => format!("{name}{{}}"),
            Ty::Array(..) => format!("{name}{{{{{}}}}}", parts.join(", ")),
            Ty::Record(record) => {
                let stored: Vec<_> = record
                    .stored_fields()
                    .iter()
                    .map(|(position, _)| parts[*position].as_str())
                    .collect();
                format!("{name}{{{}}}", stored.join(", "))
            }
            _ => format!("{name}{{{}}}", parts.join(", ")),
        }
    }

    /// Turns what a loop of `kernels/` hands out into the type that a body takes. Loops know every
    /// index as an array, no group, and a prefix as a `Pair`.
    pub fn adapted(&mut self, ty: &Ty, given: &str) -> String {
        let parts = match ty {
            Ty::Scalar(_) => return format!("{given}[0]"),
            Ty::Record(record) if matches!(record.fields[0].ty, Ty::Group(_)) => {
                [String::new(), self.adapted(&record.fields[1].ty, given)]
            }
            Ty::Record(_) => [format!("{given}.first"), format!("{given}.second")],
            _ => return given.to_owned(),
        };
        self.aggregate(ty, &parts)
    }

    /// Builds a value from its leaves. `leaf` spells the next one, or a whole array of them.
    pub fn assemble(
        &mut self,
        ty: &Ty,
        leaf: &mut dyn FnMut(&mut Self, &Ty) -> Option<String>,
    ) -> String {
        if let Some(whole) = leaf(self, ty) {
            return whole;
        }
        let parts: Vec<_> = match ty {
            Ty::Array(item, length) => (0..*length).map(|_| self.assemble(item, leaf)).collect(),
            Ty::Record(record) => {
                record.fields.iter().map(|field| self.assemble(&field.ty, leaf)).collect()
            }
            Ty::Option(payload) => vec![
                self.assemble(&<bool as super::KernelType>::ty(), leaf),
                self.assemble(payload, leaf),
            ],
            _ => unreachable!("a value holds no reference or view"),
        };
        self.aggregate(ty, &parts)
    }

    pub(super) fn constant(&mut self, ty: &Ty, leaves: &[u128]) -> String {
        /// From this many leaves, building a constant in every thread costs more than loading it.
        const TABLE_LEAVES: usize = 8;

        let mut bits = leaves.iter();
        let value = self.assemble(ty, &mut |_, part| Some(literal(part.scalar()?, *bits.next()?)));
        // An infinity or NaN is spelled as a call, which cannot initialise a global.
        if leaves.len() < TABLE_LEAVES || value.contains("from_bits") {
            return value;
        }
        let (ty, number) = (self.ty(ty), self.tables.len());
        let name = self.tables.entry(value).or_insert_with_key(|value| {
            writeln!(self.definitions, "SOKKO_TABLE {ty} table{number} = {value};\n").unwrap();
            format!("table{number}")
        });
        name.clone()
    }
}
