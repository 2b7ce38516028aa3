//! Moves bytes to, from and within a GPU.
//!
//! A queued copy touches only memory that the library owns, since a borrow cannot be made to last
//! until the copy runs. Other host memory goes through two pinned buffers in turn.

use std::{mem::MaybeUninit, ops::Range, slice, sync::Arc};

use rayon::prelude::*;

use crate::{
    error::Result,
    space::{Access, Allocation, Residence, Space, Task},
    view::{Origin, Raw},
};

/// Large enough to run the link at full speed, small enough for both ends to start early.
const STAGE_BYTES: usize = 8 << 20;

/// Both views are dense and of one layout, and at least one is on a GPU. Host memory is free again
/// when this returns.
pub fn transfer(target: &Raw<'_>, source: &Raw<'_>) -> Result<()> {
    let bytes = target.len() * target.element_bytes;
    let is_upload = target.origin.residence() != Residence::Host;
    let (gpu, other) = if is_upload { (target, source) } else { (source, target) };
    let space = gpu.origin.space();

    match other.origin {
        Origin::Allocation(allocation) if reaches(&space, allocation) => {
            // SAFETY: both are borrowed here, and the host's side is waited for before that ends.
            unsafe {
                queue_copy(
                    &space,
                    (target.origin, target.data),
                    (source.origin, source.data),
                    bytes,
                )
            }?;
            match other.origin.residence() {
                Residence::Host if is_upload => allocation.settle(),
                Residence::Host => allocation.wait(Access::Write),
                _ => Ok(()),
            }
        }
        _ if is_upload => upload(&space, target, source, bytes),
        _ => download(&space, target, source, bytes),
    }
}

fn reaches(space: &Space, allocation: &Allocation) -> bool {
    allocation
        .touch(Access::Read)
        .zip(space.stream())
        .is_some_and(|(touch, stream)| stream.device().owns(touch.lease))
}

/// # Safety
/// Each address has `bytes` bytes within its origin, which `gpu` can reach. The host stays off them
/// until it has waited for that origin.
pub unsafe fn queue_copy(
    gpu: &Space,
    to: (Origin<'_>, *mut u8),
    from: (Origin<'_>, *mut u8),
    bytes: usize,
) -> Result<()> {
    let touches = [to.0.touch(Access::Write), from.0.touch(Access::Read)]
        .map(|touch| touch.expect("the GPU can reach both"));
    let stream = gpu.stream().expect("the caller saw a GPU");
    // SAFETY: the caller vouches for the addresses.
    unsafe { stream.submit(Task::Copy { to: to.1, from: from.1, bytes }, &touches) }
}

fn stages(bytes: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..bytes).step_by(STAGE_BYTES).map(move |start| start..bytes.min(start + STAGE_BYTES))
}

fn buffers(space: &Space, bytes: usize) -> Result<Vec<Arc<Allocation>>> {
    stages(bytes)
        .take(2)
        .map(|_| Allocation::mirror(space, "staging", bytes.min(STAGE_BYTES), false))
        .collect()
}

fn upload(space: &Space, target: &Raw<'_>, source: &Raw<'_>, bytes: usize) -> Result<()> {
    let buffers = buffers(space, bytes)?;
    for (stage, buffer) in stages(bytes).zip(buffers.iter().cycle()) {
        buffer.settle()?;
        // SAFETY: the stage lies within both views and fits the buffer, which is idle.
        unsafe {
            copy_on_host(buffer.address(), source.data.add(stage.start), stage.len());
            queue_copy(
                space,
                (target.origin, target.data.wrapping_add(stage.start)),
                (Origin::Allocation(buffer), buffer.address()),
                stage.len(),
            )?;
        }
    }
    // Only a buffer that is known to be idle can serve the next transfer.
    buffers.iter().try_for_each(|buffer| buffer.settle())
}

fn download(space: &Space, target: &Raw<'_>, source: &Raw<'_>, bytes: usize) -> Result<()> {
    let buffers = buffers(space, bytes)?;
    let mut requests = stages(bytes).zip(buffers.iter().cycle()).map(|(stage, buffer)| {
        // SAFETY: the stage lies within the source and fits the buffer, which has been emptied.
        unsafe {
            queue_copy(
                space,
                (Origin::Allocation(buffer), buffer.address()),
                (source.origin, source.data.wrapping_add(stage.start)),
                stage.len(),
            )
        }
    });

    requests.next().transpose()?;
    for (stage, buffer) in stages(bytes).zip(buffers.iter().cycle()) {
        requests.next().transpose()?;
        buffer.wait(Access::Read)?;
        // SAFETY: the stage has arrived, and lies within the target.
        unsafe { copy_on_host(target.data.add(stage.start), buffer.address(), stage.len()) };
    }
    Ok(())
}

/// One thread cannot keep up with the link.
///
/// # Safety
/// As for `copy_nonoverlapping`.
unsafe fn copy_on_host(to: *mut u8, from: *const u8, bytes: usize) {
    const PIECE: usize = 256 << 10;

    // SAFETY: the caller vouches for both, and `MaybeUninit` admits an element's padding.
    let (to, from) = unsafe {
        (
            slice::from_raw_parts_mut(to.cast::<MaybeUninit<u8>>(), bytes),
            slice::from_raw_parts(from.cast(), bytes),
        )
    };
    to.par_chunks_mut(PIECE)
        .zip(from.par_chunks(PIECE))
        .for_each(|(to, from)| to.copy_from_slice(from));
}
