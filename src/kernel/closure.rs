//! Functions that can be passed to generic kernels.

use std::{marker::PhantomData, mem};

use super::{
    KernelType, LeafSink, Ty, Value, tree,
    witness::{Call, Define, Signature, Slot},
};
use sokko_macros::kernel;

/// A value that a kernel can call. [`function!`](crate::function) makes one of a closure.
#[kernel]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel's function from `{Input}` to `{Output}`",
    note = "wrap a closure in `function!`, and give its parameters their types"
)]
pub trait Function<Input: Value, Output: Value> {
    /// Several parameters come as a tuple.
    fn apply(self, input: Input) -> Output;
}

/// What a closure has captured. Its body and the description of that are types with no data.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Closure<Captured, Body, Describe>(Captured, PhantomData<fn() -> (Body, Describe)>);

type Inputs<Captured, Input> = (Captured, (Input, ()));

pub fn closure<Captured: Value, Input: Value, Output: Value>(
    captured: Captured,
    body: impl Fn(Captured, (Input, ())) -> Output + Copy + 'static,
    describe: impl Fn(Signature<Inputs<Captured, Input>, Output>) -> tree::Function + Copy + 'static,
) -> impl Function<Input, Output> {
    fn of<Captured, Body, Describe>(
        captured: Captured,
        _: Body,
        _: Describe,
    ) -> Closure<Captured, Body, Describe> {
        const { assert!(size_of::<(Body, Describe)>() == 0, "a kernel cannot call a closure") };
        Closure(captured, PhantomData)
    }
    of(captured, body, describe)
}

// SAFETY: it is laid out as what it has captured.
unsafe impl<Captured: Value, Body, Describe> KernelType for Closure<Captured, Body, Describe> {
    fn ty() -> Ty {
        Captured::ty()
    }
}

// SAFETY: as above.
unsafe impl<Captured: Value, Body: Copy + 'static, Describe: Copy + 'static> Value
    for Closure<Captured, Body, Describe>
{
    fn leaves(this: Option<&Self>, out: &mut LeafSink<'_>) {
        Captured::leaves(this.map(|closure| &closure.0), out);
    }
}

impl<Captured: Value, Input: Value, Output: Value, Body, Describe> Function<Input, Output>
    for Closure<Captured, Body, Describe>
where
    Body: Fn(Captured, (Input, ())) -> Output + Copy + 'static,
    Describe: Fn(Signature<Inputs<Captured, Input>, Output>) -> tree::Function + Copy + 'static,
{
    const IMPL_NEEDS_THE_KERNEL_ATTRIBUTE: () = ();

    #[inline(always)]
    fn apply(self, input: Input) -> Output {
        // SAFETY: `closure` was given a value of this type, which is `Copy` and has no bytes.
        (unsafe { mem::zeroed::<Body>() })(self.0, (input, ()))
    }

    fn __kernel_apply(self, _: Input) -> Call<Output, impl Define> {
        // SAFETY: as above.
        Call::defined(
            Slot::<Self>::new(),
            || unsafe { mem::zeroed::<Describe>() }(Signature::new()),
        )
    }
}
