//! The device: its memory, and the work that is queued on its streams.

use std::{
    alloc::{self, Layout},
    collections::{BTreeMap, VecDeque},
    ptr,
    sync::Arc,
};

use crate::{
    block::{self, Entry},
    graph::Graph,
};

const RUBBISH: u8 = 0xa5;
const CAPACITY: usize = 4 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Device,
    Pinned,
}

/// A stream, and a number of its tasks from the start.
pub type Mark = (usize, usize);

#[derive(Clone)]
pub enum Task {
    Copy { to: usize, from: usize, bytes: usize },
    Set { to: usize, value: u8, bytes: usize },
    Launch { entry: Entry, blocks: u32, threads: u32, parameters: Vec<u8> },
    Wait(Mark),
    Graph(Arc<Graph>),
}

#[derive(Default)]
pub struct Stream {
    queued: VecDeque<Task>,
    done: usize,
    /// Takes the tasks in place of the queue, during a capture.
    pub captured: Option<Vec<Task>>,
}

pub struct Device {
    allocations: BTreeMap<usize, (Layout, Memory)>,
    pub streams: BTreeMap<usize, Stream>,
    pub events: BTreeMap<usize, Option<Mark>>,
    pub modules: BTreeMap<usize, libloading::Library>,
    pub graphs: BTreeMap<usize, Graph>,
    pub executables: BTreeMap<usize, Arc<Graph>>,
    handles: usize,
}

impl Device {
    pub const fn new() -> Self {
        Self {
            allocations: BTreeMap::new(),
            streams: BTreeMap::new(),
            events: BTreeMap::new(),
            modules: BTreeMap::new(),
            graphs: BTreeMap::new(),
            executables: BTreeMap::new(),
            handles: 0,
        }
    }

    pub fn new_handle(&mut self) -> usize {
        self.handles += 1;
        self.handles
    }

    pub fn live_objects(&self) -> usize {
        self.allocations.len()
            + self.streams.len()
            + self.events.len()
            + self.graphs.len()
            + self.executables.len()
    }

    pub fn allocate(&mut self, memory: Memory, bytes: usize) -> Option<*mut u8> {
        let taken: usize = self.allocations.values().map(|(layout, _)| layout.size()).sum();
        let layout = Layout::from_size_align(bytes.max(1), 256).ok();
        let layout = layout.filter(|layout| layout.size() <= CAPACITY - taken)?;
        let address = ptr::NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr();
        unsafe { address.write_bytes(RUBBISH, bytes) };
        self.allocations.insert(address as usize, (layout, memory));
        Some(address)
    }

    /// Waits for the whole device first, as HIP does.
    pub fn free(&mut self, memory: Memory, address: usize) -> Option<()> {
        let &(layout, _) = self.allocations.get(&address).filter(|(_, kind)| *kind == memory)?;
        Vec::from_iter(self.streams.keys().copied())
            .into_iter()
            .for_each(|stream| self.run((stream, usize::MAX)));
        self.allocations.remove(&address);
        unsafe { alloc::dealloc(address as *mut u8, layout) };
        Some(())
    }

    /// Whether one allocation holds all these bytes.
    pub fn holds(&self, address: usize, bytes: usize) -> bool {
        self.allocations
            .range(..=address)
            .next_back()
            .is_some_and(|(start, (layout, _))| address + bytes <= start + layout.size())
    }

    pub fn enqueue(&mut self, stream: usize, task: Task) -> Option<()> {
        self.streams.get_mut(&stream).map(|stream| match &mut stream.captured {
            Some(captured) => captured.push(task),
            None => stream.queued.push_back(task),
        })
    }

    pub fn end_of(&self, stream: usize) -> Option<Mark> {
        self.streams.get(&stream).map(|found| (stream, found.done + found.queued.len()))
    }

    pub fn is_idle(&self, stream: usize) -> Option<bool> {
        self.streams.get(&stream).map(|stream| stream.queued.is_empty())
    }

    /// Runs one stream up to a mark, and others only as far as it waits for them.
    pub fn run(&mut self, (handle, end): Mark) {
        while let Some(stream) = self.streams.get_mut(&handle).filter(|stream| stream.done < end)
            && let Some(task) = stream.queued.pop_front()
        {
            stream.done += 1;
            self.perform(task);
        }
    }

    fn perform(&mut self, task: Task) {
        match task {
            Task::Copy { to, from, bytes } => unsafe {
                ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes)
            },
            Task::Set { to, value, bytes } => unsafe {
                ptr::write_bytes(to as *mut u8, value, bytes)
            },
            Task::Launch { entry, blocks, threads, parameters } => {
                block::run_grid(entry, blocks, threads, &parameters)
            }
            Task::Wait(mark) => self.run(mark),
            Task::Graph(graph) => graph.shuffled().into_iter().for_each(|task| self.perform(task)),
        }
    }
}
