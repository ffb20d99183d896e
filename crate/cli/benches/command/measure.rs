//! Timing a whole process.

use std::{
    fmt,
    process::{Command, Stdio},
    time::Instant,
};

use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Cost {
    /// That of the quickest of several runs. It is `None` if the command fails.
    pub fn of(words: &[&str]) -> Option<Self> {
        let once = || {
            let start = Instant::now();
            let mut command = Command::new(words[0]);
            let mut child = command
                .args(&words[1..])
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok()?;
            let usage = child.wait4().ok().filter(|usage| usage.status.success())?;
            Some(Self {
                seconds: start.elapsed().as_secs_f64(),
                megabytes: usage.rusage.maxrss as f64 / 1e6,
            })
        };
        let first = once()?;
        let repeats = if first.seconds < 0.1 { 20 } else { 2 };
        (0..repeats).try_fold(first, |best, _| {
            Some(std::cmp::min_by(best, once()?, |left, right| {
                left.seconds.total_cmp(&right.seconds)
            }))
        })
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:8.1} ms {:6.1} MB", self.seconds * 1e3, self.megabytes)
    }
}

/// The seconds that the quickest of several calls takes.
pub fn seconds<T>(mut job: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        let _kept = std::hint::black_box(job());
        start.elapsed().as_secs_f64()
    };
    (0..7).map(once).fold(f64::INFINITY, f64::min)
}
