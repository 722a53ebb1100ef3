//! Waiting for a condition, with a bound.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Far above what anything takes on an idle machine, because the cluster may share two cores with a dozen JVMs.
const PATIENCE: Duration = Duration::from_secs(240);
const POLL: Duration = Duration::from_millis(500);

/// Polls until `check` holds. Panics after four minutes, naming `what`.
#[track_caller]
pub fn eventually(what: &str, mut check: impl FnMut() -> bool) {
    eventually_ok(what, || check().then_some(()).ok_or_else(String::new));
}

/// Polls until `check` succeeds. Panics after four minutes, naming `what` and showing the last error.
#[track_caller]
pub fn eventually_ok<T>(what: &str, mut check: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match check() {
            Ok(value) => {
                println!("waited {:.0?} for {what}", start.elapsed());
                return value;
            }
            Err(last) => assert!(start.elapsed() < PATIENCE, "timed out waiting for {what}\n{last}"),
        }
        sleep(POLL);
    }
}
