//! Tells a failure that passes from a view that is stale. A drain asks every 5 s, so one bad moment must not admit it.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub const STALE_AFTER: Duration = Duration::from_secs(15);
/// Failures that are further apart say nothing about the time between them.
const LONGEST_GAP: Duration = Duration::from_secs(120);

/// The first and the last of the failures since the last success.
#[derive(Default)]
pub struct Staleness(Mutex<Option<(Instant, Instant)>>);

impl Staleness {
    /// Returns whether the failures have lasted.
    pub fn note_failure(&self, now: Instant) -> bool {
        let mut failures = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = failures.filter(|(_, last)| now - *last <= LONGEST_GAP).map_or(now, |(first, _)| first);
        *failures = Some((first, now));
        now - first >= STALE_AFTER
    }

    pub fn note_success(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_that_follow_each_other_for_long_enough_count() {
        let (staleness, start) = (Staleness::default(), Instant::now());
        let fail = |second| staleness.note_failure(start + Duration::from_secs(second));
        assert_eq!([0, 14, 15, 500, 515].map(fail), [false, false, true, false, true]);
        staleness.note_success();
        assert!(!fail(520));
    }
}
