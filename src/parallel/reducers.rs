//! Ways to combine values, for reductions and scans.

use crate::{
    Element, Number, Primitive, Value, kernel,
    kernel::{
        for_each_tuple,
        tree::{Callee, Operation},
        witness::{callee_of, conjure},
    },
    ops,
};

/// Combines the values of type `T` that a kernel returns.
///
/// `combine` must be associative and leave a value unchanged when the other is `identity`. In a
/// reduction it must be commutative too.
#[kernel]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot combine the `{T}` that this kernel returns"
)]
pub trait Reducer<T: Value> {
    /// The result, and every partial result.
    type Output: Element;

    #[doc(hidden)]
    const OPERATION: Operation = Operation::Other;

    /// How many of the output's first bytes are combined, if the rest is just that of the last value.
    #[doc(hidden)]
    const COMBINED_BYTES: Option<CombinedBytes> = None;

    /// The result for no values.
    fn identity(&self) -> Self::Output;

    /// The result for one value.
    fn single(&self, value: T) -> Self::Output;

    /// The result for the values of `left` followed by those of `right`.
    fn combine(&self, left: Self::Output, right: Self::Output) -> Self::Output;
}

/// `identity`, `single` and `combine`.
pub(crate) fn methods_of<T: Value, Fold: Reducer<T>>() -> [Callee; 3] {
    [
        callee_of(|| Fold::__kernel_identity(conjure())),
        callee_of(|| Fold::__kernel_single(conjure(), conjure())),
        callee_of(|| Fold::__kernel_combine(conjure(), conjure(), conjure())),
    ]
}

/// What a scan hands to one index.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Prefix<T> {
    /// The values of all earlier indices, combined.
    pub exclusive: T,
    /// The same with this index's own value.
    pub inclusive: T,
}

/// Defines reducers whose result has the type of their values.
macro_rules! monoids {
    ($($(#[$doc:meta])* $name:ident $(is $operation:ident)? [$($generics:tt)*] $ty:ty = $identity:expr, |$left:ident, $right:ident| $combined:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Value)]
        pub struct $name;

        #[kernel]
        impl<$($generics)*> Reducer<$ty> for $name {
            type Output = $ty;
            $(const OPERATION: Operation = Operation::$operation;)?

            fn identity(&self) -> $ty {
                $identity
            }

            fn single(&self, value: $ty) -> $ty {
                value
            }

            fn combine(&self, $left: $ty, $right: $ty) -> $ty {
                $combined
            }
        }
    )*};
}

monoids! {
    /// Adds numbers, or structs with a `#[kernel]` impl of `Add`, starting from all zeros.
    Sum is Sum [T: Element + ops::Add<Output = T>] T = T::ZERO, |left, right| left + right;
    /// Multiplies numbers.
    Product[T: Number] T = T::ONE, |left, right| left * right;
    /// The least number. NaN is passed over.
    Min is Min [T: Number] T = T::HIGHEST, |left, right| if right < left { right } else { left };
    /// The greatest number. NaN is passed over.
    Max is Max [T: Number] T = T::LOWEST, |left, right| if right > left { right } else { left };
    /// Whether all values are true.
    All[] bool = true, |left, right| left & right;
    /// Whether any value is true.
    Any[] bool = false, |left, right| left | right;
    /// The bits that are set in all values.
    AllBits[T: Primitive + ops::BitAnd<Output = T> + ops::Not<Output = T>] T = !T::ZERO, |left, right| left & right;
    /// The bits that are set in any value.
    AnyBits[T: Primitive + ops::BitOr<Output = T>] T = T::ZERO, |left, right| left | right;
    /// The bits that are set in an odd number of values.
    OddBits[T: Primitive + ops::BitXor<Output = T>] T = T::ZERO, |left, right| left ^ right;
    /// The least of `(number, location)` pairs; of equal numbers, the one at the first location.
    MinLoc[T: Number, L: Location] (T, L) = (T::HIGHEST, L::NOWHERE), |left, right| {
        if right.0 < left.0 || (right.0 == left.0 && right.1.precedes(left.1)) { right } else { left }
    };
    /// The greatest of `(number, location)` pairs; of equal numbers, the one at the first location.
    MaxLoc[T: Number, L: Location] (T, L) = (T::LOWEST, L::NOWHERE), |left, right| {
        if right.0 > left.0 || (right.0 == left.0 && right.1.precedes(left.1)) { right } else { left }
    };
}

/// Defines reducers that give each value to two others.
macro_rules! both {
    ($($(#[$doc:meta])* $name:ident = $low:ident, $high:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Value)]
        pub struct $name;

        #[kernel]
        impl<T: Element> Reducer<T> for $name
        where
            ($low, $high): Reducer<(T, T), Output = (T, T)>,
        {
            type Output = (T, T);

            fn identity(&self) -> (T, T) {
                ($low, $high).identity()
            }

            fn single(&self, value: T) -> (T, T) {
                (value, value)
            }

            fn combine(&self, left: (T, T), right: (T, T)) -> (T, T) {
                ($low, $high).combine(left, right)
            }
        }
    )*};
}

both! {
    /// The results of [`Min`] and [`Max`].
    MinMax = Min, Max;
    /// The results of [`MinLoc`] and [`MaxLoc`].
    MinMaxLoc = MinLoc, MaxLoc;
}

/// The index of a range, as the second half of what [`MinLoc`] and [`MaxLoc`] take.
#[kernel]
pub trait Location: Element {
    /// The location of no value at all. Every other precedes it.
    const NOWHERE: Self;

    /// Whether `self` comes before `other`; for arrays, in row-major order.
    fn precedes(self, other: Self) -> bool;
}

#[kernel]
impl Location for usize {
    const NOWHERE: Self = Self::MAX;

    fn precedes(self, other: Self) -> bool {
        self < other
    }
}

#[kernel]
impl<const R: usize> Location for [usize; R] {
    const NOWHERE: Self = [usize::MAX; R];

    fn precedes(self, other: Self) -> bool {
        for axis in 0..R {
            if self[axis] != other[axis] {
                return self[axis] < other[axis];
            }
        }
        false
    }
}

/// Reduces arrays, each position with its own reducer.
#[kernel]
impl<T: Value, Each: Reducer<T>, const N: usize> Reducer<[T; N]> for [Each; N] {
    type Output = [Each::Output; N];

    fn identity(&self) -> Self::Output {
        let mut result = <Self::Output>::ZERO;
        for position in 0..N {
            result[position] = self[position].identity();
        }
        result
    }

    fn single(&self, values: [T; N]) -> Self::Output {
        let mut result = <Self::Output>::ZERO;
        for position in 0..N {
            result[position] = self[position].single(values[position]);
        }
        result
    }

    fn combine(&self, mut left: Self::Output, right: Self::Output) -> Self::Output {
        for position in 0..N {
            left[position] = self[position].combine(left[position], right[position]);
        }
        left
    }
}

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        tuple!(@zip [$($part $position)*] [T0 T1 T2 T3 T4 T5 T6 T7] []);
    };
    (@zip [$part:ident $position:tt $($parts:tt)*] [$value:ident $($values:ident)*] [$($done:tt)*]) => {
        tuple!(@zip [$($parts)*] [$($values)*] [$($done)* $part $value $position]);
    };
    (@zip [] [$($unused:ident)*] [$($part:ident $value:ident $position:tt)*]) => {
        /// Reduces tuples, each part with its own reducer.
        #[kernel]
        impl<$($value: Value, $part: Reducer<$value>),*> Reducer<($($value,)*)> for ($($part,)*) {
            type Output = ($($part::Output,)*);

            fn identity(&self) -> Self::Output {
                ($(self.$position.identity(),)*)
            }

            fn single(&self, values: ($($value,)*)) -> Self::Output {
                ($(self.$position.single(values.$position),)*)
            }

            fn combine(&self, left: Self::Output, right: Self::Output) -> Self::Output {
                ($(self.$position.combine(left.$position, right.$position),)*)
            }
        }
    };
}

for_each_tuple!(tuple);

/// Unsafe code relies on it, so only the library can make one.
pub struct CombinedBytes(pub(crate) usize);
