//! A view whose present contents cannot be seen.

use super::{InSpace, OnHost, StorageMut, Unique, ViewBase, ViewMut};
use crate::{
    error::{ErrorKind, Result},
    kernel::Element,
};

/// Elements that can only be replaced, all at once. If it is dropped unused, they stay as they were.
pub struct WriteOnly<'a, T, const R: usize, M = InSpace> {
    pub(crate) view: ViewBase<Unique<'a>, T, R, M>,
    /// Tells the owner that the elements are about to be replaced.
    on_write: Option<Box<dyn Fn() + Send + Sync + 'a>>,
}

impl<'a, T: Element, const R: usize, M> WriteOnly<'a, T, R, M> {
    pub(crate) fn new(
        view: ViewBase<Unique<'a>, T, R, M>,
        on_write: impl Fn() + Send + Sync + 'a,
    ) -> Self {
        Self { view, on_write: Some(Box::new(on_write)) }
    }

    /// The length of each axis.
    pub fn extents(&self) -> [usize; R] {
        self.view.extents()
    }

    /// Announces a write unless it failed in a way that comes before any element is touched.
    pub(crate) fn write(
        mut self,
        write: impl FnOnce(ViewMut<'_, T, R>) -> Result<()>,
    ) -> Result<()> {
        let outcome = write((&mut self.view).into());
        if !outcome.as_ref().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Compile | ErrorKind::Graph)
        }) {
            self.announce();
        }
        outcome
    }

    /// To be called once the write has passed its checks.
    pub(crate) fn announce(&self) {
        self.on_write.iter().for_each(|on_write| on_write());
    }
}

impl<T: Element, const R: usize> WriteOnly<'_, T, R, OnHost> {
    /// Sets each element to `value(index)`, in row-major order on the calling thread.
    pub fn fill_with(mut self, value: impl FnMut([usize; R]) -> T) {
        self.announce();
        self.view.fill_with(value);
    }
}

impl<'a, T: Element, const R: usize, M> From<ViewBase<Unique<'a>, T, R, M>>
    for WriteOnly<'a, T, R>
{
    fn from(view: ViewBase<Unique<'a>, T, R, M>) -> Self {
        Self { view: view.in_space(), on_write: None }
    }
}

impl<'a, S: StorageMut, T: Element, const R: usize, M> From<&'a mut ViewBase<S, T, R, M>>
    for WriteOnly<'a, T, R>
{
    fn from(view: &'a mut ViewBase<S, T, R, M>) -> Self {
        ViewMut::from(view).into()
    }
}

impl<'a, T: Element, const R: usize> From<WriteOnly<'a, T, R, OnHost>> for WriteOnly<'a, T, R> {
    fn from(target: WriteOnly<'a, T, R, OnHost>) -> Self {
        Self { view: target.view.in_space(), on_write: target.on_write }
    }
}
