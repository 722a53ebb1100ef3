//! The loop: probe, decide, execute, report.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::sync::watch;
use tokio::time::sleep_until;
use tokio_util::sync::CancellationToken;
use zk_exporter::assess::Verdict;

use super::context::{Context, MIN_INTERVAL, Timing, now};
use super::execute::execute;
use super::ledger_timeline::needs_storing;
use super::observe_mode::record_due_steps;
use super::overtaking::Overtaking;
use super::platform::Platform;
use super::without_lock::{execute_without_lock, forget_outage};
use super::zookeeper::ZkClient;
use crate::layers::model::{Action, Retry, Setting, SpecSnapshot, WaitKind, wait_reasons};
use crate::layers::planner::{Decision, Planner, Step, needs_ledger_sync};
use crate::layers::report::Report;
use crate::layers::safety::needs_lock;

/// How long an engine that is told to stop goes on, to finish a step that it has begun.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
/// How long an action that would be refused waits for its next dry run.
const DRY_RUN_PAUSE: Duration = Duration::from_secs(10);

/// Just over the time for which work must stand still to be a stall.
const FOLLOW_UP: Duration = Duration::from_millis(1100);

/// After this many probes the ledger is read again, so that damage shows before a step needs it. Each time is a
/// session.
const PROBES_PER_LEDGER_READ: u32 = 60;
/// The same, while the timeline has events to store. A flapping member causes no more sessions than this.
const PROBES_PER_NEW_EVENTS: u32 = 2;

wait_reasons! {
    /// The loop for this ensemble has panicked, and starts afresh after a growing pause.
    pub INTERNAL_ERROR: Blocked = "internal_error";
}

/// Boxed, because a future holds its arguments twice.
pub struct Engine<P, Z>(Box<Context<P, Z>>);

impl<P: Platform, Z: ZkClient> Engine<P, Z> {
    pub fn new(platform: P, mut client: Z, timing: Timing) -> Self {
        let retry = Retry::new(Duration::from_secs(1), Duration::from_secs(300)).seeded(client.random());
        let (planner, tracker, members, lockouts, overtaking, in_flight, unrecorded, reports) = Default::default();
        Self(Box::new(Context {
            platform,
            client,
            timing,
            planner,
            tracker,
            members,
            retry,
            takes_steps: true,
            lockouts,
            overtaking,
            in_flight,
            unrecorded,
            has_followed_up: false,
            owes_start: false,
            has_new_events: false,
            reports,
        }))
    }

    pub(crate) fn with_planner(mut self, planner: Planner) -> Self {
        self.0.planner = planner;
        self
    }

    /// An engine that only keeps the ledger.
    pub fn without_steps(mut self) -> Self {
        self.0.takes_steps = false;
        self
    }

    pub fn reports(&self) -> watch::Receiver<Option<Report>> {
        self.0.reports.subscribe()
    }

    /// Runs until `stop`, and a little longer if a member that it has detached or stopped is not back yet.
    pub async fn run(mut self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let Some(next) = self.reconcile_or_restart(&stop).await else { break };
            let earliest = now() + MIN_INTERVAL;
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                () = self.0.platform.changed() => {}
                () = sleep_until(next.into()) => {}
            }
            sleep_until(earliest.into()).await;
        }
        let deadline = now() + SHUTDOWN_GRACE;
        while (self.0.tracker.promoting_until(now()).is_some() || self.0.owes_start) && now() < deadline {
            self.reconcile_or_restart(&CancellationToken::new()).await;
            sleep_until((now() + MIN_INTERVAL).into()).await;
        }
    }

    /// A panic drops the session, and so the lock. A step that it cuts off is settled like that of a dead process.
    async fn reconcile_or_restart(&mut self, stop: &CancellationToken) -> Option<Instant> {
        // A fleet's engines mostly sleep or probe, so the room for a probe and for a step is taken only when needed.
        if let Ok(next) = AssertUnwindSafe(Box::pin(self.reconcile(stop))).catch_unwind().await {
            return next;
        }
        let context = &mut *self.0;
        context.client.forget();
        context.tracker.restart();
        context.in_flight = None;
        let wait = INTERNAL_ERROR
            .because("The autopilot has hit a fault of its own, and starts afresh. Keep its log, and report it.");
        let generation = context.reports.borrow().as_ref().and_then(|report| report.spec.generation);
        context.decide_and_report(&SpecSnapshot::new(generation, Err(wait)), &Arc::default());
        stop.run_until_cancelled(tokio::time::sleep(context.retry.pause())).await.map(|()| now())
    }

    /// One probe, and the session that it calls for. Returns when to probe again, unless `stop` ended the probe.
    pub async fn reconcile(&mut self, stop: &CancellationToken) -> Option<Instant> {
        let context = &mut *self.0;
        let usual = now() + context.timing.interval;
        let Some(spec) = context.platform.cached_spec(context.client.config()) else { return Some(usual) };
        let assessment = stop.run_until_cancelled(context.probe(&spec)).await?;
        let tried = stop.run_until_cancelled(dry_run(context, &spec, &assessment)).await?;
        let decision = context.decide_and_report(&spec, &assessment);
        spec.desired.iter().for_each(|desired| record_due_steps(context, desired, &assessment));
        let step = match &decision {
            // Time has passed, so another action may have fallen due since the dry run.
            Decision::Act(step) if step.action.instance().is_some() && Some(&step.action) != tried.as_ref() => {
                return Some(now());
            }
            Decision::Act(step) => Some(step),
            Decision::Wait { .. } => None,
        };
        if decision.step().is_none() && decision.wait().is_some_and(|wait| wait.reason.kind == WaitKind::Idle) {
            context.overtaking = Overtaking::default();
        }
        let probes =
            if needs_storing(context, &assessment, &decision) { PROBES_PER_NEW_EVENTS } else { PROBES_PER_LEDGER_READ };
        context.tracker.ledger.expire(now(), context.timing.interval * probes);
        let situation = spec.desired.as_ref().ok().map(|desired| context.situation(desired, &assessment));
        let takes_lock = step.zip(situation).is_none_or(|(step, situation)| needs_lock(situation, &step.action));
        let may_act = context.platform.may_act();
        if spec.allows_writing() && may_act.is_ok() && !stop.is_cancelled() {
            let finished = match step {
                Some(step) if !takes_lock => Some(Box::pin(execute_without_lock(context, &spec, step)).await),
                _ if step.is_some() || situation.is_some_and(needs_ledger_sync) => {
                    Some(Box::pin(execute(context, &assessment, step)).await)
                }
                _ => None,
            };
            if let Some(finished) = finished {
                return Some(if finished { now() } else { usual.min(now() + context.jitter()) });
            }
            Box::pin(forget_outage(context, &spec)).await;
        }
        let waits = decision.wait().into_iter().chain(may_act.as_ref().err()).filter_map(|wait| wait.due);
        let soon = context.tracker.promoting_until(now()).map(|_| now());
        let follow_up = follow_up(context, &spec, &assessment);
        Some(waits.chain(context.tracker.next_session(now())).chain(soon).chain(follow_up).fold(usual, Instant::min))
    }
}

/// A leader drops a stalled follower within `syncLimit`, and the signs go with it. So where work waits, every other
/// probe comes early.
fn follow_up(
    context: &mut Context<impl Platform, impl ZkClient>,
    spec: &SpecSnapshot,
    assessment: &Verdict,
) -> Option<Instant> {
    let is_on = spec.desired.as_ref().is_ok_and(|desired| desired.consents.allows(Setting::Hung));
    context.has_followed_up = is_on && !context.has_followed_up && assessment.may_soon_stall();
    context.has_followed_up.then(|| now() + FOLLOW_UP)
}

/// Tries the action on a member that is due, so that one that would be refused costs no session and leaves no record.
async fn dry_run(
    context: &mut Context<impl Platform, impl ZkClient>,
    spec: &SpecSnapshot,
    assessment: &Verdict,
) -> Option<Action> {
    if spec.desired.as_ref().ok()?.members.stateful_set().is_none() {
        context.tracker.local.member()?;
    }
    let Decision::Act(Step { draft, .. }) = context.decide(spec, assessment) else { return None };
    draft.action.instance()?;
    if let Err(refusal) = Box::pin(context.platform.dry_run(&draft.action)).await {
        context.tracker.back_off(Some(&draft), refusal.until(now() + DRY_RUN_PAUSE));
    }
    Some(draft.action)
}
