//! What the planner needs to know of the past. It is a function of the assessments and times that it is given.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use zk_exporter::assess::{Assessment, Member, Standing, TOLERATED_LAG};
use zk_exporter::discover::Address;
use zk_exporter::membership::{ConfigVersion, Membership, Seat, Server, ServerId, majority};
use zk_exporter::probe::Zxid;

use super::claim::majority_serves;
use super::custody::Custody;
use super::likeness::Differences;
use super::pods::{Chart, SizeReading};
use super::record::Record;
use super::strays::{Reign, Strays, reign_of};
use super::{Step, StepKind, Wait, gates};
use crate::orders::{PodState, Roster};
use crate::switch::Guard;

/// How long after a detach everything else waits for its add.
const READMISSION_WINDOW: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Memory {
    last_look: Option<Instant>,
    timers: Timers,
    /// The config of the ensemble that a majority of the wanted members was seen to serve.
    claim: Option<Membership>,
    gone_since: BTreeMap<Address, Instant>,
    config: Option<ConfigVersion>,
    config_changed_at: Option<Instant>,
    expects_change: bool,
    strays: Strays,
    pub(super) differences: Differences,
    pub custody: Custody,
    pub(super) chart: Chart,
    pub size: Option<SizeReading>,
    /// By the step that they hold back, or `None` for those that hold back all.
    setbacks: BTreeMap<Option<(StepKind, ServerId)>, Wait>,
}

/// What holds only as long as one leader with one history is seen without a break.
#[derive(Clone, Debug, Default)]
struct Timers {
    /// Two histories can be in the same epoch, but not under the same leader.
    reign: Reign,
    leader_zxid: Option<Zxid>,
    in_sync_since: BTreeMap<ServerId, Instant>,
    silent_since: BTreeMap<ServerId, Instant>,
    /// Those that have had as many znodes as the leader at some look since they came into sync with it.
    matched: BTreeSet<ServerId>,
}

impl Memory {
    /// Timers restart if the previous look was more than `max_gap` ago, since anything may have happened meanwhile.
    pub fn observe(&mut self, assessment: &Assessment, roster: &Roster, now: Instant, max_gap: Duration) {
        if self.last_look.replace(now).is_some_and(|last| now.saturating_duration_since(last) > max_gap)
            && Guard::Gap.is_on()
        {
            self.lose_sight();
        }
        let gone = roster.entries().iter().filter(|entry| matches!(entry.pod, Some(PodState::Gone(_))));
        self.gone_since = carry(&self.gone_since, gone.map(|entry| entry.address.clone()), now);
        self.chart.observe(assessment, roster, now);
        let timers = self.timers.advance(assessment, now).unwrap_or_default();
        // After any break in leadership, it may be other data that is served.
        if timers.reign != self.timers.reign {
            self.custody.doubt();
        }
        self.timers = timers;
        self.differences.observe(assessment);
        self.strays.observe(assessment, roster, self.claim.as_ref());
        self.distrust_foreign_leader(assessment, roster);
        self.strays.foreign = &self.strays.foreign - &self.timers.matched;
        if gates::sole_leader(assessment).is_ok() && majority_serves(assessment, roster) {
            self.claim.clone_from(&assessment.config);
        }

        let version = assessment.config.as_ref().map(|config| config.version);
        if version.is_some() && version != self.config {
            self.config_changed_at = self.config.map(|_| now);
            self.config = version;
            self.setbacks.clear();
            // Another copy may have taken a step, unless this is the one that we have just taken.
            if !std::mem::take(&mut self.expects_change) {
                self.custody.doubt();
            }
        }
    }

    /// A leader always matches itself. One that has served another history is no measure of anyone's data until a
    /// majority of the wanted members agrees with it.
    fn distrust_foreign_leader(&mut self, assessment: &Assessment, roster: &Roster) {
        let wanted = roster.wanted();
        let ids = wanted.clone().filter_map(|entry| assessment.member_at(&entry.address)?.id);
        let agreeing = ids.filter(|id| self.timers.matched.contains(id)).count();
        let leader = assessment.leading_member().and_then(|leader| leader.id);
        if leader.is_some_and(|id| self.is_foreign(id)) && agreeing < majority(wanted.count()) {
            self.timers.matched.clear();
        }
    }

    /// Anything may have happened since the last look.
    pub fn lose_sight(&mut self) {
        self.timers = Timers::default();
        self.gone_since.clear();
        self.chart.lose_sight();
        self.custody.doubt();
    }

    /// Notes a step that took effect.
    pub fn applied(&mut self, step: &Step) {
        self.setbacks.remove(&Some((step.kind, step.id)));
        if !step.kind.evicts() {
            self.claim = Some(step.result.clone());
            self.expects_change = true;
        }
    }

    /// Holds `step`, or every step, back until `wait` is due, or the config changes.
    pub fn set_back(&mut self, step: Option<&Step>, wait: Wait) {
        self.setbacks.insert(step.map(|step| (step.kind, step.id)), wait);
    }

    /// What holds back `step`, or with `None` what holds back everything.
    pub(super) fn setbacks(&self, step: Option<&Step>) -> impl Iterator<Item = &Wait> {
        let own = step.and_then(|step| self.setbacks.get(&Some((step.kind, step.id))));
        self.setbacks.get(&None).into_iter().chain(own)
    }

    /// Makes the next visit due at once, whatever has failed before.
    pub fn start_over(&mut self) {
        self.setbacks.clear();
        self.custody.doubt();
    }

    /// Whether ZooKeeper has refused some step on the present config.
    pub fn has_refused_steps(&self) -> bool {
        self.setbacks.keys().any(Option::is_some)
    }

    /// When a visit that is held back may be tried.
    pub fn next_visit(&self, now: Instant) -> Option<Instant> {
        self.setbacks(None)
            .filter_map(|setback| setback.due)
            .chain(self.custody.recheck_at())
            .filter(|&at| at > now)
            .min()
    }

    /// Whether a member has just been detached, and is not back in the config yet.
    pub fn is_readmitting(&self, now: Instant) -> bool {
        let recent = |record: &Record| {
            record
                .aged(record.last_change().filter(|entry| entry.step == StepKind::Detach)?, READMISSION_WINDOW)
                .filter(|&until| now < until)
        };
        self.custody.record().is_some_and(|record| record.detached().is_some() && recent(record).is_some())
    }

    /// Whether the server has served another history, as far as the ledger and our own looks tell.
    pub(super) fn is_foreign(&self, id: ServerId) -> bool {
        self.strays.foreign.contains(&id)
            || self.custody.record().is_some_and(|record| record.ledger.foreign.contains(&id))
    }

    /// Whether it is foreign, and has not shown this history's data since, recorded or not.
    pub(super) fn is_still_foreign(&self, id: ServerId) -> bool {
        self.is_foreign(id) && !self.timers.matched.contains(&id)
    }

    /// A server's data has been replaced once it is in sync, with as many znodes as the leader and no digest mismatch.
    fn true_strays(&self, recorded: &BTreeSet<ServerId>) -> BTreeSet<ServerId> {
        &(recorded | &self.strays.foreign) - &self.timers.matched
    }

    /// Brings the ledger's list of them up to date.
    pub fn reconcile_strays(&self, recorded: &mut BTreeSet<ServerId>) {
        *recorded = self.true_strays(recorded);
    }

    pub(super) fn has_unrecorded_strays(&self) -> bool {
        let recorded = self.custody.record().map(|record| record.ledger.foreign.clone()).unwrap_or_default();
        self.custody.barred().is_none() && self.true_strays(&recorded) != recorded
    }

    /// Whether a majority of the wanted members has served `config`, or the config that our steps made it from. The
    /// claim outlasts elections, so an ensemble that we have shrunk can still be repaired with most members down.
    pub(super) fn has_claim_on(&self, config: &Membership) -> bool {
        self.claim.as_ref().is_some_and(|claim| claim.version <= config.version && claim.has_same_servers(config))
    }

    pub(super) fn in_sync_since(&self, id: ServerId) -> Option<Instant> {
        self.timers.in_sync_since.get(&id).copied()
    }

    pub(super) fn silent_since(&self, id: ServerId) -> Option<Instant> {
        self.timers.silent_since.get(&id).copied()
    }

    pub(super) fn gone_since(&self, address: &Address) -> Option<Instant> {
        self.gone_since.get(address).copied()
    }

    pub(super) fn config_changed_at(&self) -> Option<Instant> {
        self.config_changed_at
    }
}

impl Timers {
    fn advance(&self, assessment: &Assessment, now: Instant) -> Option<Self> {
        let leader = gates::sole_leader(assessment).ok()?;
        let (config, census) = (leader.config.as_ref()?, assessment.census?);

        let caught_up = |member: &&Member| {
            let has_earlier_head = member.zxid.zip(self.leader_zxid).is_some_and(|(zxid, head)| zxid >= head);
            !member.has_digest_mismatch()
                && member.config.as_ref().is_some_and(|config| !config.voters_only)
                && member.lag.is_some_and(|lag| lag <= TOLERATED_LAG || has_earlier_head || Guard::InSync.is_off())
        };
        let uncounted = |server: &&Server| {
            let unseen = if server.seat == Seat::Voter { census.unseen_voters } else { census.unseen_observers };
            (unseen == 0 || Guard::LeaderCount.is_off())
                && assessment.member_with(server.id).is_none_or(|member| member.standing != Standing::InQuorum)
        };
        let in_sync = || assessment.members.iter().filter(caught_up);
        let reign = reign_of(leader);
        let matches = |member: &&Member| {
            member.id.is_some_and(|id| reign == self.reign && self.matched.contains(&id))
                || (member.znodes.is_some() && member.znodes == leader.znodes)
        };
        Some(Self {
            matched: in_sync().filter(matches).filter_map(|member| member.id).collect(),
            reign,
            leader_zxid: leader.zxid,
            in_sync_since: carry(&self.in_sync_since, in_sync().filter_map(|member| member.id), now),
            silent_since: carry(
                &self.silent_since,
                config.servers.values().filter(uncounted).map(|server| server.id),
                now,
            ),
        })
    }
}

/// Keeps the timers of `keys`, starts those that are new, and drops the rest.
pub(super) fn carry<K: Ord>(
    timers: &BTreeMap<K, Instant>,
    keys: impl Iterator<Item = K>,
    now: Instant,
) -> BTreeMap<K, Instant> {
    keys.map(|key| {
        let since = timers.get(&key).copied().unwrap_or(now);
        (key, since)
    })
    .collect()
}
