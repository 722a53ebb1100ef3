//! Waiting for a condition, with a bound.

use std::panic::Location;
use std::time::Duration;

use tokio::time::{sleep, timeout};

/// Far above what anything takes on an idle machine, because tests share a few cores with many JVMs.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(100);

/// Polls until `check` gives a value. Panics after a minute, naming `what`.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> impl Future<Output = T> {
    eventually_ok(what, async move || check().await.ok_or_else(String::new))
}

/// Polls until `check` succeeds. Panics after a minute, naming `what` and showing the last error.
#[track_caller]
pub fn eventually_ok<T>(what: &str, check: impl AsyncFnMut() -> Result<T, String>) -> impl Future<Output = T> {
    eventually_within(1, what, check)
}

/// Like [`eventually_ok`], for what takes several steps that may each be slow.
#[track_caller]
pub fn eventually_within<T>(
    minutes: u32,
    what: &str,
    mut check: impl AsyncFnMut() -> Result<T, String>,
) -> impl Future<Output = T> {
    let (caller, patience) = (Location::caller(), PATIENCE * minutes);
    async move {
        let mut last = "the check never returned".to_owned();
        let polling = async {
            loop {
                match check().await {
                    Ok(value) => return value,
                    Err(error) => last = error,
                }
                sleep(POLL).await;
            }
        };
        let outcome = timeout(patience, polling).await;
        outcome.unwrap_or_else(|_| panic!("timed out after {patience:?} waiting for {what} ({caller})\n{last}"))
    }
}
