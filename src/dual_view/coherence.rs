//! Which elements differ between the two sides, and the copies that mend that.
//!
//! At most one side is ahead, over a few ranges of offsets. Under a shared borrow those ranges only
//! shrink, and no view is handed out over a stale one, so a copy never lands under a reader.

use std::ops::Range;

use parking_lot::Mutex;
use rangemap::RangeSet;

use crate::{
    copy::queue_copy,
    error::Result,
    profile::{self, Place},
    space::{Access, Allocation},
    view::Origin,
};

/// Each range costs a copy of its own, so beyond this many the closest two are joined.
const MOST_RANGES: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Side {
    Host,
    #[default]
    Device,
}

/// The copies that a [`DualView`](super::DualView) has made between its two sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// The number of copies to the host.
    pub to_host: u64,
    /// The number of copies to the device.
    pub to_device: u64,
    /// The bytes copied to the host.
    pub bytes_to_host: u64,
    /// The bytes copied to the device.
    pub bytes_to_device: u64,
}

#[derive(Default)]
pub struct Coherence {
    ahead: Side,
    dirty: RangeSet<usize>,
    pub transfers: Transfers,
}

impl Coherence {
    /// Notes a write to `span`. Whatever the other side was still ahead in is given up.
    pub fn mark(&mut self, side: Side, span: Range<usize>) {
        if span.is_empty() {
            return;
        }
        if std::mem::replace(&mut self.ahead, side) != side {
            self.dirty.clear();
        }
        self.dirty.insert(span);
        while self.dirty.len() > MOST_RANGES {
            let gaps = self
                .dirty
                .iter()
                .zip(self.dirty.iter().skip(1))
                .map(|(before, after)| before.end..after.start);
            let narrowest = gaps.min_by_key(Range::len);
            self.dirty.extend(narrowest);
        }
    }

    fn stale(&self, side: Side, span: &Range<usize>) -> Vec<Range<usize>> {
        let overlapping =
            self.dirty.overlapping(span).filter(|_| self.ahead != side && !span.is_empty());
        overlapping.map(|dirty| dirty.start.max(span.start)..dirty.end.min(span.end)).collect()
    }
}

/// The two allocations of a dual view, which have one layout.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub device: &'a Allocation,
    pub host: Option<&'a Allocation>,
    pub coherence: &'a Mutex<Coherence>,
    pub element_bytes: usize,
}

impl<'a> Sides<'a> {
    pub fn allocation(self, side: Side) -> &'a Allocation {
        self.host.filter(|_| side == Side::Host).unwrap_or(self.device)
    }

    pub fn is_stale(self, side: Side, span: Range<usize>) -> bool {
        !self.coherence.lock().stale(side, &span).is_empty()
    }

    /// Queues the copies that bring `span` of `side` up to date.
    pub fn sync(self, side: Side, span: Range<usize>) -> Result<()> {
        let coherence = &mut *self.coherence.lock();
        let (to, from) = (self.allocation(side), self.allocation(coherence.ahead));
        for range in coherence.stale(side, &span) {
            let (offset, bytes) =
                (range.start * self.element_bytes, range.len() * self.element_bytes);
            let [to, from] = [to, from]
                .map(|side| (Origin::Allocation(side), side.address().wrapping_add(offset)));
            // SAFETY: dirty ranges lie within both sides, and the host waits before it looks.
            unsafe { queue_copy(self.device.space(), to, from, bytes) }?;
            coherence.dirty.remove(range);
            let place = if side == Side::Host { Place::Host } else { Place::Device };
            profile::note_sync(self.device.label(), place, bytes);

            let Transfers { to_host, to_device, bytes_to_host, bytes_to_device } =
                &mut coherence.transfers;
            let (copies, total) = if side == Side::Host {
                (to_host, bytes_to_host)
            } else {
                (to_device, bytes_to_device)
            };
            *copies += 1;
            *total += bytes as u64;
        }
        Ok(())
    }

    /// Work on the device is ordered by its stream, so only the host has to wait.
    pub fn wait(self, side: Side, access: Access) -> Result<()> {
        self.host.filter(|_| side == Side::Host).map_or(Ok(()), |host| host.wait(access))
    }

    /// Makes `side` ready to be written: up to date everywhere but in `replaced`.
    pub fn prepare_write(self, side: Side, replaced: Range<usize>) -> Result<()> {
        self.sync(side, 0..replaced.start)?;
        self.sync(side, replaced.end..usize::MAX)?;
        self.wait(side, Access::Write)
    }

    pub fn mark(self, side: Side, span: Range<usize>) {
        if self.host.is_some() {
            self.coherence.lock().mark(side, span);
        }
    }
}
