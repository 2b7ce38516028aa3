//! Hands a kernel several views and values as one struct, whose methods are kernel functions.

use std::marker::PhantomData;

use crate::{
    kernel::KernelType,
    parallel::{
        Worker,
        operand::{Argument, Operand, Operands},
    },
};

/// `Parts` are nested as a launch's arguments are, with one for each field of `Item`.
pub struct Assembly<Parts, Item> {
    parts: Parts,
    is_mode: bool,
    item: PhantomData<fn() -> Item>,
}

impl<Parts, Item> Assembly<Parts, Item> {
    pub(crate) fn mode(parts: Parts) -> Self {
        Self { parts, is_mode: true, item: PhantomData }
    }

    pub(crate) fn captured(parts: Parts) -> Self {
        Self { is_mode: false, ..Self::mode(parts) }
    }
}

pub trait Assemble: KernelType {
    type Fields;

    fn assemble(fields: Self::Fields) -> Self;
}

// SAFETY: each part keeps its own promise.
unsafe impl<const R: usize, Parts: Argument<R, Item = Item::Fields>, Item: Assemble> Argument<R>
    for Assembly<Parts, Item>
{
    type Item = Item;
    type Cursor = Parts::Cursor;

    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        operands.push(Operand::Assembly { ty: Item::ty, is_mode: self.is_mode });
    }

    fn declare_parts<'a>(&'a self, operands: &mut Operands<'a>) {
        self.parts.declare(operands);
    }

    #[inline(always)]
    fn cursor<const UNIT: u8>(&self, worker: &Worker) -> Self::Cursor {
        self.parts.cursor::<UNIT>(worker)
    }

    #[inline(always)]
    unsafe fn item(cursor: &Self::Cursor, index: [usize; R]) -> Item {
        // SAFETY: the caller's promise covers the parts.
        Item::assemble(unsafe { Parts::item(cursor, index) })
    }
}

/// `(a, (b, ()))`, of types, values or patterns.
macro_rules! nested {
    (type) => { () };
    (type $first:ty $(, $rest:ty)*) => { ($first, nested!(type $($rest),*)) };
    (bind $($first:ident $(, $rest:ident)*)?) => { ($($first, nested!(bind $($rest),*))?) };
    ($($first:expr $(, $rest:expr)*)?) => { ($($first, nested!($($rest),*))?) };
}
pub(crate) use nested;

/// Defines the item of an [`Assembly`].
macro_rules! assembled {
    ($(#[$attribute:meta])* pub struct $name:ident [$($argument:tt),*] for [$($generics:tt)*] { $($field:ident: $ty:ty),* $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        pub struct $name<$($generics)*> {
            $($field: $ty),*
        }

        // SAFETY: a launch builds the same record from the same parts.
        unsafe impl<$($generics)*> $crate::kernel::KernelType for $name<$($argument),*> {
            fn ty() -> $crate::kernel::Ty {
                let fields = vec![$($crate::kernel::Field::new::<$ty>(stringify!($field), std::mem::offset_of!(Self, $field))),*];
                $crate::kernel::Ty::record::<Self>(stringify!($name), fields)
            }
        }

        impl<$($generics)*> $crate::parallel::access::Assemble for $name<$($argument),*> {
            type Fields = nested!(type $($ty),*);

            #[inline(always)]
            fn assemble(nested!(bind $($field),*): Self::Fields) -> Self {
                Self { $($field),* }
            }
        }
    };
}
pub(crate) use assembled;
