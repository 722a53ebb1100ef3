//! All that a decision may depend on.

use std::collections::BTreeSet;
use std::time::Instant;

use zk_exporter::assess::{Member, Quorum, Verdict};
use zk_exporter::membership::ServerId;

use super::dated_ledger::DatedLedger;
use super::tracker::Tracker;
use super::znode_counts::Difference;
use crate::layers::journal::{HostStop, Ledger};
use crate::layers::model::{Consents, DesiredState, MemberList, Mode, OutageRestart, Policy};

/// The mode is not part of it, so `Observe` shows what `Repair` would do.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Situation<'a> {
    pub assessment: &'a Verdict,
    pub members: &'a MemberList,
    pub policy: &'a Policy,
    pub consents: &'a Consents,
    /// Must have observed `assessment`.
    pub tracker: &'a Tracker,
    /// Whether only the steps that need no alert may be taken.
    pub awaits_alert: bool,
    /// Whether no canary may be sent, so that a plan which needs one is made as if it had gone unanswered. No step is
    /// taken then.
    pub assumes_canary: bool,
    pub outage_restarts: &'a [OutageRestart],
    pub now: Instant,
}

impl<'a> Situation<'a> {
    pub fn new(assessment: &'a Verdict, desired: &'a DesiredState, tracker: &'a Tracker, now: Instant) -> Self {
        let DesiredState { members, policy, consents, outage_restarts, .. } = desired;
        let assumes_canary = (desired.mode == Mode::Observe || desired.hold.is_some()) && assessment.canary.is_none();
        Self {
            assessment,
            members,
            policy,
            consents,
            tracker,
            awaits_alert: false,
            assumes_canary,
            outage_restarts,
            now,
        }
    }

    /// As it was last read.
    pub fn ledger(&self) -> Option<&'a Ledger> {
        self.tracker.ledger.get().map(|dated| &dated.ledger)
    }

    /// Whether the member's vote, if it has one, can be relied on: it is of use, and nobody is about to stop it.
    pub fn trusts(&self, member: &Member) -> bool {
        let is_stopping = self.members.stateful_set().is_some_and(|set| set.permitted.contains(&member.address));
        self.is_of_use(member) && !is_stopping && !self.held_stops().any(|stop| stop.is_of(member))
    }

    /// The stops on hosts whose roll or script may still be at work.
    pub fn held_stops(&self) -> impl Iterator<Item = &'a HostStop> {
        let held =
            |dated: &'a DatedLedger| dated.ledger.stops.iter().filter(|it| it.is_held(dated.their_time(self.now)));
        self.tracker.ledger.get().into_iter().flat_map(held)
    }

    /// Whether the probe finds nothing against it, its data has not been seen to differ, and its pod is not
    /// terminating.
    pub fn is_of_use(&self, member: &Member) -> bool {
        let differs =
            |id| self.tracker.is_still_foreign(id) || self.tracker.znode_counts.of(id) == Some(Difference::Confirmed);
        let pod = self.members.pod(&member.address);
        self.assessment.trusts(member) && !member.id.is_some_and(differs) && !pod.is_some_and(|pod| pod.terminating)
    }

    pub fn has_quorum(&self) -> bool {
        self.assessment.quorum == Quorum::Held
    }

    pub fn trusted(&self) -> BTreeSet<ServerId> {
        self.assessment.members.iter().filter(|it| self.trusts(it)).filter_map(|it| it.id).collect()
    }

    /// What pravega's `CLUSTER_SIZE` says, if that is wrong.
    pub fn stale_cluster_size(&self) -> Option<u32> {
        self.tracker.cluster_size?.stale(self.members.stateful_set()?)
    }
}
