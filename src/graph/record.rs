//! The graph that records.

use std::{
    cell::{Cell, RefCell},
    ffi::c_void,
    fmt, mem,
    ops::Deref,
};

use rustc_hash::FxHashMap;

use super::{
    Bind, Diagram, ExecutableGraph, Handles, Lent,
    block::{Action, Block, Rounds, Uses},
    buffers::{Buffer, Buffers, Window},
};
use crate::{
    Element,
    error::{Error, ErrorKind, Result},
    kernel::panic::catch,
    parallel::recorded::Recorded,
    space::{Access, NativeGraph, Recording, Space},
    view::{Layout, View},
};

/// Records work for replay. It is a [`Space`] whose launches, copies and fills become nodes.
pub struct Graph<'a> {
    space: Space,
    /// By slot.
    bound: RefCell<FxHashMap<usize, Buffer<'a>>>,
    /// The innermost block that is being recorded, and its number.
    block: RefCell<(Block<'a>, usize)>,
    blocks: Cell<usize>,
    depth: Cell<usize>,
}

/// A node of a [`Graph`], for adding edges by hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    graph: u64,
    block: usize,
    position: usize,
}

impl<'a> Graph<'a> {
    /// An empty graph that will run on `space`.
    pub fn new(space: &Space) -> Self {
        Self {
            space: space.start_recording(),
            bound: RefCell::default(),
            block: RefCell::default(),
            blocks: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    /// Gives the graph a buffer, and returns the handle that stands for it in the recording.
    #[track_caller]
    pub fn bind<T: Element, const R: usize, B: Bind<T, R> + 'a>(
        &self,
        buffer: B,
    ) -> Result<View<T, R>> {
        let (origin, (data, layout)) = (buffer.origin(), buffer.place());
        origin.check_residence(self.space.memory(), &self.space).map_err(Error::at_caller())?;
        let handle = self.space.handle(origin.label(), data.cast(), B::IS_WRITABLE, None)?;
        let slot = handle.binding().expect("it is a handle").slot;
        let (source, span) = (Box::new(buffer), layout.span());
        let buffer = Buffer { handle: handle.clone(), source, span, is_temporary: false };
        self.bound.borrow_mut().insert(slot, buffer);
        Ok(View::owning(handle, layout))
    }

    /// The handle of a new view of zeros, which keeps its elements from one replay to the next.
    #[track_caller]
    pub fn buffer<T: Element, const R: usize>(
        &self,
        label: &str,
        layout: impl Into<Layout<R>>,
    ) -> Result<View<T, R>> {
        self.bind(View::zeros(&self.space.running(), label, layout)?)
    }

    /// The handle of a new view of one element, which [`ExecutableGraph::set`] changes between replays.
    #[track_caller]
    pub fn parameter<T: Element>(&self, label: &str, value: T) -> Result<View<T, 0>> {
        let mut view = View::zeros(&self.space.running(), label, [])?;
        view.fill(value)?;
        self.bind(view)
    }

    /// A node that runs what `record` records.
    #[track_caller]
    pub fn child(&self, label: &str, record: impl FnOnce() -> Result<()>) -> Result<Node> {
        self.nest(label.to_owned(), Rounds::Times(1), record)
    }

    /// A node that runs what `record` records, `times` times over.
    #[track_caller]
    pub fn repeat(&self, times: usize, record: impl FnOnce() -> Result<()>) -> Result<Node> {
        self.nest(format!("repeat {times} times"), Rounds::Times(times), record)
    }

    /// A node that runs what `record` records, and again until that leaves `is_done` true.
    #[track_caller]
    pub fn repeat_until(
        &self,
        is_done: &mut View<bool, 0>,
        record: impl FnOnce(&mut View<bool, 0>) -> Result<()>,
    ) -> Result<Node> {
        let (flag, label) =
            (Window::of(is_done, &self.space, Access::Write)?, is_done.label().to_owned());
        let unwritten = Error::new(
            ErrorKind::Graph,
            format!("no node of the loop writes {label:?}, so it could not end"),
        );
        self.nest(format!("repeat until {label}"), Rounds::Until(flag), || {
            record(is_done)?;
            let is_written =
                self.with_block(|block| block.uses().contains(&(flag.slot, Access::Write)));
            if is_written { Ok(()) } else { Err(unwritten) }
        })
    }

    /// A node that calls `callback` on the host, with the elements behind `handles`.
    #[track_caller]
    pub fn on_host<H: Handles>(
        &self,
        label: &str,
        handles: H,
        mut callback: impl FnMut(<H::Lent as Lent>::OnHost<'_>) + Send + 'a,
    ) -> Result<Node> {
        let (mut uses, name) = (Vec::new(), label.to_owned());
        let lent = handles.hold(&self.space, &mut uses)?;
        let call = move |buffers: &Buffers<'_>| {
            // SAFETY: the handles are this graph's, and the node's edges keep others off them.
            unsafe {
                let mut copies = lent.fetch(buffers)?;
                catch(|| callback(lent.lend(buffers, &mut copies)))
                    .map_err(|error| error.in_callback(&name))?;
                lent.put_back(buffers, copies)
            }
        };
        Ok(self.push(label.to_owned(), Action::OnHost(Box::new(call)), uses))
    }

    /// A node of another library's work, which `enqueue` puts now on the `CUstream` or `hipStream_t`
    /// that it is given.
    ///
    /// # Safety
    /// That work reads and writes the graph's buffers only as `handles` says, leaves valid elements in
    /// them, and can be replayed for as long as the graph exists.
    #[track_caller]
    pub unsafe fn capture<H: Handles>(
        &self,
        label: &str,
        handles: H,
        enqueue: impl FnOnce(*mut c_void, <H::Lent as Lent>::Pointers),
    ) -> Result<Node> {
        let Some(stream) = self.space.stream() else {
            return Err(Error::new(
                ErrorKind::Graph,
                format!("{} has no stream on which to capture {label:?}", self.space),
            ));
        };
        let mut uses = Vec::new();
        let pointers = handles.hold(&self.space, &mut uses)?.pointers();
        let enqueue =
            |stream| catch(|| enqueue(stream, pointers)).map_err(|error| error.in_callback(label));
        Ok(self.push(
            label.to_owned(),
            Action::Captured(NativeGraph::capture(stream, enqueue)?),
            uses,
        ))
    }

    /// The node that was recorded last, if any was at this depth.
    pub fn last_node(&self) -> Option<Node> {
        self.with_block(|block| block.steps.len().checked_sub(1))
            .map(|position| self.node(position))
    }

    /// Makes `later` wait for `earlier`.
    #[track_caller]
    pub fn then(&self, earlier: Node, later: Node) -> Result<()> {
        let (earlier, later) = (self.position(earlier)?, self.position(later)?);
        self.with_block(|block| block.steps[later].after.push(earlier));
        Ok(())
    }

    /// A node that does nothing but wait for all of `nodes`.
    #[track_caller]
    pub fn when_all(&self, nodes: impl IntoIterator<Item = Node>) -> Result<Node> {
        let mut after = Vec::new();
        for node in nodes {
            after.push(self.position(node)?);
        }
        let join = self.push("when all".to_owned(), Action::Join, Vec::new());
        self.with_block(|block| block.steps[join.position].after = after);
        Ok(join)
    }

    /// Its nodes and edges, as recorded.
    pub fn diagram(&self) -> Diagram {
        self.with_block(|block| Diagram::of(&block.steps))
    }

    /// Fuses what can be fused, and on a GPU compiles all kernels.
    #[track_caller]
    pub fn build(self) -> Result<ExecutableGraph<'a>> {
        self.finish(true).map_err(Error::at_caller())
    }

    /// The same, with a kernel for each launch.
    #[track_caller]
    pub fn build_unfused(self) -> Result<ExecutableGraph<'a>> {
        self.finish(false).map_err(Error::at_caller())
    }

    fn finish(self, fuses: bool) -> Result<ExecutableGraph<'a>> {
        let (block, mut bound) = (self.with_block(mem::take), self.bound.take());
        let buffers = self.recording().close().handles.into_iter().enumerate().map(
            |(slot, (handle, own))| match own {
                Some(own) => Buffer { handle, source: Box::new(own), span: 0, is_temporary: true },
                None => bound.remove(&slot).expect("a handle is allocated or bound"),
            },
        );
        ExecutableGraph::new(self.space.clone(), Buffers(buffers.collect()), block, fuses)
    }

    fn recording(&self) -> &Recording {
        self.space.recording().expect("a graph's space records")
    }

    /// The innermost block, with all launches so far.
    fn with_block<T>(&self, change: impl FnOnce(&mut Block<'a>) -> T) -> T {
        let (block, _) = &mut *self.block.borrow_mut();
        for launch in self.recording().log(|log| mem::take(&mut log.launches)).unwrap_or_default() {
            let launch = *launch.downcast::<Recorded>().expect("a recording logs nothing else");
            let uses = launch.uses().iter().map(|used| (used.slot, used.access)).collect();
            block.push(launch.name(), Action::Launches(vec![launch]), uses);
        }
        change(block)
    }

    fn push(&self, name: String, action: Action<'a>, uses: Uses) -> Node {
        self.node(self.with_block(|block| block.push(name, action, uses)))
    }

    #[track_caller]
    fn nest(
        &self,
        name: String,
        rounds: Rounds,
        record: impl FnOnce() -> Result<()>,
    ) -> Result<Node> {
        /// Building, running and dropping a graph all recurse this deep.
        const MOST_DEPTH: usize = 64;

        if self.depth.get() == MOST_DEPTH {
            let message =
                format!("{name:?} would nest children and loops more than {MOST_DEPTH} deep");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.blocks.update(|count| count + 1);
        let outer = (
            self.with_block(mem::take),
            mem::replace(&mut self.block.borrow_mut().1, self.blocks.get()),
        );
        self.depth.update(|depth| depth + 1);
        let outcome = catch(record).flatten();
        self.depth.update(|depth| depth - 1);
        let inner = self.with_block(mem::take);
        self.block.replace(outer);

        outcome?;
        let uses = if matches!(rounds, Rounds::Times(0)) { Vec::new() } else { inner.uses() };
        Ok(self.push(name, Action::Repeat(rounds, inner), uses))
    }

    fn node(&self, position: usize) -> Node {
        Node { graph: self.recording().id, block: self.block.borrow().1, position }
    }

    #[track_caller]
    fn position(&self, node: Node) -> Result<usize> {
        match self.node(node.position) {
            here if here == node => Ok(node.position),
            here if here.graph == node.graph => {
                Err(Error::new(ErrorKind::Graph, "an edge cannot enter or leave a child or a loop"))
            }
            _ => Err(Error::new(ErrorKind::Graph, "a node is of another graph")),
        }
    }
}

impl Deref for Graph<'_> {
    type Target = Space;

    fn deref(&self) -> &Space {
        &self.space
    }
}

/// The log and its handles hold each other, and launches borrow the handles.
impl Drop for Graph<'_> {
    fn drop(&mut self) {
        self.block.take();
        self.recording().close();
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Graph({})", self.space)
    }
}
