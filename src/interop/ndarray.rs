//! ndarray's views as sokko's, and the other way, with no copy.

use std::array;

use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, ShapeBuilder, StrideShape};

use crate::{
    Element, Error, ErrorKind, HostMut, HostRef, Layout, OnHost, Result, Shared, Storage,
    StorageMut, Unique, ViewBase, view::Origin,
};

#[track_caller]
fn layout_of<T, const R: usize>(
    label: &str,
    shape: &[usize],
    strides: &[isize],
) -> Result<Layout<R>> {
    // The stride of an axis with one index means nothing.
    let stride =
        |axis: usize| if shape[axis] > 1 && !shape.contains(&0) { strides[axis] } else { 1 };
    if (0..R).any(|axis| stride(axis) < 0) {
        let message = format!(
            "the array for view {label:?} has the strides {strides:?}, and none may be negative"
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let layout = Layout::strided(
        array::from_fn(|axis| shape[axis]),
        array::from_fn(|axis| stride(axis) as usize),
    );
    layout.bytes::<T>(label).map(|_| layout)
}

fn shape_of<const R: usize>(layout: Layout<R>) -> StrideShape<Dim<[usize; R]>>
where
    Dim<[usize; R]>: Dimension,
{
    let dimension = |axes: [usize; R]| {
        let mut dimension = Dim::<[usize; R]>::zeros(R);
        dimension.as_array_view_mut().iter_mut().zip(axes).for_each(|(own, given)| *own = given);
        dimension
    };
    let extents = dimension(layout.extents());
    let strides = array::from_fn(|axis| if extents[axis] > 1 { layout.strides()[axis] } else { 1 });
    if layout.len() == 0 { extents.into() } else { extents.strides(dimension(strides)) }
}

impl<'a, T: Element, const R: usize> HostRef<'a, T, R>
where
    Dim<[usize; R]>: Dimension,
{
    /// A view over an array's elements.
    #[track_caller]
    pub fn from_ndarray(label: &'a str, array: ArrayView<'a, T, Dim<[usize; R]>>) -> Result<Self> {
        let layout = layout_of::<T, R>(label, array.shape(), array.strides())?;
        // SAFETY: these are the array's elements, each once, and borrowed for as long.
        Ok(unsafe {
            Self::from_parts(Shared(Origin::Slice(label)), array.as_ptr().cast_mut(), layout)
        })
    }
}

impl<'a, T: Element, const R: usize> HostMut<'a, T, R>
where
    Dim<[usize; R]>: Dimension,
{
    /// A writable view over an array's elements.
    #[track_caller]
    pub fn from_ndarray(
        label: &'a str,
        mut array: ArrayViewMut<'a, T, Dim<[usize; R]>>,
    ) -> Result<Self> {
        let layout = layout_of::<T, R>(label, array.shape(), array.strides())?;
        // SAFETY: these are the array's elements, each once, and borrowed uniquely for as long.
        Ok(unsafe { Self::from_parts(Unique(Origin::Slice(label)), array.as_mut_ptr(), layout) })
    }
}

impl<S: Storage, T: Element, const R: usize> ViewBase<S, T, R, OnHost>
where
    Dim<[usize; R]>: Dimension,
{
    /// An array over its elements.
    pub fn as_ndarray(&self) -> ArrayView<'_, T, Dim<[usize; R]>> {
        // SAFETY: the layout reaches only this view's elements, which are borrowed for as long.
        unsafe { ArrayView::from_shape_ptr(shape_of(self.layout()), self.data()) }
    }

    /// A writable array over its elements.
    pub fn as_ndarray_mut(&mut self) -> ArrayViewMut<'_, T, Dim<[usize; R]>>
    where
        S: StorageMut,
    {
        // SAFETY: as in `as_ndarray`, and each is reached once and borrowed uniquely.
        unsafe { ArrayViewMut::from_shape_ptr(shape_of(self.layout()), self.data()) }
    }
}
