//! Keeps items from outliving their launch.
//!
//! The host runs a body as plain Rust, so a name in it may turn out to mean code that is no kernel's.
//! Such code could keep an item of a leaked view in a static. An item that is no longer lived than a
//! local variable has nowhere to go.

use super::{capture::Borrowed, whole::Whole, *};

/// A temporary of the statement that launches.
pub struct Anchor(());

/// Not `const`, so a reference to its result is never `'static`.
pub fn anchor() -> Anchor {
    Anchor(())
}

/// Its items live for `'a` at most.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no access mode",
    note = "pass a view to be written through `each`, `rows`, `accumulate` or another mode; name a view to be read inside the kernel"
)]
pub trait Within<'a> {}

pub fn anchored<'a, A: Within<'a>>(_: &'a Anchor, arguments: A) -> A {
    arguments
}

macro_rules! within {
    ($($ranked:ident)*; $($other:ident)*) => {
        $(#[diagnostic::do_not_recommend] impl<'a, T, const R: usize> Within<'a> for $ranked<'a, T, R> {})*
        $(#[diagnostic::do_not_recommend] impl<'a, T> Within<'a> for $other<'a, T> {})*
    };
}

within! {
    Accumulate AccumulateMax AccumulateMin Atomically Each Overwrite Read Rows Scatter Scratch Tiles Unchecked Whole;
    Borrowed Permuted Segmented
}

impl Within<'_> for () {}
impl<T> Within<'_> for Copied<T> {}
impl<'a, Parts: Within<'a>, Item> Within<'a> for Assembly<Parts, Item> {}
impl<'a, First: Within<'a>, Rest: Within<'a>> Within<'a> for (First, Rest) {}
