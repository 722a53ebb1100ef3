//! Records the steps that `Observe` mode holds back, each once for as long as it stays due.

use std::collections::BTreeSet;
use std::time::Duration;

use zk_exporter::assess::Verdict;

use super::context::Context;
use super::platform::Platform;
use super::zookeeper::ZkClient;
use crate::layers::journal::StepOutcome;
use crate::layers::model::{DesiredState, Mode};
use crate::layers::planner::Step;
use crate::layers::track::Situation;

/// Longer than any timer.
const EVENTUALLY: Duration = Duration::from_secs(3650 * 86_400);

pub(super) fn record_due_steps(
    context: &Context<impl Platform, impl ZkClient>,
    desired: &DesiredState,
    assessment: &Verdict,
) {
    let Context { platform, planner, .. } = context;
    let known = context.reports.borrow().as_ref().and_then(|report| report.due.clone());
    if desired.mode != Mode::Observe {
        return context.publish(|report| report.due = Some(BTreeSet::new()));
    }
    // A replica that takes over goes on from what its predecessor has recorded.
    if platform.may_act().is_err() || desired.hold.is_some() {
        return context.publish(|report| report.due = None);
    }
    let (situation, key) =
        (context.situation(desired, assessment), |step: &Step| format!("{} {}", step.kind.name, step.member));
    // An election or a new process restarts the timers, which makes no step a new one.
    let Some(coming) = planner.due_steps(Situation { now: situation.now + EVENTUALLY, ..situation }) else { return };
    let mut due = &known.unwrap_or_else(|| platform.due_steps()) & &coming.iter().map(key).collect();
    for step in planner.due_steps(situation).into_iter().flatten().filter(|step| due.insert(key(step))) {
        context.report_unsent(&step, StepOutcome::Would, None);
    }
    context.publish(|report| report.due = Some(due));
}
