//! The threads behind a host space.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use rayon::ThreadPool;

use super::standby::{Standby, Work};

#[derive(Clone)]
pub enum Host {
    Serial,
    /// The pool that the caller is in.
    Current,
    Pool(Arc<ThreadPool>, Arc<Standby>),
}

static GLOBAL: LazyLock<Arc<Standby>> =
    LazyLock::new(|| Standby::new(rayon::current_num_threads()));

impl Host {
    pub fn in_pool(pool: Arc<ThreadPool>) -> Self {
        let standby = Standby::new(pool.current_num_threads());
        Self::Pool(pool, standby)
    }

    pub fn thread_count(&self) -> usize {
        match self {
            Self::Serial => 1,
            Self::Current => rayon::current_num_threads(),
            Self::Pool(pool, _) => pool.current_num_threads(),
        }
    }

    /// `None` inside a pool, whose threads have other work to be ready for.
    fn standby(&self) -> Option<&Arc<Standby>> {
        match self {
            _ if rayon::current_thread_index().is_some() => None,
            Self::Serial => None,
            Self::Current => Some(&GLOBAL),
            Self::Pool(_, standby) => Some(standby),
        }
    }

    /// Whether launches follow each other so closely that a fork will be cheap. Notes this launch.
    pub fn is_in_burst(&self) -> bool {
        self.standby().is_some_and(|standby| standby.note_launch())
    }

    /// Calls `work` once with each number below `copies`, at once as far as threads are free. The
    /// caller takes the first, so work starts before any thread of the pool has woken.
    pub fn fork(&self, copies: usize, work: &Work<'_>) {
        fn spread<'scope>(scope: &rayon::Scope<'scope>, copies: usize, work: &'scope Work<'_>) {
            (1..copies).for_each(|copy| scope.spawn(move |_| work(copy)));
            work(0);
        }

        let pool = if let Self::Pool(pool, _) = self { Some(&**pool) } else { None };
        match pool {
            _ if self.standby().is_some_and(|standby| standby.try_fork(pool, copies, work)) => {}
            Some(pool) => pool.in_place_scope(|scope| spread(scope, copies, work)),
            None => rayon::in_place_scope(|scope| spread(scope, copies, work)),
        }
    }

    /// Calls `work` with each number below `count`, on whichever thread is free.
    pub fn share_out(&self, count: usize, work: impl Fn(usize) + Sync) {
        let next = AtomicUsize::new(0);
        let take = |_| {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|number| *number < count)
                .for_each(&work)
        };
        match self.thread_count().min(count) {
            0 | 1 => take(0),
            copies => self.fork(copies, &take),
        }
    }

    pub(super) fn description(&self) -> String {
        match self.thread_count() {
            1 => "1 CPU thread".to_owned(),
            count => format!("{count} CPU threads"),
        }
    }
}
