//! What the planner needs to know of the past.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use litemap::LiteMap;
use zk_exporter::assess::{AnyKind, Canary, Member, Quorum, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::membership::{ConfigVersion, Membership, ServerId, majority};
use zk_exporter::probe::Zxid;

use super::cluster_size::ClusterSize;
use super::foreign::ForeignHistories;
use super::gone::Gone;
use super::hangs::Hangs;
use super::leader::{majority_serves, sole_leader};
use super::ledger_cache::LedgerCache;
use super::local::LocalHistory;
use super::members::MemberHistory;
use super::processes::processes;
use super::survivor::Survivor;
use super::timers::{Timers, carry};
use super::znode_counts::ZnodeCounts;
use crate::layers::journal::DETACH_STEP;
use crate::layers::model::{Check, Draft, MemberList, PodState, Wait, WaitReason};

/// How long after a detach everything else waits for its add.
const PROMOTION_WINDOW: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tracker {
    last_probe: Option<Instant>,
    timers: Timers,
    /// The config of the ensemble that a majority of the wanted members was seen to serve.
    claim: Option<Membership>,
    gone_since: LiteMap<Address, Instant>,
    config: Option<ConfigVersion>,
    config_changed_at: Option<Instant>,
    expects_change: bool,
    foreign: ForeignHistories,
    pub(super) gone: Gone,
    pub(super) survivor: Survivor,
    pub znode_counts: ZnodeCounts,
    pub ledger: LedgerCache,
    pub members: MemberHistory,
    pub hangs: Hangs,
    /// It must have observed each probe before the rest does.
    pub local: LocalHistory,
    /// The highest zxid of the last probe, and whether that probe showed a write to commit.
    writes: (Option<Zxid>, bool),
    /// That of the last leader that was seen.
    epoch: Option<u64>,
    pub cluster_size: Option<ClusterSize>,
    /// By the step that they hold back, or `None` for those that hold back all.
    backoffs: BTreeMap<Option<(&'static str, ServerId)>, Wait>,
}

impl Tracker {
    /// Timers restart if the previous probe was more than `max_gap` ago, since anything may have happened meanwhile.
    pub fn observe(&mut self, assessment: &Verdict, members: &MemberList, now: Instant, max_gap: Duration) {
        let gap = self.last_probe.replace(now).map(|last| now.saturating_duration_since(last));
        if !Check::Gap.passes(gap <= Some(max_gap)) {
            self.reset_timers();
        }
        let gone = members.entries().iter().filter(|entry| matches!(entry.pod, Some(PodState::Gone(_))));
        self.gone_since = carry(&self.gone_since, gone.map(|entry| entry.address.clone()), now);
        self.observe_members(assessment, members, now);
        let timers = self.timers.advance(assessment, now).unwrap_or_default();
        // After any break in leadership, it may be other data that is served.
        if timers.term != self.timers.term {
            self.ledger.invalidate();
        }
        self.timers = timers;
        self.znode_counts.observe(assessment);
        if !self.is_led_by_gone(assessment) {
            self.foreign.observe(assessment, members, self.claim.as_ref());
        }
        self.distrust_foreign_leader(assessment, members);
        self.foreign.servers = &self.foreign.servers - &self.timers.matched;
        if sole_leader(assessment).is_ok() && majority_serves(assessment, members) {
            self.claim.clone_from(&assessment.config);
        }

        let version = assessment.config.as_ref().map(|config| config.version);
        if version.is_some() && version != self.config {
            self.config_changed_at = self.config.map(|_| now);
            self.config = version;
            self.backoffs.clear();
            // Another copy may have taken a step, unless this is the one that we have just taken.
            if !std::mem::take(&mut self.expects_change) {
                self.ledger.invalidate();
            }
        }
    }

    fn observe_members(&mut self, assessment: &Verdict, members: &MemberList, now: Instant) {
        let processes = processes(members, self.local.as_last_seen());
        self.members.observe(assessment, members, &processes, now);
        self.hangs.observe(assessment, &processes, self.local.member(), now);
        let head = assessment.leading_member().and_then(|leader| leader.zxid);
        // Sessions that failed under the last leader say nothing of this one, and a stopped member may await the next.
        if head.is_some_and(|head| self.epoch.replace(head.epoch()) != Some(head.epoch())) {
            self.backoffs.remove(&None);
        }
        let has_moved = self.writes.0.zip(head).is_some_and(|(last, head)| last.epoch() == head.epoch() && last < head);
        let is_proven = has_moved || assessment.canary.as_ref().is_some_and(Canary::any_committed);
        self.writes = (head, assessment.quorum == Quorum::Held && is_proven);
    }

    /// Whether the last probe has shown that writes commit.
    pub fn writes_commit(&self) -> bool {
        self.writes.1
    }

    /// A leader always matches itself. One that has served another history is no measure of anyone's data until a
    /// majority of the wanted members agrees with it.
    fn distrust_foreign_leader(&mut self, assessment: &Verdict, members: &MemberList) {
        let wanted = members.wanted();
        let ids = wanted.clone().filter_map(|entry| assessment.member_at(&entry.address)?.id);
        let agreeing = ids.filter(|id| self.timers.matched.contains(id)).count();
        let leader = assessment.leading_member().and_then(|leader| leader.id);
        if leader.is_some_and(|id| self.is_foreign(id)) && agreeing < majority(wanted.count()) {
            self.timers.matched.clear();
        }
    }

    /// Anything may have happened since the last probe.
    pub fn reset_timers(&mut self) {
        self.timers = Timers::default();
        self.gone_since.clear();
        self.members.reset_timers();
        self.hangs.reset_timers();
        self.ledger.invalidate();
    }

    /// Drops all that can be seen anew. The history id and what is known of other data cannot be.
    pub fn restart(&mut self) {
        let Self { mut ledger, foreign, znode_counts, .. } = std::mem::take(self);
        ledger.forget();
        *self = Self { ledger, foreign, znode_counts, ..Self::default() };
    }

    /// Notes a step that took effect.
    pub fn applied(&mut self, step: &Draft, before: &Membership) {
        self.backoffs.remove(&Some((step.kind.name, step.id)));
        if step.action.instance().is_none() {
            self.claim = Some(step.action.result(before));
            self.expects_change = true;
        }
    }

    /// Holds `step`, or every step, back until `wait` is due, or the config changes. An election also ends
    /// a wait that holds back every step.
    pub fn back_off(&mut self, step: Option<&Draft>, wait: Wait) {
        self.backoffs.insert(step.map(|step| (step.kind.name, step.id)), wait);
    }

    /// What holds back `step` alone at `now`, or with `None` what holds back everything.
    pub fn backoff(&self, step: Option<&Draft>, now: Instant) -> Option<&Wait> {
        self.backoffs.get(&step.map(|step| (step.kind.name, step.id))).filter(|backoff| backoff.due > Some(now))
    }

    pub fn is_retrying(&self, reason: WaitReason) -> bool {
        self.backoffs.values().any(|backoff| backoff.reason == reason)
    }

    /// Makes the next session due at once, whatever has failed before.
    pub fn start_over(&mut self) {
        self.backoffs.clear();
        self.ledger.invalidate();
    }

    /// Whether ZooKeeper has refused some step on the present config.
    pub fn has_refused_steps(&self) -> bool {
        self.backoffs.keys().any(Option::is_some)
    }

    /// When a session that is held back may be tried.
    pub fn next_session(&self, now: Instant) -> Option<Instant> {
        let due = self.backoff(None, now).and_then(|backoff| backoff.due);
        due.into_iter().chain(self.ledger.recheck_at()).filter(|&at| at > now).min()
    }

    /// Until when everything else waits for a member that has just been detached, and is not back in the config yet.
    pub fn promoting_until(&self, now: Instant) -> Option<Instant> {
        let dated = self.ledger.get().filter(|dated| dated.detached().is_some())?;
        let detach = dated.last_change().filter(|entry| entry.step == DETACH_STEP)?;
        dated.aged(detach, PROMOTION_WINDOW).filter(|&until| now < until)
    }

    /// Whether the server has served another history, as far as the ledger and our own probes tell.
    pub fn is_foreign(&self, id: ServerId) -> bool {
        self.foreign.servers.contains(&id)
            || self.ledger.get().is_some_and(|record| record.ledger.foreign.contains(&id))
    }

    /// Whether it is foreign, and has not shown this history's data since, recorded or not.
    pub fn is_still_foreign(&self, id: ServerId) -> bool {
        self.is_foreign(id) && !self.timers.matched.contains(&id)
    }

    /// A server's data has been replaced once it is in sync, with as many znodes as the leader and no digest mismatch.
    pub fn all_foreign(&self, recorded: &BTreeSet<ServerId>) -> BTreeSet<ServerId> {
        &(recorded | &self.foreign.servers) - &self.timers.matched
    }

    pub fn has_unrecorded_foreign(&self) -> bool {
        let recorded = self.ledger.get().map(|record| record.ledger.foreign.clone()).unwrap_or_default();
        self.ledger.blocked().is_none() && self.all_foreign(&recorded) != recorded
    }

    /// Whether a recovery has called the member gone, and it has not served this history since.
    pub fn is_called_gone(&self, address: &Address) -> bool {
        self.ledger.get().is_some_and(|dated| self.gone.contains(&dated.ledger.gone, address))
    }

    /// Whether the verdict has taken such members for the ensemble.
    pub fn is_led_by_gone(&self, assessment: &Verdict) -> bool {
        assessment.leading_member().is_some_and(|it| self.is_called_gone(&it.address) && self.gone.is_behind(it))
    }

    /// Those in the ledger's `gone` that have served this history since.
    pub fn no_longer_gone(&self) -> &BTreeSet<String> {
        &self.gone.cleared
    }

    /// Whether a majority of the wanted members has served `config`, or the config that our steps made it from. The
    /// claim outlasts elections, so an ensemble that we have shrunk can still be repaired with most members down.
    pub fn has_claim_on(&self, config: &Membership) -> bool {
        self.claim.as_ref().is_some_and(|claim| claim.version <= config.version && claim.has_same_servers(config))
    }

    pub fn in_sync_since(&self, id: ServerId) -> Option<Instant> {
        self.timers.in_sync_since.get(&id).copied()
    }

    pub fn silent_since(&self, id: ServerId) -> Option<Instant> {
        self.timers.silent_since.get(&id).copied()
    }

    /// Since when a finding of this kind has named the member, under one leader.
    pub fn finding_since(&self, kind: impl Into<AnyKind>, member: &Address) -> Option<Instant> {
        self.timers.finding_since.get(&(kind.into().name, member.clone())).copied()
    }

    /// If the leader is turning some learner away again and again, since when that may have been this member.
    pub fn turned_away_since(&self, member: &Member) -> Option<Instant> {
        let since = *self.timers.turned_away_since.get(&member.id?)?;
        self.timers.closings?.may_concern(member).then_some(since)
    }

    /// Whether the config changed just as it was last probed, so that the members' replies may be of different ages.
    pub fn has_config_just_changed(&self) -> bool {
        self.config_changed_at.is_some() && self.config_changed_at == self.last_probe
    }

    pub fn gone_since(&self, address: &Address) -> Option<Instant> {
        self.gone_since.get(address).copied()
    }

    pub fn config_changed_at(&self) -> Option<Instant> {
        self.config_changed_at
    }
}
