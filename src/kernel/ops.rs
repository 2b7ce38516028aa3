//! The operators that kernels can use, for bounds in generic code.
//!
//! Each trait is its namesake in the standard library, plus the promise that a GPU can run it.
//! Implement the standard trait under `#[kernel]` to get the one here.

use self::sealed::{Operand, Structural};
use super::{Primitive, for_each_tuple, tree::Callee};

pub(super) mod sealed {
    /// A number or `bool`, or a reference to one.
    #[diagnostic::on_unimplemented(
        message = "a kernel can order numbers and `bool`, but not `{Self}`"
    )]
    pub trait Operand {}

    /// A type whose `==` is the standard library's all the way down.
    pub trait Structural: PartialEq {}
}

impl<T: Primitive> Operand for &T {}

macro_rules! operators {
    ($module:ident; $($name:ident $(<$right:ident>)?)*) => {$(
        #[doc = concat!("[`std::", stringify!($module), "::", stringify!($name), "`] that runs on every space.")]
        #[diagnostic::on_unimplemented(
            message = "a kernel cannot use this operator of `{Self}`",
            note = "write its impl by hand and mark it `#[kernel]`; bound a type parameter by `Number` or a trait of `sokko::ops`"
        )]
        pub trait $name$(<$right = Self>)?: std::$module::$name$(<$right>)? {
            #[doc(hidden)]
            fn callee() -> Callee {
                Callee::Intrinsic
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Operand + std::$module::$name$(<$right>, $right: Operand)?> $name$(<$right>)? for T {}
    )*};
}

operators! {
    ops;
    Neg Not Add<Rhs> Sub<Rhs> Mul<Rhs> Div<Rhs> Rem<Rhs> Shl<Rhs> Shr<Rhs> BitAnd<Rhs> BitOr<Rhs> BitXor<Rhs>
    AddAssign<Rhs> SubAssign<Rhs> MulAssign<Rhs> DivAssign<Rhs> RemAssign<Rhs> ShlAssign<Rhs> ShrAssign<Rhs>
    BitAndAssign<Rhs> BitOrAssign<Rhs> BitXorAssign<Rhs>
}
operators!(cmp; PartialEq<Rhs>);

impl<T: Primitive> Structural for T {}
impl<T: Structural> Structural for Option<T> {}
impl<T: Structural> PartialEq for Option<T> {}
impl<T: Structural, const N: usize> Structural for [T; N] {}
impl<T: Structural, const N: usize> PartialEq for [T; N] {}

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        impl<$($part: Structural),*> Structural for ($($part,)*) {}
        impl<$($part: Structural),*> PartialEq for ($($part,)*) {}
    };
}

for_each_tuple!(tuple);
