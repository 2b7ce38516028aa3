//! The file that `SOKKO_TRACE` names, in the JSON of Chrome's trace events.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, BufWriter, Write},
    ops::Range,
    path::PathBuf,
    process,
    sync::atomic::{AtomicU32, Ordering},
    time::Instant,
};

use super::Activity;

pub struct Trace {
    path: PathBuf,
    /// The first failure takes the file's place.
    file: io::Result<BufWriter<File>>,
    began: Instant,
    has_events: bool,
}

impl Trace {
    pub fn create(setting: &OsStr) -> Option<Self> {
        let own = |path: &str| path.replace("%p", &process::id().to_string()).into();
        let path: PathBuf = setting.to_str().map_or_else(|| setting.into(), own);
        let file = File::create(&path).map(BufWriter::new);
        let mut trace = Self { path, file, began: Instant::now(), has_events: false };
        trace.write(|file| file.write_all(b"["));
        if trace.file.is_ok() {
            return Some(trace);
        }
        trace.finish();
        None
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Ok(Err(error)) = self.file.as_mut().map(write) {
            self.file = Err(error);
        }
    }

    pub fn add(&mut self, activity: Activity, label: &str, time: Range<Instant>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed));

        let micros = |from: Instant, to: Instant| (to - from).as_nanos() as f64 / 1e3;
        let category = match activity {
            Activity::Kernel => "kernel",
            Activity::Region => "region",
            Activity::Compilation => "compile",
        };
        // Depending on serde_json would spoil type inference in users' crates, through its `PartialEq`.
        let escaped = |letter: char| match letter {
            '"' | '\\' | ..' ' => format!("\\u{:04x}", u32::from(letter)),
            _ => letter.into(),
        };
        let event = format!(
            r#"{{"name":"{}","cat":"{category}","ph":"X","pid":{},"tid":{},"ts":{},"dur":{}}}"#,
            String::from_iter(label.chars().map(escaped)),
            process::id(),
            THREAD.with(|thread| *thread),
            micros(self.began, time.start),
            micros(time.start, time.end),
        );
        let separator = if std::mem::replace(&mut self.has_events, true) { "," } else { "" };
        self.write(|file| write!(file, "{separator}\n{event}"));
    }

    pub fn finish(mut self) {
        self.write(|file| file.write_all(b"\n]\n").and_then(|()| file.flush()));
        if let Err(error) = self.file {
            let _ = writeln!(
                io::stderr(),
                "sokko: cannot write the trace {}: {error}",
                self.path.display()
            );
        }
    }
}
