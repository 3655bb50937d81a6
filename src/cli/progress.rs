//! A progress bar, for long runs on a terminal.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);

/// Runs `work`, which calls its argument once for each of `files`.
pub fn track<T>(files: usize, work: impl FnOnce(&(dyn Fn() + Sync)) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&|| {});
    }
    let done = &AtomicU64::new(0);
    thread::scope(|scope| {
        // Dropping the sender, also in a panic, ends the drawing.
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let still_works_after = |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if still_works_after(DELAY) {
                let style = ProgressStyle::with_template("Checking {bar:40} {pos}/{len} files");
                let bar = ProgressBar::new(files as u64).with_style(style.expect("the template is valid"));
                while still_works_after(REDRAW) {
                    bar.set_position(done.load(Ordering::Relaxed));
                }
                bar.finish_and_clear();
            }
        });
        work(&|| {
            done.fetch_add(1, Ordering::Relaxed);
        })
    })
}
