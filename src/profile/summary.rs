//! The tables that `SOKKO_PROFILE` prints at exit.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fmt::{self, Display},
    io::{self, Write},
    time::Duration,
};

use super::{Activity, Place};

#[derive(Default)]
pub struct Summary {
    times: BTreeMap<(Activity, String), (u64, Duration)>,
    /// The bytes copied to the host, and to the device.
    syncs: BTreeMap<String, [usize; 2]>,
    /// The bytes in use, and the most there were.
    memory: BTreeMap<Place, [usize; 2]>,
}

impl Summary {
    pub fn add_time(&mut self, activity: Activity, label: &str, taken: Duration) {
        let (calls, total) = self.times.entry((activity, label.to_owned())).or_default();
        (*calls, *total) = (*calls + 1, *total + taken);
    }

    pub fn add_sync(&mut self, label: &str, to: Place, bytes: usize) {
        self.syncs.entry(label.to_owned()).or_default()[usize::from(to == Place::Device)] += bytes;
    }

    pub fn hold(&mut self, place: Place, bytes: usize) {
        let [held, peak] = self.memory.entry(place).or_default();
        *held += bytes;
        *peak = (*held).max(*peak);
    }

    pub fn release(&mut self, place: Place, bytes: usize) {
        self.memory.entry(place).or_default()[0] -= bytes;
    }

    /// In one write, so that the summaries of MPI's ranks do not mix.
    pub fn print(self) {
        let _ = io::stderr().write_all(self.to_string().as_bytes());
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "sokko's profile of process {}", std::process::id())?;
        for (activity, title) in [(Activity::Kernel, "kernel"), (Activity::Region, "region")] {
            let mut rows =
                Vec::from_iter(self.times.iter().filter(|((own, _), _)| *own == activity));
            rows.sort_by_key(|(_, (_, total))| Reverse(*total));
            if !rows.is_empty() {
                writeln!(out, "\n{:>14}{:>12}{:>14}  {title}", "total, ms", "calls", "mean, us")?;
            }
            for ((_, label), (calls, total)) in rows {
                let micros = total.as_secs_f64() * 1e6;
                writeln!(
                    out,
                    "{:>14.3}{calls:>12}{:>14.2}  {label:?}",
                    micros / 1e3,
                    micros / *calls as f64
                )?;
            }
        }
        if !self.syncs.is_empty() {
            writeln!(out, "\n{:>20}{:>20}  dual view", "bytes to host", "bytes to device")?;
        }
        for (label, [to_host, to_device]) in &self.syncs {
            writeln!(out, "{to_host:>20}{to_device:>20}  {label:?}")?;
        }

        let built =
            self.times.iter().filter(|((activity, _), _)| *activity == Activity::Compilation);
        let (kernels, taken) =
            built.fold((0, Duration::ZERO), |sum, (_, own)| (sum.0 + own.0, sum.1 + own.1));
        writeln!(
            out,
            "\ncompiling and loading: {kernels} kernels in {:.3} ms",
            taken.as_secs_f64() * 1e3
        )?;
        let [host, pinned, device] = [Place::Host, Place::Pinned, Place::Device]
            .map(|place| self.memory.get(&place).map_or(0, |[_, peak]| *peak));
        writeln!(out, "peak bytes: {host} on the host, {pinned} pinned, {device} on devices")
    }
}
