//! Shows that long work is going on.

use std::{
    io::{self, IsTerminal},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

/// Counts the seconds on a terminal, from the first on. The work must not write there itself.
pub fn during<T>(activity: &str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        // Dropping the sender, when the work is done, ends the count.
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let (mut seconds, mut line) = (0, String::new());
            while done.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                seconds += 1;
                line = format!("{activity}: {seconds} s");
                anstream::eprint!("\r{line}");
            }
            if !line.is_empty() {
                anstream::eprint!("\r{:1$}\r", "", line.len());
            }
        });
        work()
    })
}
