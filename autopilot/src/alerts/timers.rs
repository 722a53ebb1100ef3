//! One reader's timing of a log. Nothing here reads a clock or a socket.
//!
//! The webhook has no time of sending, so a delayed duplicate starts the TTL again as a repeat does. While Prometheus
//! replicas disagree on an alert, the permission comes and goes with Alertmanager's posts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::alert_log::{AlertEntry, AlertLog};
use super::webhook::{Notice, Status};

/// It outlasts one lost repeat at the intervals in deploy/prometheus/alertmanager.yaml.
pub const DEFAULT_TTL: Duration = Duration::from_secs(300);

/// How long a resolution outranks a firing with the same or an earlier start: long enough for posts that crossed, and
/// under the shipped `group_interval`, so that Alertmanager's next post counts. That post is no echo. An alert returns
/// with its old start when only one Prometheus replica has resolved it, or when Alertmanager had lost touch with them.
pub const MEMORY: Duration = Duration::from_secs(20);

/// The least time for which a firing stays in the log, whose other readers may have a longer TTL.
const RETENTION: Duration = Duration::from_mins(15);

#[derive(Clone, Debug)]
pub struct AlertTimers {
    ttl: Duration,
    entries: BTreeMap<String, Timed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Timed {
    entry: AlertEntry,
    /// The earliest that it can have been written. Unknown if it was there before we looked.
    earliest: Option<Instant>,
    first_seen: Instant,
}

impl AlertTimers {
    pub fn new(ttl: Duration) -> Self {
        Self { ttl, entries: BTreeMap::new() }
    }

    /// Takes in the log as it is `now`, and says whether it has changed.
    ///
    /// What is new in it is dated `since`, the last instant at which it is known not to have been there. So an entry
    /// that is seen late, after an outage or a pause, gets no more time for that, and one of unknown age gets none.
    pub fn observe(&mut self, log: &AlertLog, since: Option<Instant>, now: Instant) -> bool {
        let timed = |(fingerprint, &entry): (&String, &AlertEntry)| {
            let known = self.entries.get(fingerprint).filter(|known| known.entry == entry).copied();
            (fingerprint.clone(), known.unwrap_or(Timed { entry, earliest: since, first_seen: now }))
        };
        let entries = log.alerts.iter().map(timed).collect();
        std::mem::replace(&mut self.entries, entries) != self.entries
    }

    pub fn is_firing(&self, now: Instant) -> bool {
        let is_fresh = |earliest| now.saturating_duration_since(earliest) < self.ttl;
        self.entries.values().any(|it| it.entry.status == Status::Firing && it.earliest.is_some_and(is_fresh))
    }

    /// `log` with the notices entered, and without the entries that have outlived their use.
    pub fn revise(&self, log: &AlertLog, notices: &[Notice], now: Instant) -> AlertLog {
        let lifetime = |status| match status {
            Status::Firing => RETENTION.max(self.ttl),
            Status::Resolved => MEMORY,
        };
        let is_spent = |it: &Timed| now.saturating_duration_since(it.first_seen) >= lifetime(it.entry.status);
        let mut log = log.clone();
        log.alerts.retain(|name, entry| !self.entries.get(name).is_some_and(|it| it.entry == *entry && is_spent(it)));
        notices.iter().for_each(|notice| log.enter(notice));
        log
    }
}
