//! What the planner needs to know of the past.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use zk_exporter::assess::Assessment;
use zk_exporter::membership::ServerId;

use super::ledger::{Charter, Entry, Ledger};
use super::orders::{Deployment, Roster};
use super::step::Step;
use super::wait::Wait;
use crate::layers::planner;
use crate::layers::track::{ClusterSize, DatedLedger, LedgerCache, Tracker};

#[derive(Clone, Copy, Debug)]
pub struct SizeReading(ClusterSize);

impl SizeReading {
    pub fn new(znode: Option<&[u8]>, deployment: &Deployment, at: Instant) -> Self {
        Self(ClusterSize::new(znode, &deployment.state(), at))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    tracker: Tracker,
    pub custody: Custody,
    pub size: Option<SizeReading>,
}

impl Memory {
    pub(super) fn tracker(&self) -> Tracker {
        let mut tracker = self.tracker.clone();
        (tracker.ledger, tracker.cluster_size) = (self.custody.cache.clone(), self.size.map(|size| size.0));
        tracker
    }

    fn change(&mut self, change: impl FnOnce(&mut Tracker)) {
        self.tracker = self.tracker();
        change(&mut self.tracker);
        self.custody.cache = std::mem::take(&mut self.tracker.ledger);
    }

    pub fn observe(&mut self, assessment: &Assessment, roster: &Roster, now: Instant, max_gap: Duration) {
        self.change(|tracker| tracker.observe(&assessment.clone().into(), &roster.members, now, max_gap));
    }

    pub fn lose_sight(&mut self) {
        self.change(Tracker::reset_timers);
    }

    pub fn applied(&mut self, step: &Step) {
        let planner::Step { draft, before } = step.clone().into();
        self.tracker.applied(&draft, &before);
    }

    pub fn set_back(&mut self, step: Option<&Step>, wait: Wait) {
        self.tracker.back_off(step.cloned().map(planner::Step::from).as_deref(), wait.into());
    }

    pub fn start_over(&mut self) {
        self.change(Tracker::start_over);
    }

    pub fn has_refused_steps(&self) -> bool {
        self.tracker.has_refused_steps()
    }

    pub fn next_visit(&self, now: Instant) -> Option<Instant> {
        self.tracker().next_session(now)
    }

    pub fn is_readmitting(&self, now: Instant) -> bool {
        self.tracker().promoting_until(now).is_some()
    }

    pub fn reconcile_strays(&self, recorded: &mut BTreeSet<ServerId>) {
        *recorded = self.tracker.all_foreign(recorded);
    }
}

/// What is known of the ledger. It keeps converted copies of what its methods lend.
#[derive(Clone, Debug, Default)]
pub struct Custody {
    cache: LedgerCache,
    record: Option<Record>,
    barred: Option<Wait>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub ledger: Ledger,
    dated: DatedLedger,
}

impl Record {
    pub fn aged(&self, entry: &Entry, span: Duration) -> Option<Instant> {
        self.dated.aged(&entry.clone().into(), span)
    }
}

impl Custody {
    fn change(&mut self, change: impl FnOnce(&mut LedgerCache)) {
        change(&mut self.cache);
        self.record =
            self.cache.get().map(|dated| Record { ledger: dated.ledger.clone().into(), dated: dated.clone() });
        self.barred = self.cache.blocked().cloned().map(Into::into);
    }

    pub fn heed(&mut self, charter: &Charter) {
        self.change(|cache| cache.follow_owner(&charter.clone().into()));
    }

    pub fn learn(&mut self, ledger: Ledger, times: (Timestamp, Instant)) {
        self.change(|cache| cache.learn(ledger.into(), times));
    }

    pub fn bar(&mut self, wait: Wait, now: Instant) {
        self.change(|cache| cache.block(wait.into(), now));
    }

    pub fn record(&self) -> Option<&Record> {
        self.record.as_ref()
    }

    pub fn barred(&self) -> Option<&Wait> {
        self.barred.as_ref()
    }

    pub fn needs_visit(&self, now: Instant) -> bool {
        self.cache.needs_read(now)
    }

    pub fn expect_new_history(&mut self) {
        self.change(LedgerCache::expect_new_history);
    }

    pub fn trust(&mut self) {
        self.change(LedgerCache::confirm);
    }

    pub fn doubt(&mut self) {
        self.change(LedgerCache::invalidate);
    }

    pub fn forget(&mut self) {
        self.change(LedgerCache::forget);
    }

    pub fn unbar(&mut self) {
        self.change(LedgerCache::unblock);
    }

    pub fn expected_history(&self) -> Option<&str> {
        self.cache.expected_history()
    }

    pub fn is_newcomer(&self) -> bool {
        self.cache.is_newcomer()
    }

    pub fn is_confirmed(&self) -> bool {
        self.cache.is_confirmed()
    }

    pub fn recheck_at(&self) -> Option<Instant> {
        self.cache.recheck_at()
    }
}
