//! Views whose number of axes is known only at run time.

use std::array;

use crate::{Error, ErrorKind, InSpace, Result, Storage, ViewBase, prelude::*, view::MAX_RANK};

/// A view of up to eight axes, which can be seen as one of that rank or any higher.
#[derive(Debug)]
pub struct DynView<T: Element> {
    /// The axes past the rank have one index.
    padded: View<T, MAX_RANK>,
    rank: usize,
}

impl<T: Element> DynView<T> {
    /// Zeros, row-major.
    #[track_caller]
    pub fn zeros(space: &Space, label: &str, extents: &[usize]) -> Result<Self> {
        let padded = View::zeros(space, label, Self::pad(label, extents)?)?;
        Ok(Self { padded, rank: extents.len() })
    }

    #[track_caller]
    pub(crate) fn pad(label: &str, extents: &[usize]) -> Result<[usize; MAX_RANK]> {
        if extents.len() > MAX_RANK {
            let message = format!("view {label:?} of {extents:?} has more than {MAX_RANK} axes");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(array::from_fn(|axis| extents.get(axis).copied().unwrap_or(1)))
    }

    #[cfg(feature = "npy")]
    pub(crate) fn of_padded(padded: View<T, MAX_RANK>, rank: usize) -> Self {
        Self { padded, rank }
    }

    /// The name that errors call it by.
    pub fn label(&self) -> &str {
        self.padded.label()
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The length of each axis.
    pub fn extents(&self) -> Vec<usize> {
        self.padded.extents()[..self.rank].to_vec()
    }

    /// Borrows it with `R` axes. Those past its rank have one index.
    #[track_caller]
    pub fn view<const R: usize>(&self) -> Result<ViewRef<'_, T, R>> {
        ranked(self.padded.view(), self.rank)
    }

    /// The same, for writing.
    #[track_caller]
    pub fn view_mut<const R: usize>(&mut self) -> Result<ViewMut<'_, T, R>> {
        ranked(self.padded.view_mut(), self.rank)
    }

    /// The same, for good.
    #[track_caller]
    pub fn into_view<const R: usize>(self) -> Result<View<T, R>> {
        ranked(self.padded, self.rank)
    }
}

/// The axes of `view` from `rank` on have one index.
#[track_caller]
pub(crate) fn ranked<S: Storage, T: Element, const K: usize, const R: usize, M>(
    view: ViewBase<S, T, K, M>,
    rank: usize,
) -> Result<ViewBase<S, T, R, M>> {
    if rank > R {
        let message = format!(
            "view {:?} of {:?} has more than {R} axes",
            view.label(),
            &view.extents()[..rank]
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let cut = |axes: [usize; K]| array::from_fn(|axis| axes.get(axis).copied().unwrap_or(1));
    let layout = Layout::strided(cut(view.extents()), cut(view.layout().strides()));
    // SAFETY: only axes with one index come or go.
    Ok(unsafe { view.reshape(0, layout) })
}

impl<T: Element, const R: usize> From<ViewBase<crate::Owned, T, R, InSpace>> for DynView<T> {
    fn from(view: View<T, R>) -> Self {
        Self { padded: ranked(view, R).expect("no view has more axes"), rank: R }
    }
}
