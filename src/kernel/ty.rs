//! Rust types, described at run time.

use std::alloc::Layout;

use super::KernelType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// The same in Rust and in the generated C++.
    pub name: &'static str,
    pub class: Class,
    pub bytes: usize,
}

/// Named as in `kernels/group.hpp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupKind {
    Threads,
    Warps,
    Lanes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileShape {
    pub threads: usize,
    pub items: usize,
    /// As in `kernels/tile.hpp`.
    pub arrangement: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Scalar),
    Array(Box<Ty>, usize),
    Option(Box<Ty>),
    Reference(Box<Ty>),
    /// A struct or a tuple.
    Record(Box<Record>),
    /// Any of the handles through which a kernel reaches a view, with its rank, and whether
    /// its elements can be assigned to.
    View(Box<Ty>, usize, bool),
    Group(GroupKind),
    Tile(Box<Ty>, TileShape),
    Atomic(Box<Ty>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub name: &'static str,
    pub bytes: usize,
    pub alignment: usize,
    /// In the order of declaration.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: &'static str,
    pub ty: Ty,
    pub offset: usize,
    pub bytes: usize,
    pub alignment: usize,
}

impl Field {
    pub fn new<T: KernelType>(name: &'static str, offset: usize) -> Self {
        Self { name, ty: T::ty(), offset, bytes: size_of::<T>(), alignment: align_of::<T>() }
    }
}

impl Ty {
    pub fn record<T>(name: &'static str, fields: Vec<Field>) -> Self {
        Self::Record(Box::new(Record {
            name,
            bytes: size_of::<T>(),
            alignment: align_of::<T>(),
            fields,
        }))
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// How many references lead to the value.
    pub fn indirections(&self) -> usize {
        match self {
            Self::Reference(target) => 1 + target.indirections(),
            _ => 0,
        }
    }

    /// Whether Rust gives it no bytes. C++ gives it one, so it is left out of structs.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Array(item, length) => *length == 0 || item.is_empty(),
            Self::Record(record) => record.bytes == 0,
            Self::Group(_) => true,
            _ => false,
        }
    }

    /// Whether the GPU lays it out as the host does.
    pub fn mirrors_host(&self) -> bool {
        match self {
            Self::Scalar(_) | Self::Atomic(_) | Self::Group(_) => true,
            Self::Array(item, _) => item.mirrors_host(),
            Self::Record(record) => record.fields.iter().all(|field| field.ty.mirrors_host()),
            Self::Option(_) | Self::Reference(_) | Self::View(..) | Self::Tile(..) => false,
        }
    }

    /// The layout of a value in C++, where an `Option` has no niche and nothing is empty.
    pub fn device_layout(&self) -> Layout {
        let of = |bytes: usize, alignment| {
            Layout::from_size_align(bytes, alignment).expect("rustc laid it out")
        };
        let in_a_row = |alignment, parts: &mut dyn Iterator<Item = Layout>| {
            let row = parts
                .fold(of(0, alignment), |row, part| row.extend(part).expect("rustc laid it out").0);
            of(row.size().max(1), row.align()).pad_to_align()
        };
        match self {
            Self::Scalar(scalar) => of(scalar.bytes, scalar.bytes),
            Self::Array(item, length) => {
                let item = item.device_layout();
                of(item.size() * length.max(&1), item.align())
            }
            Self::Option(payload) => {
                in_a_row(1, &mut [of(1, 1), payload.device_layout()].into_iter())
            }
            Self::Record(record) if self.mirrors_host() => {
                of(record.bytes.max(1), record.alignment)
            }
            Self::Record(record) => in_a_row(
                record.alignment,
                &mut record.stored_fields().into_iter().map(|(_, field)| field.ty.device_layout()),
            ),
            _ => unreachable!("a value holds no reference, view, group or tile"),
        }
    }
}

impl Record {
    /// The fields that take up memory, with their positions, in the order of their addresses.
    pub fn stored_fields(&self) -> Vec<(usize, &Field)> {
        let mut stored: Vec<_> =
            self.fields.iter().enumerate().filter(|(_, field)| !field.ty.is_empty()).collect();
        stored.sort_by_key(|(_, field)| field.offset);
        stored
    }
}
