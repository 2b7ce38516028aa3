//! Brings an item through a scan, so that a GPU need not read it again where its prefix is known.

use crate::{parallel::reducers::CombinedBytes, prelude::*};

/// What is scanned, and an item or none.
#[derive(Clone, Copy, Element)]
#[repr(C)]
pub struct With<S, T, const HELD: usize>(pub S, pub [T; HELD]);

/// Gives each inclusive prefix the item of its own index.
#[derive(Clone, Copy, Value)]
pub struct Carrying<Fold>(pub Fold);

#[kernel]
impl<S: Element, T: Element, const HELD: usize, Fold: Reducer<S>> Reducer<With<S, T, HELD>>
    for Carrying<Fold>
{
    type Output = With<Fold::Output, T, HELD>;

    const COMBINED_BYTES: Option<CombinedBytes> = Some(CombinedBytes(size_of::<Fold::Output>()));

    fn identity(&self) -> Self::Output {
        With(self.0.identity(), [T::ZERO; HELD])
    }

    fn single(&self, value: With<S, T, HELD>) -> Self::Output {
        With(self.0.single(value.0), value.1)
    }

    fn combine(&self, left: Self::Output, right: Self::Output) -> Self::Output {
        With(self.0.combine(left.0, right.0), right.1)
    }
}

#[kernel]
impl<S: Element, T: Element, const HELD: usize> With<S, T, HELD> {
    /// The item, which is `items[i]`.
    pub fn item(self, items: Reader<'_, T, 1>, i: usize) -> T {
        if const { HELD == 0 } { items[i] } else { self.1[const { HELD.saturating_sub(1) }] }
    }
}

/// Runs `$scan` over `$items` with a `$count` that can count them, and `$held` items carried. Only a GPU
/// gains by holding an item, and only a narrow one.
macro_rules! carrying {
    ($space:ident, $items:ident: $item:ty, |$count:ident, $held:ident| $scan:expr) => {
        'scan: {
            if const { size_of::<$item>() <= 16 } {
                if $space.wants_gpu_kernels() && $items.len() <= u32::MAX as usize {
                    type $count = u32;
                    const $held: usize = 1;
                    break 'scan $scan;
                }
            }
            type $count = u64;
            const $held: usize = 0;
            $scan
        }
    };
}
pub(super) use carrying;
