//! Whether a scrape waits for a probe that is under way, or starts one.

use std::time::{Duration, Instant};

/// Bounds the load on ZooKeeper, whatever timeouts scrapers send.
pub(super) const MAX_PROBES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub start: Instant,
    pub timeout: Duration,
}

impl Window {
    fn end(self) -> Instant {
        self.start + self.timeout
    }
}

/// The position of the probe to wait for, if any.
///
/// A probe will do if it ends in time, and gives members as long as this scrape would. Otherwise one scraper with a
/// short timeout would make slow members look down to all the others.
pub(super) fn probe_to_join(running: &[Window], wanted: Window) -> Option<usize> {
    let suitable = running.iter().position(|probe| probe.timeout >= wanted.timeout && probe.end() <= wanted.end());
    let nearest = || running.iter().enumerate().min_by_key(|(_, probe)| probe.timeout.abs_diff(wanted.timeout));
    if running.len() < MAX_PROBES { suitable } else { suitable.or_else(|| nearest().map(|(position, _)| position)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each window is its start and its timeout, in seconds.
    fn join(running: &[(u64, u64)], wanted: (u64, u64)) -> Option<usize> {
        let zero = Instant::now();
        let window = |(start, timeout)| Window {
            start: zero + Duration::from_secs(start),
            timeout: Duration::from_secs(timeout),
        };
        probe_to_join(&running.iter().copied().map(window).collect::<Vec<_>>(), window(wanted))
    }

    #[test]
    fn scrapes_with_the_same_timeout_share_a_probe() {
        assert_eq!(join(&[], (0, 2)), None);
        assert_eq!(join(&[(0, 2)], (1, 2)), Some(0));
    }

    #[test]
    fn a_hasty_scrape_joins_only_a_probe_that_ends_in_time() {
        assert_eq!(join(&[(0, 9)], (1, 2)), None);
        assert_eq!(join(&[(0, 9)], (8, 2)), Some(0));
    }

    #[test]
    fn a_patient_scrape_does_not_take_the_verdict_of_a_hasty_one() {
        assert_eq!(join(&[(0, 1)], (0, 9)), None);
    }

    #[test]
    fn at_the_limit_a_scrape_joins_the_probe_with_the_nearest_timeout() {
        assert_eq!(join(&[(0, 1), (0, 2), (0, 8), (0, 3)], (0, 9)), Some(2));
    }
}
