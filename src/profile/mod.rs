//! Tells `tracing`, NVTX, and the summary and trace that the environment asks for, what is going on.

mod summary;
mod trace;

use std::{env, sync::LazyLock, time::Instant};

use parking_lot::Mutex;
use tracing::span::EnteredSpan;

use self::{summary::Summary, trace::Trace};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Activity {
    Kernel,
    Region,
    Compilation,
}

/// What is counted in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Host,
    Pinned,
    Device,
}

struct Recorders {
    summary: Option<Summary>,
    trace: Option<Trace>,
}

static RECORDERS: LazyLock<Option<Mutex<Recorders>>> = LazyLock::new(|| {
    extern "C" fn finish() {
        with_recorders(|Recorders { summary, trace }| {
            trace.take().into_iter().for_each(Trace::finish);
            summary.take().into_iter().for_each(Summary::print);
        });
    }

    let setting = |name| env::var_os(name).filter(|value| !value.is_empty() && value != "0");
    let summary = setting("SOKKO_PROFILE").map(|_| Summary::default());
    let trace = setting("SOKKO_TRACE").and_then(|path| Trace::create(&path));
    (summary.is_some() || trace.is_some()).then(|| {
        // SAFETY: `finish` takes nothing, and lives as long as the process.
        unsafe { libc::atexit(finish) };
        Mutex::new(Recorders { summary, trace })
    })
});

fn with_recorders(record: impl FnOnce(&mut Recorders)) {
    if let Some(recorders) = &*RECORDERS {
        record(&mut recorders.lock());
    }
}

fn with_summary(record: impl FnOnce(&mut Summary)) {
    with_recorders(|recorders| _ = recorders.summary.as_mut().map(record));
}

/// Whether times are taken, for which a GPU must finish each kernel before the next is launched.
#[inline]
pub(crate) fn is_timing() -> bool {
    RECORDERS.is_some()
}

/// A stretch of a program that profiles show by name. It ends when this is dropped.
#[must_use = "a region ends when it is dropped"]
pub struct Region {
    _span: EnteredSpan,
    timed: Option<Box<(Activity, String, Instant)>>,
    #[cfg(feature = "nvtx")]
    _range: Option<nvtx::LocalRange>,
}

/// Starts a [`Region`].
pub fn region(label: &str) -> Region {
    Region::start(Activity::Region, || label.to_owned())
}

impl Region {
    /// `label` is called only if someone listens.
    #[inline]
    pub(crate) fn start(activity: Activity, label: impl Fn() -> String) -> Self {
        let span = match activity {
            Activity::Kernel => tracing::debug_span!(target: "sokko", "kernel", label = label()),
            Activity::Region => tracing::info_span!(target: "sokko", "region", label = label()),
            Activity::Compilation => {
                tracing::info_span!(target: "sokko", "compile", label = label())
            }
        };
        Self {
            _span: span.entered(),
            #[cfg(feature = "nvtx")]
            _range: nvtx_range(&label),
            timed: is_timing().then(|| Box::new((activity, label(), Instant::now()))),
        }
    }
}

#[cfg(feature = "nvtx")]
fn nvtx_range(label: &dyn Fn() -> String) -> Option<nvtx::LocalRange> {
    // NVTX finds its tool through this variable.
    static HAS_TOOL: LazyLock<bool> =
        LazyLock::new(|| env::var_os("NVTX_INJECTION64_PATH").is_some());

    let text = HAS_TOOL
        .then(|| std::ffi::CString::new(label().replace('\0', "\\0")).expect("it has no NUL"))?;
    Some(nvtx::LocalRange::new(nvtx::Str::from(text)))
}

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        if let Some(timed) = self.timed.take() {
            let ((activity, label, start), end) = (*timed, Instant::now());
            with_recorders(|Recorders { summary, trace }| {
                trace.iter_mut().for_each(|trace| trace.add(activity, &label, start..end));
                summary
                    .iter_mut()
                    .for_each(|summary| summary.add_time(activity, &label, end - start));
            });
        }
    }
}

/// Notes a copy between the two sides of a dual view.
pub(crate) fn note_sync(label: &str, to: Place, bytes: usize) {
    with_summary(|summary| summary.add_sync(label, to, bytes));
}

/// Counts memory as in use for as long as it lives.
pub(crate) struct Held(Place, usize);

impl Held {
    pub fn new(place: Place, bytes: usize) -> Self {
        with_summary(|summary| summary.hold(place, bytes));
        Self(place, bytes)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        with_summary(|summary| summary.release(self.0, self.1));
    }
}
