//! What we know of the ledger, and when that knowledge needs renewing.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::dated_ledger::DatedLedger;
use crate::layers::journal::{
    Adopt, HISTORY_CHANGED, LEDGER_UNREADABLE, Ledger, OTHER_LIST, OTHER_OWNER, Owner, StepOutcome,
};
use crate::layers::model::Wait;

/// How often an autopilot checks whether it is still blocked, or a roll still has a member. Each check is a session.
const RECHECK: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Default)]
pub struct LedgerCache {
    dated: Option<DatedLedger>,
    /// Whether nothing has happened since `dated` was read that may have changed the ledger.
    current: bool,
    /// Why the ensemble is not ours, and when to look again.
    blocked: Option<(Wait, Instant)>,
    /// When it was last read, unless that is too long ago.
    read_at: Option<Instant>,
    history: Option<String>,
    /// The history id and the permission that the platform last showed.
    followed: (Option<String>, Option<Adopt>),
    judged: bool,
}

impl LedgerCache {
    /// A history id that appears in the status is newer than ours, and a new permission is worth a session.
    pub fn follow_owner(&mut self, owner: &Owner) {
        let (history, adopt) = std::mem::replace(&mut self.followed, (owner.history.clone(), owner.adopt.clone()));
        if owner.history.is_some() && owner.history != history {
            self.history.clone_from(&owner.history);
        }
        if owner.adopt != adopt {
            (self.blocked, self.current) = (None, false);
        }
    }

    pub fn expected_history(&self) -> Option<&str> {
        self.history.as_deref()
    }

    pub fn expect_new_history(&mut self) {
        (self.history, self.blocked, self.current) = (None, None, false);
    }

    /// Whether this process has yet to hold the ensemble, or to be refused it.
    pub fn is_newcomer(&self) -> bool {
        !self.judged
    }

    /// Takes in a ledger that is ours, as read at these times of ZooKeeper's and of ours.
    pub fn learn(&mut self, ledger: Ledger, (their_now, now): (Timestamp, Instant)) {
        // Even if the write that follows is lost.
        self.history.get_or_insert_with(|| ledger.history.clone());
        self.dated = Some(DatedLedger::new(ledger, self.dated.as_ref(), their_now, now));
        (self.blocked, self.read_at) = (None, Some(now));
    }

    /// Says that what was learnt is what is stored.
    pub fn confirm(&mut self) {
        self.history = self.dated.as_ref().map(|dated| dated.ledger.history.clone());
        (self.current, self.judged) = (true, true);
    }

    /// Makes a reading due once the last is `max_age` old. Until then the last still counts.
    pub fn expire(&mut self, now: Instant, max_age: Duration) {
        self.read_at.take_if(|at| now.saturating_duration_since(*at) >= max_age);
    }

    pub fn invalidate(&mut self) {
        self.current = false;
    }

    /// Drops all but the history id.
    pub fn forget(&mut self) {
        (self.dated, self.blocked, self.current) = (None, None, false);
    }

    pub fn block(&mut self, wait: Wait, now: Instant) {
        // A lock that is stuck says nothing of whose the ensemble is.
        self.judged |= [OTHER_OWNER, OTHER_LIST, HISTORY_CHANGED, LEDGER_UNREADABLE].contains(&wait.reason);
        (self.dated, self.blocked) = (None, Some((wait, now + RECHECK)));
    }

    /// What blocked us has gone, although something else may yet keep the ensemble from being ours.
    pub fn unblock(&mut self) {
        self.blocked = None;
    }

    pub fn get(&self) -> Option<&DatedLedger> {
        self.dated.as_ref()
    }

    /// Whether the ledger has been read with the history id that we expect, and nothing has happened since.
    pub fn is_confirmed(&self) -> bool {
        self.current && self.dated.is_some()
    }

    pub fn blocked(&self) -> Option<&Wait> {
        self.blocked.as_ref().map(|(wait, _)| wait)
    }

    pub fn recheck_at(&self) -> Option<Instant> {
        self.blocked.as_ref().map(|(_, at)| *at)
    }

    pub fn needs_read(&self, now: Instant) -> bool {
        let pending = |DatedLedger { ledger, .. }: &DatedLedger| {
            ledger.steps.iter().any(|entry| entry.outcome == StepOutcome::Pending)
                || (!ledger.stops.is_empty() && self.read_at.is_some_and(|at| now >= at + RECHECK))
        };
        self.recheck_at()
            .map_or(!self.current || self.read_at.is_none() || self.dated.as_ref().is_none_or(pending), |at| now >= at)
    }
}
