//! A launch whose operands have been checked against its space and range.

use smallvec::SmallVec;

use super::{
    operand::{Mode, Operand, ScratchSpace},
    order::padded,
    policy::Bounds,
    site::{Hoisted, Site},
};
use crate::{
    error::{Error, ErrorKind, Result},
    space::Space,
    view::{MAX_RANK, Raw},
};

/// Leaves room for the rounding that tiles and blocks need.
const MOST_INDICES: usize = 1 << 48;

pub struct Launch<'a> {
    pub site: &'static Site,
    pub space: &'a Space,
    pub bounds: Bounds,
    pub count: usize,
    pub operands: &'a [Operand<'a>],
}

impl<'a> Launch<'a> {
    pub fn new(
        site: &'static Site,
        space: &'a Space,
        bounds: Bounds,
        operands: &'a [Operand<'a>],
    ) -> Result<Self> {
        let count = bounds.count();
        let mut launch = Self { site, space, bounds, count, operands };
        if bounds.rank == 0 {
            return Err(
                launch.error(ErrorKind::Shape, "a range needs at least one axis".to_owned())
            );
        }
        if count > MOST_INDICES {
            return Err(launch.error(
                ErrorKind::TooLarge,
                format!("the range {bounds} has more than 2^48 indices"),
            ));
        }

        for operand in operands {
            match operand {
                Operand::View(view, mode) => launch.check_mode(view, *mode)?,
                Operand::Scratch(scratch) => launch.check_scratch(scratch)?,
                Operand::Value { .. } | Operand::Repeated(..) | Operand::Assembly { .. } => {}
            }
        }
        if count > 0 {
            site.hoisted.iter().try_for_each(|read| launch.check_read(read))?;
        }
        if bounds.rank > 1 && count > 0 && !site.sees_index {
            launch.merge_axes();
        }
        Ok(launch)
    }

    /// Where a step along one axis continues another in every view, the index can simply run on
    /// along that other, which makes short lines long. Only a kernel that saw its index could tell.
    fn merge_axes(&mut self) {
        let mut followed = SmallVec::<[usize; MAX_RANK], 8>::new();
        for operand in self.operands {
            match operand {
                Operand::View(view, Mode::Each | Mode::Overwrite) => {
                    followed.push(padded(view.strides))
                }
                Operand::View(_, Mode::Tiles(_)) => return,
                _ => {}
            }
        }
        for read in self.site.hoisted {
            let Operand::View(view, _) = &self.operands[read.operand] else { return };
            followed.push(read.strides(view));
        }

        let (rank, extents) = (self.bounds.rank, &mut self.bounds.extents);
        for inner in (0..rank).rev() {
            while let Some(outer) = (0..rank).find(|&outer| {
                let continues = |strides: &[usize; MAX_RANK]| {
                    strides[outer] == strides[inner].saturating_mul(extents[inner])
                };
                outer != inner
                    && extents[outer] > 1
                    && extents[inner] > 1
                    && followed.iter().all(continues)
            }) {
                extents[inner] *= std::mem::replace(&mut extents[outer], 1);
            }
        }
    }

    #[cold]
    pub fn error(&self, kind: ErrorKind, message: String) -> Error {
        self.blame(Error::unplaced(kind, message))
    }

    /// Names this kernel in an error, and its line too if the error has none.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        let placed = if error.location().is_some() {
            error
        } else {
            error.at(self.site.file, self.site.line)
        };
        placed.in_kernel(self.site.label)
    }

    pub fn check_residence(&self, view: &Raw<'_>) -> Result<()> {
        view.origin
            .check_residence(self.space.residence(), self.space)
            .map_err(|error| self.blame(error))
    }

    fn check_mode(&self, view: &Raw<'_>, mode: Mode<'_>) -> Result<()> {
        self.check_residence(view)?;
        // A table cannot change, so a graph needs no handle for it.
        if let Some(table) = mode.table() {
            table
                .origin
                .check_residence(self.space.memory(), self.space)
                .map_err(|error| self.blame(error))?;
        }
        let (bounds, extents, label) = (&self.bounds, view.extents, view.origin.label());
        let stays_below = |limit: &dyn Fn(usize) -> usize| {
            self.count == 0 || (0..bounds.rank).all(|axis| bounds.last(axis) < limit(axis))
        };

        let problem = match mode {
            Mode::Each if !stays_below(&|axis| extents[axis]) => {
                format!("the range {bounds} runs past view {label:?} of {extents:?}")
            }
            Mode::Overwrite
                if bounds.extents[..bounds.rank] != *extents
                    || bounds.start.iter().any(|start| *start != 0) =>
            {
                format!(
                    "the range {bounds} does not cover exactly view {label:?} of {extents:?}, which it overwrites"
                )
            }
            Mode::Whole if self.count > 1 => {
                format!("only one index can have all of view {label:?}")
            }
            Mode::Rows if !stays_below(&|_| extents[0]) => {
                format!("the range {bounds} runs past the {} rows of view {label:?}", extents[0])
            }
            Mode::Tiles(tile) if tile.contains(&0) => {
                format!("view {label:?} cannot be cut into pieces of {tile:?}")
            }
            Mode::Tiles(tile) if !stays_below(&|axis| extents[axis].div_ceil(tile[axis])) => {
                format!(
                    "the range {bounds} runs past the pieces of {tile:?} that view {label:?} of {extents:?} has"
                )
            }
            Mode::Segments(offsets, end) if end > extents[0] => {
                format!(
                    "the offsets {:?} end at {end}, past view {label:?} of {extents:?}",
                    offsets.label()
                )
            }
            Mode::Segments(offsets, _) if !stays_below(&|_| offsets.len() - 1) => {
                format!(
                    "the range {bounds} runs past the {} segments of {:?}",
                    offsets.len() - 1,
                    offsets.label()
                )
            }
            Mode::Permuted(targets) if targets.len() != extents[0] => {
                format!(
                    "the permutation {:?} of [{}] does not fit view {label:?} of {extents:?}",
                    targets.label(),
                    targets.len()
                )
            }
            Mode::Permuted(targets) if !stays_below(&|_| targets.len()) => {
                format!(
                    "the range {bounds} runs past the permutation {:?} of [{}]",
                    targets.label(),
                    targets.len()
                )
            }
            _ => return Ok(()),
        };
        Err(self.error(ErrorKind::Shape, problem))
    }

    fn check_scratch(&self, scratch: &ScratchSpace<'_>) -> Result<()> {
        const MOST_BYTES: usize = 1 << 30;

        if self.bounds.team_threads.is_none() {
            return Err(self.error(
                ErrorKind::Shape,
                "scratch is for teams; wrap the range in `teams`".to_owned(),
            ));
        }
        if scratch.bytes() > MOST_BYTES {
            return Err(self.error(
                ErrorKind::TooLarge,
                format!("scratch of {:?} takes more than 1 GiB for each team", scratch.extents),
            ));
        }
        Ok(())
    }

    /// Gives the error that the kernel would have given at the first index that is out of bounds.
    fn check_read(&self, read: &Hoisted) -> Result<()> {
        let first_outside = |axis: usize, extent: usize| {
            let term = read.term(axis);
            let (low, high) =
                term.axis.map_or((0, 0), |axis| (self.bounds.start[axis], self.bounds.last(axis)));
            let [low, high] = [low, high].map(|index| index as i128 + i128::from(term.offset));
            (low < 0 || high >= extent as i128).then_some(if low < 0 {
                low as usize
            } else {
                extent.max(low as usize)
            })
        };

        let error = match &self.operands[read.operand] {
            Operand::View(view, _) => {
                view.extents.iter().enumerate().find_map(|(axis, &extent)| {
                    Some(Error::out_of_bounds(
                        view.origin.label(),
                        axis,
                        first_outside(axis, extent)?,
                        extent,
                    ))
                })
            }
            // It checks its own.
            Operand::Assembly { .. } => None,
            Operand::Scratch(_) | Operand::Repeated(..) => unreachable!("this is no capture"),
            Operand::Value { value, .. } => first_outside(0, value.array_length())
                .map(|index| Error::array_index(index, value.array_length())),
        };
        error.map_or(Ok(()), |error| Err(self.blame(error.at(self.site.file, read.line))))
    }
}
