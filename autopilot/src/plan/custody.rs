//! What we know of the ledger, and when that knowledge needs renewing.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Wait;
use super::record::Record;
use crate::ledger::{Adopt, Charter, Ledger, Verdict};

/// How often one that is barred looks whether it still is. Each look is a session.
const RECHECK: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Default)]
pub struct Custody {
    record: Option<Record>,
    /// Whether nothing has happened since `record` was read that may have changed the ledger.
    current: bool,
    /// Why the ensemble is not ours, and when to look again.
    barred: Option<(Wait, Instant)>,
    history: Option<String>,
    /// The history id and the permission that the host last showed.
    heeded: (Option<String>, Option<Adopt>),
    judged: bool,
}

impl Custody {
    /// A history id that appears in the status is newer than ours, and a new permission is worth a visit.
    pub fn heed(&mut self, charter: &Charter) {
        let (history, adopt) = std::mem::replace(&mut self.heeded, (charter.history.clone(), charter.adopt.clone()));
        if charter.history.is_some() && charter.history != history {
            self.history.clone_from(&charter.history);
        }
        if charter.adopt != adopt {
            (self.barred, self.current) = (None, false);
        }
    }

    pub fn expected_history(&self) -> Option<&str> {
        self.history.as_deref()
    }

    pub fn expect_new_history(&mut self) {
        (self.history, self.barred, self.current) = (None, None, false);
    }

    /// Whether this process has yet to hold the ensemble, or to be refused it.
    pub fn is_newcomer(&self) -> bool {
        !self.judged
    }

    /// Takes in a ledger that is ours, as read at these times of ZooKeeper's and of ours.
    pub fn learn(&mut self, ledger: Ledger, (their_now, now): (Timestamp, Instant)) {
        // Even if the write that follows is lost.
        self.history.get_or_insert_with(|| ledger.history.clone());
        self.record = Some(Record::new(ledger, self.record.as_ref(), their_now, now));
        self.barred = None;
    }

    /// Says that what was learnt is what is stored.
    pub fn trust(&mut self) {
        self.history = self.record.as_ref().map(|record| record.ledger.history.clone());
        (self.current, self.judged) = (true, true);
    }

    pub fn doubt(&mut self) {
        self.current = false;
    }

    /// Drops all but the history id.
    pub fn forget(&mut self) {
        (self.record, self.barred, self.current) = (None, None, false);
    }

    pub fn bar(&mut self, wait: Wait, now: Instant) {
        (self.record, self.barred, self.judged) = (None, Some((wait, now + RECHECK)), true);
    }

    /// What barred us has gone, although something else may yet keep the ensemble from being ours.
    pub fn unbar(&mut self) {
        self.barred = None;
    }

    pub fn record(&self) -> Option<&Record> {
        self.record.as_ref()
    }

    /// Whether the ledger has been read with the history id that we expect, and nothing has happened since.
    pub fn is_confirmed(&self) -> bool {
        self.current && self.record.is_some()
    }

    pub fn barred(&self) -> Option<&Wait> {
        self.barred.as_ref().map(|(wait, _)| wait)
    }

    pub fn recheck_at(&self) -> Option<Instant> {
        self.barred.as_ref().map(|(_, at)| *at)
    }

    pub fn needs_visit(&self, now: Instant) -> bool {
        let pending = |record: &Record| record.ledger.steps.iter().any(|entry| entry.outcome == Verdict::Pending);
        self.recheck_at().map_or(!self.current || self.record.as_ref().is_none_or(pending), |at| now >= at)
    }
}
