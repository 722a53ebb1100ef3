//! One session: lock, probe again, bring the ledger up to date, and take the step that is still due.

use std::time::{Duration, Instant};

use zk_exporter::assess::Verdict;
use zk_exporter::membership::Membership;
use zk_exporter::process::duration::show;

use super::context::{Context, Timing, now};
use super::ledger_timeline::exchange_timeline;
use super::locked_ledger::{Halt, LEASE_LOST, LOCKED, LockedLedger};
use super::open_session::open_session;
use super::overtaking::Overtaking;
use super::platform::{API_UNAVAILABLE, Outcome, Platform, STANDBY, STEP_FAILED};
use super::zookeeper::{ZkClient, ZkSession};
use crate::layers::journal::{Entry, StepOutcome};
use crate::layers::model::{Action, Check, SpecSnapshot, Wait, WaitKind, require, wait_reasons};
use crate::layers::planner::{Decision, Step, session_server, settle_stops, update_ledger};
use crate::layers::safety::{NO_MAJORITY, UNSAFE, may_claim, needs_lock};
use crate::layers::track::ClusterSize;

wait_reasons! {
    /// The result of the last step, or of someone else's reconfig, has not been seen yet.
    pub UNSETTLED: Pending = "unsettled";
}

const SPEC_CHANGED: Halt = Halt::Overtaken("the spec or the pods differ each time that they are read");

/// Returns whether it got to its end. `due` is the step that was due, if any was.
pub(super) async fn execute(
    context: &mut Context<impl Platform, impl ZkClient>,
    seen: &Verdict,
    due: Option<&Step>,
) -> bool {
    match in_session(context, seen, due).await {
        Ok(()) => {}
        Err(Halt::Overtaken(cause)) => {
            let Some(wait) = context.overtaking.note(due.map(|step| &step.draft), cause) else { return false };
            context.back_off(None, wait);
        }
        Err(Halt::Blocked(wait)) => {
            context.tracker.ledger.block(wait, now());
            context.publish(|report| report.ledger = None);
        }
        Err(Halt::Failed(wait)) if wait.reason == LOCKED => {
            let due = now() + context.jitter() * (1 << context.lockouts.min(4));
            context.lockouts = context.lockouts.saturating_add(1);
            context.tracker.back_off(None, wait.until(due));
        }
        Err(Halt::Failed(wait)) => {
            if let Some(step) = due
                && wait.reason.kind != WaitKind::Pending
                && context.in_flight.is_none()
            {
                context.report_unsent(step, StepOutcome::Failed, Some(&format!("Not done: {}", wait.message)));
            }
            context.back_off(None, wait);
        }
    }
    true
}

/// The spec is read from its source first, since opening a session is a write already.
async fn in_session(
    context: &mut Context<impl Platform, impl ZkClient>,
    seen: &Verdict,
    due: Option<&Step>,
) -> Result<(), Halt> {
    let config = context.client.config().cloned();
    let config = config.as_ref();
    // This may be a newer spec than the one that called for the session.
    let spec = &context.platform.cached_spec(config).filter(SpecSnapshot::allows_writing).ok_or(SPEC_CHANGED)?;
    let desired = spec.desired.as_ref().map_err(|_| SPEC_CHANGED)?;
    confirm(context, spec, config).await?;
    let Some(server) = session_server(seen, due.map(|step| &step.member), |it| seen.is_stalled(it)) else {
        // What blocked us can no longer be looked at, and would be shown for ever.
        context.tracker.ledger.unblock();
        return Err(NO_MAJORITY.because("No declared member serves.").into());
    };
    let session = open_session(context, desired, seen, server, due).await?;
    let work = async {
        require_short(&session, context.timing)?;
        let claim = may_claim(seen, &desired.members, due.map(|step| &step.action));
        let mut open = LockedLedger::open(context, &session, claim).await?;
        if let Some(set) = desired.members.stateful_set().filter(|set| set.pravega.is_some()) {
            let znode = session.read_other(&set.size_path()).await?;
            context.tracker.cluster_size = Some(ClusterSize::new(znode.as_deref(), set, now()));
        }
        let assessment = if Check::FreshProbe.passes(false) { seen.clone().into() } else { context.probe(spec).await };
        update_ledger(context.situation(desired, &assessment), &mut open.ledger);
        settle_stops(&mut open.ledger, &assessment, open.locked.0);
        open.catch_up();
        context.tracker.ledger.learn(open.ledger.clone(), open.locked);
        context.tracker.ledger.invalidate();
        let decision = context.decide_and_report(spec, &assessment);
        // The probe can take a whole timeout, in which the spec may change and the Lease run out.
        confirm(context, spec, config).await?;
        // Only the action on a member that has had its dry run is taken. Any other has the next probe for itself, and
        // so has one that is not for the lock.
        let is_tried = |step: &Step| {
            let is_due = step.action.instance().is_none() || due.is_some_and(|due| due.action == step.action);
            is_due && needs_lock(context.situation(desired, &assessment), &step.action)
        };
        match decision {
            Decision::Act(step) if context.takes_steps && is_tried(&step) => {
                take(context, &session, &step, &mut open).await?
            }
            _ if context.takes_steps && due.is_some() => {
                open.save(context, &session).await?;
                return Err(Halt::Overtaken("the probe under the lock finds it no longer due"));
            }
            _ => {
                // What was overtaken was at most the reading of the ledger, which is now done.
                context.overtaking.note_sync();
                if !context.tracker.has_refused_steps() && !context.overtaking.is_excessive() {
                    context.retry.reset();
                }
                exchange_timeline(context, &mut open.ledger);
            }
        }
        open.save(context, &session).await
    };
    let result = work.await;
    session.close().await;
    result
}

pub(super) async fn confirm(
    context: &mut Context<impl Platform, impl ZkClient>,
    spec: &SpecSnapshot,
    config: Option<&Membership>,
) -> Result<(), Halt> {
    let confirmed = context.platform.read_spec(config).await;
    if let Err(wait @ Wait { reason: API_UNAVAILABLE, .. }) = confirmed.desired {
        return Err(Halt::Failed(wait));
    }
    require(Check::FreshSpec, confirmed == *spec, || SPEC_CHANGED)?;
    require(Check::LastPermit, context.platform.may_act().is_ok(), || LEASE_LOST)
}

fn require_short(session: &impl ZkSession, timing: Timing) -> Result<(), Wait> {
    let Some(lease) = timing.lease_duration else { return Ok(()) };
    require(Check::ShortSession, session.timeout() <= lease / 2, || {
        UNSAFE.because(format!(
            "ZooKeeper grants no session shorter than {}, so a frozen holder could outlast its Lease of {}. Raise \
             --lease-duration to twice that, or lower minSessionTimeout.",
            show(session.timeout()),
            show(lease)
        ))
    })
}

/// Passes if we may act, and if the session would expire before the Lease should we be frozen from here on. ZooKeeper
/// rounds a session's end up to its next tick, which is at most half a timeout.
fn fence(platform: &impl Platform, session: &impl ZkSession) -> Result<(), Wait> {
    let in_time = platform.lease_expiry().is_none_or(|expiry| expiry > now() + session.timeout() * 3 / 2);
    let may_act = platform.may_act();
    require(Check::LastPermit, may_act.is_ok() && in_time, || {
        may_act.err().unwrap_or_else(|| STANDBY.because("The Lease has not been renewed in time."))
    })
}

/// No session carries an action on a member, so nothing else would stop us if we have been frozen since `start`.
pub(super) fn require_prompt(start: Instant, limit: Duration) -> Result<(), Wait> {
    require(Check::LastPermit, now() < start + limit, || {
        UNSETTLED.because(format!("We were held up for {} or more, so we look again first.", show(limit)))
    })
}

/// Records the step, sends it, and notes how it ended.
async fn take<Z: ZkClient>(
    context: &mut Context<impl Platform, Z>,
    session: &Z::Session,
    step: &Step,
    open: &mut LockedLedger,
) -> Result<(), Halt> {
    fence(&context.platform, session).map_err(|_| LEASE_LOST)?;
    let recorded = now();
    open.ledger.begin(step, &step.before, &context.platform.owner().identity, open.at_latest());
    if !Check::WriteAhead.passes(false) {
        open.save(context, session).await?;
    }
    let Some(entry) = open.ledger.steps.last_mut() else { return Ok(()) };
    context.in_flight = Some(entry.number);
    let outcome = match (fence(&context.platform, session), &step.action) {
        (Err(wait), _) => Outcome::Failed(wait),
        (Ok(()), Action::Reconfig { .. }) => session.reconfigure(step).await,
        (Ok(()), action) => match require_prompt(recorded, session.timeout()) {
            Ok(()) => context.platform.execute(action).await,
            Err(wait) => Outcome::Failed(wait),
        },
    };
    conclude(context, step, entry, outcome);
    if step.action.instance().is_none() {
        match entry.outcome {
            StepOutcome::Applied => open.ledger.follow_config(&step.result()),
            StepOutcome::Pending => {}
            _ => open.ledger.follow_config(&step.before),
        }
    } else if entry.outcome != StepOutcome::Pending {
        // The session may not outlive the member that it has stopped, or the election that follows.
        context.in_flight = None;
        context.report_unrecorded(entry.clone());
    }
    Ok(())
}

/// Notes how a step ended, and what follows from that for the next.
pub(super) fn conclude(
    context: &mut Context<impl Platform, impl ZkClient>,
    step: &Step,
    entry: &mut Entry,
    outcome: Outcome,
) {
    let is_on_member = step.action.instance().is_some();
    let object = if is_on_member { "the member's pod, process or data" } else { "the config" };
    match outcome {
        Outcome::Applied => {
            entry.conclude(StepOutcome::Applied, None);
            context.tracker.applied(step, &step.before);
            context.owes_start |= context.tracker.local.member().is_some() && matches!(step.action, Action::Stop(..));
            context.overtaking = Overtaking::default();
            context.retry.reset();
        }
        Outcome::Stale => {
            entry.conclude(StepOutcome::Stale, Some(&format!("Not done: {object} changed first.")));
            let cause = format!("someone else is changing {object}");
            let wait = context.overtaking.note(Some(step), &cause);
            let wait = wait.unwrap_or_else(|| UNSETTLED.because(format!("The last step was stale: {cause}.")));
            context.back_off(is_on_member.then_some(step), wait);
        }
        Outcome::Failed(wait) => {
            entry.conclude(StepOutcome::Failed, Some(&format!("Not done: {}", wait.message)));
            // A step that is refused for its own sake must not starve the others.
            let is_own = wait.reason == STEP_FAILED || wait.reason.kind == WaitKind::Unrepairable || is_on_member;
            context.back_off(is_own.then_some(step), wait);
        }
        // It stays pending, and is never sent again. The next session settles it.
        Outcome::Unknown => context.back_off(None, UNSETTLED.because("The reply to the last step was lost.")),
    }
}
