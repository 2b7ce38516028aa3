//! The graph that replays.

use std::{ffi::c_void, fmt};

use super::{
    Diagram,
    block::{Action, Block, Step, Uses},
    buffers::{Buffers, Window},
    edges, fusion, native,
    stage::{self, Stage},
};
use crate::{
    DualMut, DualRef, Element,
    error::Result,
    parallel::recorded,
    space::{Access, Space},
    view::{InSpace, Shared, Storage, Unique, ViewBase, ViewMut, ViewRef},
};

/// A [`Graph`](super::Graph) that is ready to run. It has the graph's buffers, and lends them out
/// between replays.
pub struct ExecutableGraph<'a> {
    /// Dropped before the buffers, whose handles they borrow.
    stages: Vec<Stage<'a>>,
    buffers: Buffers<'a>,
    uses: Uses,
    /// The space that recorded it, by which its handles are known.
    space: Space,
    diagram: Diagram,
}

/// A graph of CUDA's or HIP's, valid for as long as its [`ExecutableGraph`].
#[derive(Clone, Copy, Debug)]
pub struct NativeHandles {
    /// A `CUgraph` or `hipGraph_t`.
    pub graph: *mut c_void,
    /// A `CUgraphExec` or `hipGraphExec_t`.
    pub executable: *mut c_void,
}

/// Sorts and fuses a block and those within it.
fn settled(block: Block<'_>, fuses: bool) -> Result<Vec<Step<'_>>> {
    let steps = block.sorted()?;
    let mut steps = if fuses { fusion::fused(steps) } else { steps };
    edges::prune(&mut steps);
    for step in &mut steps {
        match &mut step.action {
            Action::Repeat(_, body) => *body = Block::of(settled(std::mem::take(body), fuses)?),
            Action::Launches(group) => recorded::observe(group)?,
            _ => {}
        }
    }
    Ok(steps)
}

impl<'a> ExecutableGraph<'a> {
    pub(super) fn new(
        space: Space,
        buffers: Buffers<'a>,
        block: Block<'a>,
        fuses: bool,
    ) -> Result<Self> {
        let uses = block.uses();
        let steps = settled(block, fuses)?;
        let diagram = Diagram::of(&steps);
        let stages = match space.stream() {
            Some(stream) => native::stages(steps, stream)?,
            None => stage::on_host(steps),
        };
        Ok(Self { stages, buffers, uses, space, diagram })
    }

    /// Runs every node once. On a GPU this waits only for what the host itself must do.
    pub fn run(&mut self) -> Result<()> {
        self.buffers.sync(&self.uses)?;
        stage::run_all(&self.stages, &self.buffers, &self.space)
    }

    /// Gives a [parameter](super::Graph::parameter), or each element of any buffer, a new value.
    #[track_caller]
    pub fn set<T: Element, const R: usize>(
        &mut self,
        handle: &ViewBase<impl Storage, T, R, InSpace>,
        value: T,
    ) -> Result<()> {
        self.view_mut(handle)?.fill(value)
    }

    /// The elements behind a handle; of a `DualView`, the device's side.
    #[track_caller]
    pub fn view<T: Element, const R: usize>(
        &self,
        handle: &ViewBase<impl Storage, T, R, InSpace>,
    ) -> Result<ViewRef<'_, T, R>> {
        let window = Window::of(handle, &self.space, Access::Read)?;
        // SAFETY: no replay can start while the graph is borrowed.
        self.buffers
            .dual(window)
            .map_or_else(|| Ok(unsafe { self.buffers.open(window, Shared) }), DualRef::view_device)
    }

    /// The same, for writing.
    #[track_caller]
    pub fn view_mut<T: Element, const R: usize>(
        &mut self,
        handle: &ViewBase<impl Storage, T, R, InSpace>,
    ) -> Result<ViewMut<'_, T, R>> {
        let window = Window::of(handle, &self.space, Access::Write)?;
        self.buffers.refuse_temporary(window.slot)?;
        // SAFETY: the buffer was bound for writing, and the graph is borrowed uniquely.
        unsafe {
            match self.buffers.dual(window) {
                Some(dual) => dual.into_mut().view_device_mut(),
                None => Ok(self.buffers.open(window, Unique)),
            }
        }
    }

    /// The `DualView` behind a handle.
    #[track_caller]
    pub fn dual<T: Element, const R: usize>(
        &self,
        handle: &ViewBase<impl Storage, T, R, InSpace>,
    ) -> Result<DualRef<'_, T, R>> {
        let window = Window::of(handle, &self.space, Access::Read)?;
        self.buffers.dual(window).ok_or(self.buffers.not_dual(window.slot))
    }

    /// The same, for writing. The next replay sees what the host writes.
    #[track_caller]
    pub fn dual_mut<T: Element, const R: usize>(
        &mut self,
        handle: &ViewBase<impl Storage, T, R, InSpace>,
    ) -> Result<DualMut<'_, T, R>> {
        Window::of(handle, &self.space, Access::Write)?;
        // SAFETY: the buffer was bound for writing, and the graph is borrowed uniquely.
        self.dual(handle).map(|dual| unsafe { dual.into_mut() })
    }

    /// Its nodes and edges, after fusion.
    pub fn diagram(&self) -> &Diagram {
        &self.diagram
    }

    /// One for each part that a GPU runs without the host, in their order.
    pub fn native_handles(&self) -> Vec<NativeHandles> {
        let mut found = Vec::new();
        stage::visit_native(&self.stages, &mut |native| {
            let [graph, executable] = native.handles();
            found.push(NativeHandles { graph, executable });
        });
        found
    }
}

impl fmt::Debug for ExecutableGraph<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "ExecutableGraph({})", self.space)
    }
}
