//! What the ledger said when it was last read, with its times carried over to our own clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::membership::{Server, ServerId};

use crate::layers::journal::{DETACH_STEP, Entry, Ledger, MAX_CHANGES, STOP_STEP};

/// A member that has been changed more than [`MAX_CHANGES`] times within this is left alone.
const FIGHT_WINDOW: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct DatedLedger {
    pub ledger: Ledger,
    /// For each step, when we first read of it and how old it was then. A clock that jumps later changes nothing.
    ages: BTreeMap<u64, (Instant, Duration)>,
    /// ZooKeeper's time, and ours, when it was read.
    read: (Timestamp, Instant),
}

impl DatedLedger {
    /// `their_now` is ZooKeeper's time at `now`.
    pub(super) fn new(ledger: Ledger, previous: Option<&Self>, their_now: Timestamp, now: Instant) -> Self {
        let previous = previous.filter(|previous| previous.ledger.history == ledger.history);
        let age = |entry: &Entry| {
            let known = previous.and_then(|previous| previous.ages.get(&entry.number).copied());
            (entry.number, known.unwrap_or((now, their_now.duration_since(entry.time).try_into().unwrap_or_default())))
        };
        Self { ages: ledger.steps.iter().map(age).collect(), ledger, read: (their_now, now) }
    }

    /// ZooKeeper's time at `now`.
    pub fn their_time(&self, now: Instant) -> Timestamp {
        let (theirs, then) = self.read;
        theirs.checked_add(now.saturating_duration_since(then)).unwrap_or(theirs)
    }

    /// When `entry` will be `span` old, unless it already was when we read of it.
    pub fn aged(&self, entry: &Entry, span: Duration) -> Option<Instant> {
        self.ages.get(&entry.number).and_then(|(seen, age)| Some(*seen + span.checked_sub(*age)?))
    }

    pub fn last_change(&self) -> Option<&Entry> {
        self.ledger.steps.iter().rfind(|entry| entry.changed().next().is_some())
    }

    /// The line of a member that was detached, and that is to be added again.
    pub fn detached(&self) -> Option<Server> {
        Server::parse(self.ledger.detached.as_ref()?)
    }

    /// The lines that we took out of the config, of servers that we have not changed since. The latest is first.
    pub fn removed(&self) -> impl Iterator<Item = Server> {
        let changes = self.ledger.steps.iter().rev().filter_map(|entry| Some((entry.changed().next()?, entry)));
        let last = changes.unique_by(|(id, _)| *id).filter(|(_, entry)| entry.step != DETACH_STEP);
        last.filter_map(|(_, entry)| Server::parse(entry.removed.as_ref()?))
    }

    /// Until when the server is left alone for having been changed or stopped too often.
    pub fn fought_over_until(&self, id: ServerId) -> Option<Instant> {
        let until = |counts: &dyn Fn(&&Entry) -> bool| {
            self.aged(self.ledger.steps.iter().rev().filter(counts).nth(MAX_CHANGES)?, FIGHT_WINDOW)
        };
        let stops = until(&|entry| entry.step == STOP_STEP && entry.may_have_effect() && entry.ids.contains(&id));
        until(&|entry| entry.changed().any(|changed| changed == id)).max(stops)
    }
}
