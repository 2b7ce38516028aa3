//! Random numbers, and the number types of other crates.

#[cfg(feature = "complex")]
pub mod complex;
#[cfg(feature = "half")]
pub mod half;
pub mod random;

/// Gives an operator of another crate's type the kernel function that stands for it on a GPU.
#[cfg(any(feature = "complex", feature = "half"))]
macro_rules! operators {
    ($([$($generics:tt)*] $operator:ident $(<$right:ty>)? for $left:ty = $function:ident $(::<$argument:ty>)? ($($operand:tt),*);)*) => {$(
        impl<$($generics)*> $crate::ops::$operator$(<$right>)? for $left {
            fn callee() -> $crate::kernel::tree::Callee {
                $crate::kernel::witness::callee_of(|| {
                    $function::__kernel_call$(::<$argument>)?($($crate::kernel::witness::conjure::<$operand>()),*)
                })
            }
        }
    )*};
}
#[cfg(any(feature = "complex", feature = "half"))]
use operators;
