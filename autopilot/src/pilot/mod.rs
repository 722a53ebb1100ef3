//! The loop that looks after one ensemble: look, decide, visit, report.

mod decision;
mod host;
mod open_ledger;
mod shadow;
mod visit;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::sleep_until;
use tokio_util::sync::CancellationToken;
use zk_exporter::assess::Assessment;

pub use decision::Decision;
pub use host::{Brief, Host, Standalone};

use crate::act::{Link, Zookeeper};
use crate::orders::{Mode, Orders, Roster};
use crate::plan::{Eviction, Memory, Situation, Step, Wait, WaitReason, notes, wants_visit};
use crate::report::{Report, log};
use crate::retry::Retry;
use crate::switch::Guard;

/// The least time between two looks, however many changes call for them. Each look adds lines to the servers' logs.
const BREATH: Duration = Duration::from_millis(100);

/// How long a pilot that is told to stop goes on, to finish a step that it has begun.
const LAST_ERRAND: Duration = Duration::from_secs(10);

/// How long an eviction that would be refused waits before it is tried out again.
const REHEARSAL_PAUSE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub interval: Duration,
    pub probe_timeout: Duration,
    pub session_timeout: Duration,
    /// A session must be shorter, where there is a Lease.
    pub lease_duration: Option<Duration>,
}

impl Timing {
    /// The longest that two looks can be apart with nothing wrong: a pause, a session that does not open, a probe.
    fn max_gap(&self) -> Duration {
        2 * (self.interval + self.probe_timeout) + self.session_timeout
    }
}

/// The runtime's clock, which a simulation can drive.
fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

impl Brief {
    fn allows_writing(&self) -> bool {
        let acts = |orders: &Orders| orders.mode != Mode::Observe || Guard::ObserveMode.is_off();
        self.orders.as_ref().is_ok_and(|orders| acts(orders) && orders.hold.is_none())
    }
}

pub struct Pilot<H, L = Zookeeper> {
    host: H,
    link: L,
    timing: Timing,
    memory: Memory,
    roster: Roster,
    retry: Retry,
    takes_steps: bool,
    /// How many times in a row someone else has had the lock.
    lockouts: u32,
    /// The number of our own step, until its outcome is on record.
    in_flight: Option<u64>,
    /// Empty until the first look.
    reports: watch::Sender<Option<Report>>,
}

impl<H: Host, L: Link> Pilot<H, L> {
    pub fn new(host: H, mut link: L, timing: Timing) -> Self {
        let retry = Retry::new(Duration::from_secs(1), Duration::from_secs(300)).seeded(link.random());
        let (memory, roster, in_flight, reports) = Default::default();
        Self { host, link, timing, memory, roster, retry, takes_steps: true, lockouts: 0, in_flight, reports }
    }

    /// A pilot that only keeps the ledger.
    pub fn without_steps(self) -> Self {
        Self { takes_steps: false, ..self }
    }

    pub fn reports(&self) -> watch::Receiver<Option<Report>> {
        self.reports.subscribe()
    }

    /// Runs until `stop`, and a little longer if a member that it has detached is not back in the config yet.
    pub async fn fly(mut self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let Some(next_look) = self.cycle(&stop).await else { break };
            let earliest = now() + BREATH;
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                () = self.host.changed() => {}
                () = sleep_until(next_look.into()) => {}
            }
            sleep_until(earliest.into()).await;
        }
        let deadline = now() + LAST_ERRAND;
        while self.is_readmitting() && now() < deadline {
            self.cycle(&CancellationToken::new()).await;
            sleep_until((now() + BREATH).into()).await;
        }
    }

    /// One look, and the visit that it calls for. Returns when to look again, unless `stop` ended the look.
    pub async fn cycle(&mut self, stop: &CancellationToken) -> Option<Instant> {
        let usual = now() + self.timing.interval;
        let Some(brief) = self.host.brief(self.link.config()) else { return Some(usual) };
        let assessment = stop.run_until_cancelled(self.probe(&brief)).await?;
        let rehearsed = stop.run_until_cancelled(self.rehearse(&brief, &assessment)).await?;
        let decision = self.decide(&brief, &assessment);

        brief.orders.iter().for_each(|orders| self.shadow(orders, &assessment));

        let may_write = brief.allows_writing();
        let step = match &decision {
            // Time has passed, so an eviction may have fallen due since the rehearsal.
            Decision::Act(step) if step.eviction.is_some() && step.eviction != rehearsed => return Some(now()),
            Decision::Act(step) => Some(step),
            Decision::Wait { .. } => None,
        };
        let errand = || brief.orders.as_ref().is_ok_and(|orders| wants_visit(self.situation(orders, &assessment)));
        if may_write && self.host.permit().is_ok() && (step.is_some() || errand()) && !stop.is_cancelled() {
            let finished = self.visit(&assessment, step).await;
            return Some(if finished { now() } else { usual.min(now() + self.jitter()) });
        }
        let due = decision.wait().and_then(|wait| wait.due).into_iter().chain(self.memory.next_visit(now()));
        let soon = self.is_readmitting().then(now);
        Some(due.chain(soon).chain(self.host.permit().err().and_then(|wait| wait.due)).fold(usual, Instant::min))
    }

    /// Tries out the eviction that is due, so that one that would be refused costs no session and leaves no record.
    async fn rehearse(&mut self, brief: &Brief, assessment: &Assessment) -> Option<Eviction> {
        let orders = brief.orders.as_ref().ok().filter(|orders| orders.roster.deployment().is_some())?;
        let Decision::Act(step) = Decision::make(self.situation(orders, assessment), orders, self.host.permit()) else {
            return None;
        };
        if let Err(refusal) = self.host.rehearse(step.eviction.as_ref()?).await {
            self.memory.set_back(Some(&step), refusal.until(now() + REHEARSAL_PAUSE));
        }
        step.eviction
    }

    async fn probe(&mut self, brief: &Brief) -> Arc<Assessment> {
        let Ok(orders) = &brief.orders else {
            self.memory.lose_sight();
            return Arc::default();
        };
        self.adopt(&orders.roster);
        let (targets, access, host) = (orders.roster.targets(), orders.probing_access(), &self.host);
        let assessment = self.link.probe(&targets, &access, self.timing.probe_timeout, |at| host.may_probe(at)).await;
        self.memory.observe(&assessment, &orders.roster, now(), self.timing.max_gap());
        // Whoever acts in our place may write the ledger meanwhile.
        if self.host.permit().is_err() || orders.mode == Mode::Observe {
            self.memory.custody.forget();
            self.memory.size = None;
            self.publish(|report| report.ledger = None);
        }
        // New credentials may be the first, which protect the znode, or the ones that were lacking. A new approval
        // may end what has kept us out.
        let keys = |it: &Orders| (it.access.digest.clone(), it.roster.deployment().and_then(|it| it.approved.clone()));
        let last = self.reports.borrow().as_ref().and_then(|report| report.brief.orders.as_ref().ok().map(keys));
        if last.is_some_and(|last| last != keys(orders)) {
            self.memory.start_over();
            self.retry.reset();
        }
        self.memory.custody.heed(&self.host.charter());
        Arc::new(assessment)
    }

    fn situation<'a>(&'a self, orders: &'a Orders, assessment: &'a Assessment) -> Situation<'a> {
        let awaits_alert = orders.mode == Mode::OnAlert && !self.host.is_alerting();
        let (roster, policy) = (&orders.roster, &orders.policy);
        Situation { assessment, roster, policy, memory: &self.memory, awaits_alert, now: now() }
    }

    /// Decides, and publishes the decision with what it was made from.
    fn decide(&self, brief: &Brief, assessment: &Arc<Assessment>) -> Decision {
        let decision = match &brief.orders {
            Ok(orders) => Decision::make(self.situation(orders, assessment), orders, self.host.permit()),
            Err(wait) => Decision::Wait { wait: wait.clone(), next: None },
        };
        let deployed = brief.orders.as_ref().ok().filter(|orders| orders.roster.deployment().is_some());
        let mut notes = deployed.map(|orders| notes(self.situation(orders, assessment))).unwrap_or_default();
        // People pause in order to study a proposal. Under any other hold it could not be carried out.
        if deployed.and_then(|orders| orders.hold.as_ref()).is_some_and(|hold| hold.reason != WaitReason::Paused) {
            notes.proposal = None;
        }
        self.reports.send_modify(|report| {
            log::changes(report.as_ref(), assessment, &decision);
            let next =
                Report::succeed(report.take(), brief.clone(), assessment.clone(), decision.clone(), now().into());
            *report = Some(Report { notes, ..next });
        });
        decision
    }

    fn publish(&self, amend: impl FnOnce(&mut Report)) {
        self.reports.send_modify(|report| report.as_mut().map_or((), amend));
    }

    /// A roster that shares no member with the last is another ensemble, to which nothing remembered applies.
    fn adopt(&mut self, roster: &Roster) {
        if roster != &self.roster {
            if roster.entries().iter().all(|entry| self.roster.entry(&entry.address).is_none()) {
                self.link.forget();
                self.memory = Memory::default();
            }
            self.roster = roster.clone();
        }
    }

    fn is_readmitting(&self) -> bool {
        self.memory.is_readmitting(now())
    }

    fn set_back(&mut self, step: Option<&Step>, wait: Wait) {
        self.memory.set_back(step, wait.until(now() + self.retry.pause()));
    }

    /// A short pause that differs between rivals.
    fn jitter(&mut self) -> Duration {
        BREATH + Duration::from_millis(self.link.random() % 400)
    }
}
