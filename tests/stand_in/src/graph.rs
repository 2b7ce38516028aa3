//! Tasks with edges, which run in a new order each time.

use crate::queues::Task;

#[derive(Clone, Default)]
pub struct Graph {
    /// By handle, in ascending order, with the positions of the nodes that wait for each.
    nodes: Vec<Node>,
}

#[derive(Clone)]
struct Node {
    handle: usize,
    task: Option<Task>,
    awaited: usize,
    followers: Vec<usize>,
}

impl Graph {
    /// `None` if a node of `after` is another graph's or is named twice, as HIP has it.
    pub fn add(&mut self, handle: usize, task: Option<Task>, after: &[usize]) -> Option<()> {
        let position = self.nodes.len();
        for earlier in after {
            let earlier = self.nodes.binary_search_by_key(earlier, |node| node.handle).ok()?;
            let followers = &mut self.nodes[earlier].followers;
            (followers.last() != Some(&position)).then(|| followers.push(position))?;
        }
        self.nodes.push(Node { handle, task, awaited: after.len(), followers: Vec::new() });
        Some(())
    }

    pub fn chain(tasks: impl IntoIterator<Item = Task>) -> Self {
        let mut graph = Self::default();
        for (handle, task) in tasks.into_iter().enumerate() {
            graph.add(handle, Some(task), handle.checked_sub(1).as_slice());
        }
        graph
    }

    pub fn shuffled(&self) -> Vec<Task> {
        let mut waiting: Vec<_> = self.nodes.iter().map(|node| node.awaited).collect();
        let mut ready: Vec<_> = (0..waiting.len()).filter(|&node| waiting[node] == 0).collect();
        let mut tasks = Vec::new();
        while !ready.is_empty() {
            let node = &self.nodes[ready.swap_remove(fastrand::usize(..ready.len()))];
            tasks.extend(node.task.clone());
            for &follower in &node.followers {
                waiting[follower] -= 1;
                ready.extend((waiting[follower] == 0).then_some(follower));
            }
        }
        tasks
    }
}
