//! Copies and fills, between any spaces and layouts.

mod dense;
mod transfer;
mod transpose;
mod views;

pub(crate) use transfer::queue_copy;

use crate::{
    error::{Error, ErrorKind, Result},
    kernel::Element,
    parallel::access::each,
    parallel_for,
    space::{Access, Allocation, Residence, Space, Task},
    view::{HostView, Layout, Storage, View, ViewBase, ViewMut, ViewRef, WriteOnly},
};

/// Copies each element of `source` to the same index of `target`, whatever their spaces and layouts.
#[track_caller]
pub fn deep_copy<'t, 's, T: Element, const R: usize>(
    target: impl Into<WriteOnly<'t, T, R>>,
    source: impl Into<ViewRef<'s, T, R>>,
) -> Result<()> {
    let (target, source) = (target.into(), source.into());
    if target.extents() != source.extents() {
        let (to, from) = (&target.view, source);
        let message = format!(
            "cannot copy view {:?} of {:?} to view {:?} of {:?}",
            from.label(),
            from.extents(),
            to.label(),
            to.extents()
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if source.is_empty() {
        return Ok(());
    }
    target.write(|target| copy(target, source)).map_err(Error::at_caller())
}

/// Bytes can move only between equal layouts with no gaps. Each other case repacks on one side,
/// on a GPU if it can, and so comes one step closer to that one.
fn copy<T: Element, const R: usize>(
    mut target: ViewMut<'_, T, R>,
    source: ViewRef<'_, T, R>,
) -> Result<()> {
    let (to, from) = (target.origin().residence(), source.origin().residence());
    let is_flat = target.raw().is_dense() && target.layout().matches(&source.layout());

    if const { R == 2 && size_of::<T>() <= transpose::WIDEST_ELEMENT }
        && (to, from) == (Residence::Host, Residence::Host)
        && transpose::applies(&target.layout(), &source.layout())
    {
        return transpose::copy(target, source);
    }
    match (to, from) {
        // As a kernel, it can be recorded and fused. The launch refuses a view from elsewhere.
        (Residence::Graph(_), _) | (_, Residence::Graph(_)) => match R {
            0 => copy_elements(flatten(target), flatten(source)),
            _ => copy_elements(target, source),
        },
        (Residence::Host, Residence::Host) if is_flat => dense::copy(target, source),
        _ if to == from && !is_flat => copy_elements(target, source),
        (Residence::Device(_), Residence::Device(_)) if to != from => {
            copy(target, (&source.to_host()?).into())
        }
        _ if is_flat => transfer::transfer(&target.raw(), &source.raw()),
        (Residence::Device(_), _) if source.raw().is_dense() => {
            let mut landing =
                unspecified(&target.origin().space(), source.label(), source.layout())?;
            copy(landing.view_mut(), source).and_then(|()| copy(target, landing.view()))
        }
        (Residence::Host, _) if target.raw().is_dense() => {
            let mut packed =
                unspecified(&source.origin().space(), source.label(), target.layout())?;
            copy(packed.view_mut(), source).and_then(|()| copy(target, packed.view()))
        }
        _ => {
            let (gpu, on_host) = if to == Residence::Host {
                (source.origin(), target.layout())
            } else {
                (target.origin(), source.layout())
            };
            let mut packed = unspecified_mirror(
                &gpu.space(),
                source.label(),
                on_host.packed(on_host.extents()),
            )?;
            copy((&mut packed).into(), source)
                .and_then(|()| copy(target.view_mut(), (&packed).into()))
        }
    }
}

fn copy_elements<T: Element, const R: usize>(
    target: ViewMut<'_, T, R>,
    source: ViewRef<'_, T, R>,
) -> Result<()> {
    parallel_for!(
        "deep_copy",
        target.origin().space(),
        target.extents(),
        each(target),
        |index, element| *element = source[index]
    )
}

fn fill<T: Element, const R: usize>(target: ViewMut<'_, T, R>, value: T) -> Result<()> {
    fn fill_elements<T: Element, const R: usize>(
        target: ViewMut<'_, T, R>,
        value: T,
    ) -> Result<()> {
        parallel_for!(
            "fill",
            target.origin().space(),
            target.extents(),
            each(target),
            |_, element| *element = value
        )
    }

    let (space, is_dense, mut is_zero) = (target.origin().space(), target.raw().is_dense(), true);
    T::leaves(Some(&value), &mut |bits, _| is_zero &= bits == 0);
    match space.stream() {
        _ if target.is_empty() => Ok(()),
        Some(stream) if is_dense && is_zero && space.recording().is_none() => {
            let task =
                Task::Zero { to: target.data().cast(), bytes: target.len() * size_of::<T>() };
            // SAFETY: a dense view is exactly these bytes.
            unsafe { stream.submit(task, target.origin().touch(Access::Write).as_slice()) }
        }
        // With its own axes, it can be fused with the launches around it.
        _ if R > 0 && space.recording().is_some() => fill_elements(target, value),
        _ if is_dense => fill_elements(flatten(target), value),
        _ => fill_elements(target, value),
    }
}

/// The elements of a dense view, in the order of memory.
fn flatten<S: Storage, T: Element, const R: usize, M>(
    view: ViewBase<S, T, R, M>,
) -> ViewBase<S, T, 1, M> {
    assert!(view.raw().is_dense());
    let layout = Layout::row_major([view.len()]);
    // SAFETY: a dense view is exactly this stretch of elements.
    unsafe { view.reshape(0, layout) }
}

/// The caller writes all of it before anything reads it.
#[track_caller]
pub(crate) fn unspecified<T: Element, const R: usize>(
    space: &Space,
    label: &str,
    layout: Layout<R>,
) -> Result<View<T, R>> {
    Ok(View::owning(Allocation::unspecified(space, label, layout.bytes::<T>(label)?)?, layout))
}

/// The caller writes all of it before anything reads it.
#[track_caller]
pub(crate) fn unspecified_mirror<T: Element, const R: usize>(
    space: &Space,
    label: &str,
    layout: Layout<R>,
) -> Result<HostView<T, R>> {
    Ok(HostView::owning(
        Allocation::mirror(space, label, layout.bytes::<T>(label)?, false)?,
        layout,
    ))
}
