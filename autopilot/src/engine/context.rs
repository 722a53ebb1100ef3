//! What an engine keeps between two probes, and how it probes, decides and publishes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use zk_exporter::assess::{FindingKind, Verdict};
use zk_exporter::timeline::Timeline;

use super::overtaking::Overtaking;
use super::platform::Platform;
use super::zookeeper::ZkClient;
use crate::layers::journal::{Entry, StepOutcome};
use crate::layers::model::{DesiredState, Draft, MemberList, Mode, Retry, SpecSnapshot, Wait};
use crate::layers::planner::{Decision, Planner, Step, notes};
use crate::layers::report::{
    RECENT_STEPS, Report, end_of_wait, log_changes, record_probe, time_of, with_holders_findings,
};
use crate::layers::track::{Situation, Tracker};

/// The least time between two probes, however many changes call for them. Each adds lines to the servers' logs.
pub(super) const MIN_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub interval: Duration,
    pub probe_timeout: Duration,
    pub session_timeout: Duration,
    /// A session must be shorter, where there is a Lease.
    pub lease_duration: Option<Duration>,
}

impl Timing {
    /// With nothing wrong, two probes can be this far apart: a pause, a session that does not open, a probe.
    fn max_gap(self) -> Duration {
        2 * (self.interval + self.probe_timeout) + self.session_timeout
    }
}

/// The runtime's clock, which a simulation can drive.
pub(super) fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

pub(super) struct Context<P, Z> {
    pub platform: P,
    pub client: Z,
    pub timing: Timing,
    pub planner: Planner,
    pub tracker: Tracker,
    pub members: MemberList,
    pub retry: Retry,
    pub takes_steps: bool,
    /// How many times in a row someone else has had the lock.
    pub lockouts: u32,
    pub overtaking: Overtaking,
    /// The number of our own step, until its outcome is on record.
    pub in_flight: Option<u64>,
    /// Steps on members that have ended while the ledger could not be written.
    pub unrecorded: Vec<Entry>,
    /// Whether the last probe came early, to tell a stall from work that was only passing through.
    pub has_followed_up: bool,
    /// Whether we have stopped this host's member, and not started it yet.
    pub owes_start: bool,
    /// Whether the timeline has events that were seen since it was last put into the ledger.
    pub has_new_events: bool,
    /// Empty until the first probe.
    pub reports: watch::Sender<Option<Report>>,
}

impl<P: Platform, Z: ZkClient> Context<P, Z> {
    pub async fn probe(&mut self, spec: &SpecSnapshot) -> Arc<Verdict> {
        let Ok(desired @ DesiredState { members, .. }) = &spec.desired else {
            self.tracker.reset_timers();
            return Arc::default();
        };
        // A list that shares no member with the last is another ensemble, to which nothing remembered applies.
        if *members != self.members && members.entries().iter().all(|it| self.members.entry(&it.address).is_none()) {
            self.client.forget();
            self.tracker = Tracker::default();
        }
        self.members = members.clone();
        let probe_timeout = self.timing.probe_timeout;
        let is_split =
            self.reports.borrow().as_ref().is_some_and(|it| it.assessment.finding(FindingKind::SplitBrain).is_some());
        self.client.set_options(desired.probing_options(is_split));
        let (targets, access, platform) = (members.targets(), desired.probing_access(), &self.platform);
        let assessment = self.client.probe(&targets, &access, probe_timeout, |at| platform.may_probe(at)).await;
        let local = self.platform.local_member(&assessment).await;
        self.tracker.local.observe(local, &assessment, now());
        let mut assessment = self.tracker.amend(assessment, members);
        self.owes_start = self.tracker.local.member().map_or(self.owes_start, |local| local.own_stop.is_some());
        self.tracker.observe(&assessment, members, now(), self.timing.max_gap());
        // Whoever acts in our place may write the ledger meanwhile.
        if self.platform.may_act().is_err() || desired.mode == Mode::Observe || desired.is_recovering() {
            self.tracker.ledger.forget();
            self.tracker.cluster_size = None;
            self.publish(|report| report.ledger = None);
        }
        // New credentials may be the first, which protect the znode, or the ones that were lacking. A new approval
        // may end what has kept us out.
        let keys = |it: &DesiredState| (it.access.digest.clone(), it.consents.approved.clone());
        let last = self.reports.borrow().as_ref().and_then(|report| report.spec.desired.as_ref().ok().map(keys));
        if last.is_some_and(|last| last != keys(desired)) {
            self.tracker.start_over();
            self.retry.reset();
        }
        self.tracker.ledger.follow_owner(&self.platform.owner());
        self.platform.trim(&mut assessment);
        Arc::new(assessment)
    }

    pub fn situation<'a>(&'a self, desired: &'a DesiredState, assessment: &'a Verdict) -> Situation<'a> {
        let awaits_alert = desired.mode == Mode::OnAlert && !self.platform.is_alerting();
        Situation { awaits_alert, ..Situation::new(assessment, desired, &self.tracker, now()) }
    }

    pub fn decide(&self, spec: &SpecSnapshot, assessment: &Verdict) -> Decision {
        match &spec.desired {
            Ok(desired) => {
                Decision::make(self.planner, self.situation(desired, assessment), desired, self.platform.may_act())
            }
            Err(wait) => Decision::Wait { wait: wait.clone(), next: None },
        }
    }

    /// Decides, and publishes the decision with what it was made from.
    pub fn decide_and_report(&mut self, spec: &SpecSnapshot, assessment: &Arc<Verdict>) -> Decision {
        let decision = self.decide(spec, assessment);
        let desired = spec.desired.as_ref().ok();
        let mut notes = desired.map(|desired| notes(self.situation(desired, assessment))).unwrap_or_default();
        // People pause in order to study a proposal. Under any other hold it could not be carried out.
        if desired.is_some_and(|desired| desired.hold.is_some() && !desired.is_paused()) {
            notes.proposal = None;
        }
        let timeline = self.next_timeline(spec, assessment, &decision).into();
        self.reports.send_modify(|report| {
            log_changes(report.as_ref().map(|it| (&*it.assessment, &it.decision)), assessment, &decision);
            let next = Report::succeed(report.take(), spec.clone(), assessment.clone(), decision.clone(), now().into());
            self.platform.show_proposal(report.insert(Report { notes, timeline, ..next }));
        });
        decision
    }

    /// A first probe is compared with what a predecessor has stored. Later, what others store is taken in after the
    /// probe, which then decides what is open.
    fn next_timeline(&mut self, spec: &SpecSnapshot, assessment: &Arc<Verdict>, decision: &Decision) -> Timeline {
        let (mut stored, time) = (self.platform.stored_timeline(), self.client.wall_time());
        let own = self.reports.borrow().as_ref().map(|report| Timeline::clone(&report.timeline));
        let mut timeline = own.unwrap_or_else(|| {
            let mut first = Timeline::of_observer(&self.platform.owner().identity);
            stored.take().into_iter().for_each(|stored| first.merge(stored));
            first
        });
        let seen = with_holders_findings(assessment, &self.platform.holders_findings());
        self.has_new_events |= record_probe(&mut timeline, spec, &seen, time, self.timing.max_gap());
        let end = |wait| end_of_wait(wait, spec, &self.tracker, (time, now()));
        timeline.set_wait(decision.wait().map(|wait| (wait.reason.name, end(wait))), time_of(time));
        stored.into_iter().for_each(|stored| timeline.merge(stored));
        timeline
    }

    pub fn publish(&self, amend: impl FnOnce(&mut Report)) {
        self.reports.send_modify(|report| report.as_mut().map_or((), amend));
    }

    /// Reports a step that is not in the ledger.
    pub fn report_unsent(&self, step: &Step, outcome: StepOutcome, remark: Option<&str>) {
        let mut entry = Entry::pending(0, step, &step.before, &self.platform.owner().identity, self.client.wall_time());
        entry.conclude(outcome, remark);
        self.publish(|report| report.record(&entry));
    }

    /// Reports a step on a member that has ended, and keeps it for the next time that the ledger is written.
    pub fn report_unrecorded(&mut self, entry: Entry) {
        self.publish(|report| report.record(&entry));
        self.unrecorded.push(entry);
        self.unrecorded.drain(..self.unrecorded.len().saturating_sub(RECENT_STEPS));
        self.tracker.ledger.invalidate();
    }

    pub fn back_off(&mut self, step: Option<&Draft>, wait: Wait) {
        self.tracker.back_off(step, wait.until(now() + self.retry.pause()));
    }

    /// A short pause that differs between rivals.
    pub fn jitter(&mut self) -> Duration {
        MIN_INTERVAL + Duration::from_millis(self.client.random() % 400)
    }
}
