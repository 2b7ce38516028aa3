//! Ranks that each have a block of one array, and the exchange of its ghost cells.

use std::{array, ffi::c_int, marker::PhantomData, ops::Range};

use ::mpi::ffi;

use super::{Communicator, Request, request::check};
use crate::{Element, Error, ErrorKind, Result, ViewMut};

/// The ranks of a communicator, laid out row-major along `R` axes.
#[derive(Debug)]
pub struct Grid<'c, const R: usize> {
    /// Its own, so that no message of the user's is taken for a halo.
    ranks: Communicator,
    shape: [usize; R],
    periodic: [bool; R],
    _mpi: PhantomData<&'c Communicator>,
}

impl<'c, const R: usize> Grid<'c, R> {
    /// As near to a cube as the number of ranks allows. All ranks make this call.
    #[track_caller]
    pub fn new(ranks: &'c Communicator, periodic: [bool; R]) -> Result<Self> {
        const { assert!(R > 0, "a grid has at least one axis") };
        let mut shape = [0; R];
        // SAFETY: it writes an integer for each axis.
        check(unsafe {
            ffi::MPI_Dims_create(ranks.size() as c_int, R as c_int, shape.as_mut_ptr())
        })?;
        Self::with_shape(ranks, shape.map(|side| side as usize), periodic)
    }

    /// With so many ranks along each axis. All ranks make this call.
    #[track_caller]
    pub fn with_shape(
        ranks: &'c Communicator,
        shape: [usize; R],
        periodic: [bool; R],
    ) -> Result<Self> {
        if shape.iter().try_fold(1_usize, |count, side| count.checked_mul(*side))
            != Some(ranks.size())
        {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("{} ranks are no grid of {shape:?}", ranks.size()),
            ));
        }
        Ok(Self { ranks: Communicator::of(&ranks.ranks)?, shape, periodic, _mpi: PhantomData })
    }

    /// The ranks along each axis.
    pub fn shape(&self) -> [usize; R] {
        self.shape
    }

    /// The indices that a rank has of an array with these extents. Blocks differ by at most one on each axis.
    pub fn block(&self, rank: usize, extents: [usize; R]) -> [Range<usize>; R] {
        array::from_fn(|axis| {
            let (side, place) = (self.shape[axis], rank / self.stride(axis) % self.shape[axis]);
            let edge =
                |place: usize| extents[axis] / side * place + place.min(extents[axis] % side);
            edge(place)..edge(place + 1)
        })
    }

    fn stride(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    /// The ranks before and after this one.
    fn neighbours(&self, axis: usize) -> [Option<usize>; 2] {
        let (rank, side, stride) = (self.ranks.rank(), self.shape[axis], self.stride(axis));
        let place = rank / stride % side;
        [(place > 0, side - 1), (place + 1 < side, 1)].map(|(is_inside, step)| {
            (is_inside || self.periodic[axis])
                .then(|| rank - place * stride + (place + step) % side * stride)
        })
    }

    /// Fills the outer `width` cells of a view, corners too, with the outermost own cells of the neighbours.
    /// Where there is no neighbour they stay. All ranks make this call.
    #[track_caller]
    pub fn exchange<'v, T: Element>(
        &self,
        view: impl Into<ViewMut<'v, T, R>>,
        width: usize,
    ) -> Result<()> {
        let mut view = view.into();
        let axes = (0..R).filter(|&axis| self.shape[axis] > 1 || self.periodic[axis]);
        if axes.clone().any(|axis| view.extent(axis) / 3 < width) {
            let message = format!(
                "view {:?} of {:?} has fewer than {width} cells within a halo of {width}",
                view.label(),
                view.extents()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        // Each axis passes on what the earlier ones have brought, which fills the corners.
        for axis in axes {
            let (own_length, neighbours) = (view.extent(axis) - 2 * width, self.neighbours(axis));
            let (low, rest) = view.view_mut().split_at(axis, width)?;
            let (own, high) = rest.split_at(axis, own_length)?;

            // Sends come first, since they copy their cells and can fail. A tag names the side that was sent.
            let mut requests = Vec::<Request<'_>>::new();
            for (side, neighbour, start) in
                [(0, neighbours[0], 0), (1, neighbours[1], own_length - width)]
            {
                let mut face = own.extents().map(|extent| 0..extent);
                face[axis] = start..start + width;
                if let Some(to) = neighbour {
                    requests.push(self.ranks.start_send(own.subview(face)?, to, side)?);
                }
            }
            for (side, neighbour, ghosts) in [(1, neighbours[0], low), (0, neighbours[1], high)] {
                if let Some(from) = neighbour {
                    requests.push(self.ranks.start_receive(ghosts, from, side)?);
                }
            }
            requests.into_iter().rev().try_for_each(Request::wait).map_err(Error::at_caller())?;
        }
        Ok(())
    }
}
