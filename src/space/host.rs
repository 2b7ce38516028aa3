//! The threads behind a host space.

use std::sync::Arc;

use rayon::ThreadPool;

#[derive(Clone)]
pub enum Host {
    Serial,
    /// `None` stands for the pool that the caller is in.
    Threads(Option<Arc<ThreadPool>>),
}

impl Host {
    pub fn thread_count(&self) -> usize {
        match self {
            Self::Serial => 1,
            Self::Threads(None) => rayon::current_num_threads(),
            Self::Threads(Some(pool)) => pool.current_num_threads(),
        }
    }

    /// Runs `work` `copies` times at once. The caller takes one copy, so work starts before any
    /// thread of the pool has woken.
    pub fn fork(&self, copies: usize, work: &(dyn Fn() + Sync)) {
        fn spread<'scope>(
            scope: &rayon::Scope<'scope>,
            copies: usize,
            work: &'scope (dyn Fn() + Sync),
        ) {
            (1..copies).for_each(|_| scope.spawn(|_| work()));
            work();
        }

        match self {
            Self::Serial => work(),
            Self::Threads(None) => rayon::in_place_scope(|scope| spread(scope, copies, work)),
            Self::Threads(Some(pool)) => pool.in_place_scope(|scope| spread(scope, copies, work)),
        }
    }

    pub(super) fn description(&self) -> String {
        match self.thread_count() {
            1 => "1 CPU thread".to_owned(),
            count => format!("{count} CPU threads"),
        }
    }
}
