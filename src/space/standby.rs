//! Keeps a pool's threads ready between launches that follow each other closely.
//!
//! Waking a rayon thread takes tens of microseconds, longer than many kernels run. So a helper that
//! has done its part stays at its seat for a moment, where the next launch reaches it in a fraction
//! of one, and finds its part of the data still in its cache. A launch never waits for a helper to
//! arrive: it takes back any part that has not been started.

use std::{
    cell::UnsafeCell,
    hint, mem,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering, fence},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rayon::ThreadPool;

/// Takes the number of its copy, and must not unwind.
pub type Work<'a> = dyn Fn(usize) + Sync + 'a;

/// How long a helper waits for the next launch.
const LINGER: Duration = Duration::from_micros(100);
/// After this a helper goes back to the pool in any case, which may have other work for it.
const LONGEST_STAY: Duration = Duration::from_millis(10);

const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const TAKEN: u8 = 2;

#[repr(align(128))]
struct Seat {
    state: AtomicU8,
    /// Written while the seat is idle, and read once it is taken.
    work: UnsafeCell<*const Work<'static>>,
    /// Whether a helper is here or on its way.
    is_staffed: Apart<AtomicBool>,
}

/// On cache lines of its own.
#[repr(align(128))]
struct Apart<T>(T);

// SAFETY: `state` hands `work` over, and the work itself is `Sync`.
unsafe impl Sync for Seat {}
// SAFETY: as for `Sync`.
unsafe impl Send for Seat {}

pub struct Standby {
    seats: Box<[Seat]>,
    launcher: Launcher,
}

/// Apart from what helpers read.
#[repr(align(128))]
struct Launcher {
    turn: Mutex<()>,
    created: Instant,
    /// In nanoseconds from `created`.
    latest: AtomicU64,
    burst_start: AtomicU64,
}

impl Standby {
    pub fn new(threads: usize) -> Arc<Self> {
        let seat = |_| Seat {
            state: AtomicU8::new(IDLE),
            work: UnsafeCell::new(&|_| ()),
            is_staffed: Apart(AtomicBool::new(false)),
        };
        let launcher = Launcher {
            turn: Mutex::new(()),
            created: Instant::now(),
            latest: AtomicU64::new(0),
            burst_start: AtomicU64::new(0),
        };
        Arc::new(Self { seats: (1..threads).map(seat).collect(), launcher })
    }

    /// Notes a launch. Tells whether helpers are there, or launches have come in close succession
    /// for as long as calling them would take.
    pub fn note_launch(&self) -> bool {
        if self.seats.first().is_some_and(|seat| seat.is_staffed.0.load(Ordering::Relaxed)) {
            return true;
        }
        let Launcher { created, latest, burst_start, .. } = &self.launcher;
        let (now, linger) = (created.elapsed().as_nanos() as u64, LINGER.as_nanos() as u64);
        if now.saturating_sub(latest.swap(now, Ordering::Relaxed)) > linger {
            burst_start.store(now, Ordering::Relaxed);
        }
        now.saturating_sub(burst_start.load(Ordering::Relaxed)) > linger
    }

    /// Does nothing and gives `false` while another thread has the seats.
    pub fn try_fork(
        self: &Arc<Self>,
        pool: Option<&ThreadPool>,
        copies: usize,
        work: &Work<'_>,
    ) -> bool {
        let Some(_turn) = self.launcher.turn.try_lock() else { return false };
        let seats = &self.seats[..copies - 1];
        // SAFETY: `Withdrawal` keeps this frame alive until no seat can reach the work.
        let lasting = unsafe { mem::transmute::<*const Work<'_>, *const Work<'static>>(work) };
        let withdrawal = Withdrawal(seats);

        for seat in seats {
            // SAFETY: the seat is idle, and this thread has the turn.
            unsafe { *seat.work.get() = lasting };
            seat.state.store(OFFERED, Ordering::Release);
        }
        fence(Ordering::SeqCst);
        for (number, seat) in seats.iter().enumerate() {
            if !seat.is_staffed.0.load(Ordering::Relaxed) {
                seat.is_staffed.0.store(true, Ordering::Relaxed);
                let standby = self.clone();
                let help = move || standby.seats[number].staff(number + 1);
                match pool {
                    Some(pool) => pool.spawn(help),
                    None => rayon::spawn(help),
                }
            }
        }

        work(0);
        seats
            .iter()
            .enumerate()
            .filter(|(_, seat)| seat.claim(IDLE))
            .for_each(|(number, _)| work(number + 1));
        drop(withdrawal);
        true
    }
}

/// Waits until its seats are idle again.
struct Withdrawal<'a>(&'a [Seat]);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        for seat in self.0 {
            seat.claim(IDLE);
            spin_until(|| seat.state.load(Ordering::Acquire) == IDLE);
        }
    }
}

impl Seat {
    /// Gets the offer, if it still stands, and leaves the seat in `state`.
    fn claim(&self, state: u8) -> bool {
        self.state.load(Ordering::Relaxed) == OFFERED
            && self
                .state
                .compare_exchange(OFFERED, state, Ordering::Acquire, Ordering::Relaxed)
                .is_ok()
    }

    fn staff(&self, copy: usize) {
        const SPINS_PER_LOOK_AT_CLOCK: usize = 64;

        let arrived = Instant::now();
        let (mut idle_since, mut has_worked) = (arrived, false);
        loop {
            for _ in 0..SPINS_PER_LOOK_AT_CLOCK {
                if self.serve(copy) {
                    has_worked = true;
                    break;
                }
                hint::spin_loop();
            }
            let now = Instant::now();
            if mem::take(&mut has_worked) {
                idle_since = now;
            }
            if now - idle_since > LINGER || now - arrived > LONGEST_STAY {
                break;
            }
        }

        // An offer that came with no new helper, because this one seemed to be staying, is taken too.
        self.is_staffed.0.store(false, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        self.serve(copy);
    }

    fn serve(&self, copy: usize) -> bool {
        let is_taken = self.claim(TAKEN);
        if is_taken {
            // SAFETY: the launcher waits while the seat is taken.
            unsafe { (**self.work.get())(copy) };
            self.state.store(IDLE, Ordering::Release);
        }
        is_taken
    }
}

/// For waits that are short unless the other thread has lost its core.
pub fn spin_until(mut is_over: impl FnMut() -> bool) {
    const SPINS_BEFORE_YIELDING: usize = 2000;

    for spins in 0.. {
        if is_over() {
            return;
        }
        if spins < SPINS_BEFORE_YIELDING { hint::spin_loop() } else { thread::yield_now() }
    }
}
