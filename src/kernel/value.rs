//! The traits that admit a type to kernels and views.

use std::{mem::offset_of, ops::Range};

use super::{
    ops,
    ty::{Class, Field, Scalar, Ty},
};

/// A type that a kernel body can hold.
///
/// # Safety
/// `ty` describes `Self` truly.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use the type `{Self}`",
    note = "derive `sokko::Value` or `sokko::Element` for a struct; bound a type parameter by one of them"
)]
pub unsafe trait KernelType: Sized {
    /// The length, if this is an array.
    const LENGTH: usize = 0;

    fn ty() -> Ty;
}

/// Takes the bits of one number, and its size in bytes.
pub type LeafSink<'a> = dyn FnMut(u128, usize) + 'a;

/// Plain data that a kernel can capture, return and hold in a constant.
///
/// # Safety
/// Derive this trait; its hidden items are not a stable interface.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use `{Self}` as a value",
    note = "derive `sokko::Value` or `sokko::Element` for a struct; bound a type parameter by one of them"
)]
pub unsafe trait Value: KernelType + Copy + Send + Sync + 'static {
    /// Feeds `out` every number inside, in the order of declaration; zeros for `None`.
    #[doc(hidden)]
    fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>);
}

/// What a kernel function can return. A reference could point at a constant that Rust promotes and
/// C++ does not.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use `{Self}` as a value",
    note = "derive `sokko::Value` or `sokko::Element` for a struct; bound a type parameter by one of them"
)]
pub trait Returned: KernelType {}

#[diagnostic::do_not_recommend]
impl<T: Value> Returned for T {}

/// A value that a view can hold: it has the same bytes on every space, and zero bytes are valid.
///
/// # Safety
/// Derive this trait.
#[diagnostic::on_unimplemented(
    message = "a view cannot hold `{Self}`",
    note = "numbers, `bool`, and arrays, tuples and `#[derive(Element)]` structs of these are elements"
)]
pub unsafe trait Element: Value {
    /// The value whose bytes are all zero.
    const ZERO: Self;
}

/// A number or `bool`.
#[diagnostic::on_unimplemented(message = "a kernel needs a number or `bool` here, not `{Self}`")]
pub trait Primitive: Element + ops::sealed::Operand + PartialOrd {}

/// Any integer or float type, for kernels that are generic over them.
pub trait Number:
    Primitive
    + std::ops::Add<Output = Self>
    + std::ops::Sub<Output = Self>
    + std::ops::Mul<Output = Self>
    + std::ops::Div<Output = Self>
    + std::ops::Rem<Output = Self>
    + std::ops::AddAssign
    + std::ops::SubAssign
    + std::ops::MulAssign
    + std::ops::DivAssign
{
    /// One.
    const ONE: Self;
    /// What no other value is below: `MIN`, or minus infinity.
    const LOWEST: Self;
    /// What no other value is above: `MAX`, or infinity.
    const HIGHEST: Self;
}

macro_rules! primitives {
    ($class:ident, $zero:literal, |$value:ident| $bits:expr; $($name:ident)*) => {$(
        // SAFETY: the prelude defines a C++ type of this name, class and size.
        unsafe impl KernelType for $name {
            fn ty() -> Ty {
                Ty::Scalar(Scalar { name: stringify!($name), class: Class::$class, bytes: size_of::<Self>() })
            }
        }

        // SAFETY: a scalar is one leaf.
        unsafe impl Value for $name {
            fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
                out(this.map_or(0, |&$value| $bits as u128), size_of::<Self>());
            }
        }

        // SAFETY: zero bytes are this value.
        unsafe impl Element for $name {
            const ZERO: Self = $zero;
        }

        impl ops::sealed::Operand for $name {}
        impl Primitive for $name {}
    )*};
}

primitives!(Bool, false, |value| value; bool);
primitives!(Unsigned, 0, |value| value; u8 u16 u32 u64 u128 usize);
primitives!(Signed, 0, |value| value.cast_unsigned(); i8 i16 i32 i64 i128 isize);
primitives!(Float, 0.0, |value| value.to_bits(); f32 f64);

macro_rules! numbers {
    ($one:literal, $lowest:ident, $highest:ident; $($name:ident)*) => {$(
        impl Number for $name {
            const ONE: Self = $one;
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;
        }
    )*};
}

numbers!(1, MIN, MAX; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
numbers!(1.0, NEG_INFINITY, INFINITY; f32 f64);

macro_rules! references {
    ($($reference:ty),*) => {$(
        // SAFETY: a reference is a pointer on the GPU, and never crosses over from the host.
        unsafe impl<T: KernelType> KernelType for $reference {
            fn ty() -> Ty {
                Ty::Reference(Box::new(T::ty()))
            }
        }
    )*};
}

references!(&T, &mut T);

// SAFETY: the prelude's `Array` is laid out as Rust's.
unsafe impl<T: KernelType, const N: usize> KernelType for [T; N] {
    const LENGTH: usize = N;

    fn ty() -> Ty {
        Ty::Array(Box::new(T::ty()), N)
    }
}

// SAFETY: the leaves are those of each item in turn.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
        (0..N).for_each(|position| T::leaves(this.map(|items| &items[position]), out));
    }
}

// SAFETY: an array has no bytes but its items'.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const ZERO: Self = [T::ZERO; N];
}

// SAFETY: an `Option` crosses over as leaves only, so its layout need not match.
unsafe impl<T: KernelType> KernelType for Option<T> {
    fn ty() -> Ty {
        Ty::Option(Box::new(T::ty()))
    }
}

// SAFETY: the leaves are the flag, then the payload.
unsafe impl<T: Value> Value for Option<T> {
    fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
        let payload = this.and_then(Option::as_ref);
        bool::leaves(Some(&payload.is_some()), out);
        T::leaves(payload, out);
    }
}

/// Calls `$implement!` with the type parameters and positions of every tuple size from 1 to 8.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $implement!(A 0);
        $implement!(A 0, B 1);
        $implement!(A 0, B 1, C 2);
        $implement!(A 0, B 1, C 2, D 3);
        $implement!(A 0, B 1, C 2, D 3, E 4);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($part:ident $position:tt),*) => {
        // SAFETY: the offsets are rustc's own.
        unsafe impl<$($part: KernelType),*> KernelType for ($($part,)*) {
            fn ty() -> Ty {
                let fields = vec![$(Field::new::<$part>(stringify!($position), offset_of!(Self, $position))),*];
                Ty::record::<Self>(if fields.is_empty() { "Unit" } else { "Tuple" }, fields)
            }
        }

        // SAFETY: the leaves are those of each part in turn.
        unsafe impl<$($part: Value),*> Value for ($($part,)*) {
            #[allow(unused_variables, reason = "the empty tuple has no leaves")]
            fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
                $($part::leaves(this.map(|parts| &parts.$position), out);)*
            }
        }

        // SAFETY: every byte is a part's, or padding.
        unsafe impl<$($part: Element),*> Element for ($($part,)*) {
            const ZERO: Self = ($($part::ZERO,)*);
        }
    };
}

tuple!();
for_each_tuple!(tuple);

// SAFETY: the offsets are rustc's own.
unsafe impl KernelType for Range<usize> {
    fn ty() -> Ty {
        let fields = [("start", offset_of!(Self, start)), ("end", offset_of!(Self, end))];
        Ty::record::<Self>(
            "Range",
            fields.map(|(name, offset)| Field::new::<usize>(name, offset)).into(),
        )
    }
}
