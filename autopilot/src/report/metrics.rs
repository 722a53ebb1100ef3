//! The autopilot's own metrics, and the metric reference of both programs.

use itertools::Itertools;
use strum::IntoEnumIterator;
use zk_exporter::families;
use zk_exporter::metrics::{Exposition, Family, Scope, reference};

use super::guard::GUARD_FAMILIES;
use super::state::Report;
use crate::layers::journal::StepOutcome;
use crate::layers::model::{DesiredState, StepKind, WaitReason};
use crate::layers::repairs::REPAIRS;

families! { FAMILIES:
    LEASE_HELD = Family::gauge(
        "zookeeper_autopilot_lease_held",
        &[],
        "1 while this replica holds the ensemble's Lease. Always 1 under run, which has only the lock.",
    );
    ASSESSMENTS = Family::counter(
        "zookeeper_autopilot_assessments",
        &[],
        "Times that this process has assessed the ensemble. If it stops rising, the other series are stale.",
    );
    STEPS = Family::counter(
        "zookeeper_autopilot_steps",
        &["step", "outcome"],
        "Steps that this process has tried, by outcome: applied, stale, failed or unknown; or would, for one that fell \
         due in Observe mode.",
    );
    WAITING = Family::gauge("zookeeper_autopilot_waiting", &["reason"], "1 for the reason why no step is being taken.");
    IS_PAUSED =
        Family::gauge("zookeeper_autopilot_paused", &[], "1 while the annotation or the file pauses the autopilot.");
    WANTED_VOTERS = Family::gauge("zookeeper_autopilot_wanted_voters", &[], "Members that are declared to be voters.");
    STUCK_PODS = Family::gauge(
        "zookeeper_autopilot_stuck_pods",
        &[],
        "Pods of members that are still terminating two minutes after the end of their grace period.",
    );
    ALERT_FIRING = Family::gauge(
        "zookeeper_autopilot_alert_firing",
        &[],
        "1 while the mode is OnAlert and an alert permits steps: it has not resolved, and was sent within --alert-ttl.",
    );
    ALERT_POSTS = Family::counter(
        "zookeeper_autopilot_alert_posts",
        &["outcome"],
        "Posts to this process's /alerts: accepted, unmatched, off, unauthorized, oversized, incomplete, malformed or \
         failed. It has no ensemble label.",
    );
}

pub fn record_posts(out: &mut Exposition, outcome: &'static str, count: u32) {
    out.add(&ALERT_POSTS, &Scope::default(), &[outcome], count);
}

pub fn record_metrics(
    out: &mut Exposition,
    scope: &Scope,
    report: Option<&Report>,
    lease_held: bool,
    is_alerting: bool,
) {
    out.add(&ALERT_FIRING, scope, &[], is_alerting);
    out.add(&LEASE_HELD, scope, &[], lease_held);
    out.add(&ASSESSMENTS, scope, &[], report.map_or(0, |report| report.probes) as f64);
    // Counters start at 0, or `increase()` would miss the first step.
    for (step, outcome) in step_kinds().cartesian_product(StepOutcome::iter().filter(|it| *it != StepOutcome::Pending))
    {
        let count = report.and_then(|report| report.step_counts.get(&(step.name.to_owned(), outcome)));
        out.add(&STEPS, scope, &[step.name, outcome.into()], count.copied().unwrap_or(0));
    }
    let waiting = report.and_then(|report| report.decision.wait()).map(|wait| wait.reason);
    for reason in WaitReason::all() {
        out.add(&WAITING, scope, &[reason.into()], waiting == Some(reason));
    }
    out.add(
        &IS_PAUSED,
        scope,
        &[],
        report.is_some_and(|it| it.spec.desired.as_ref().is_ok_and(DesiredState::is_paused)),
    );
    if let Some(Ok(desired)) = report.map(|report| &report.spec.desired) {
        out.add(&WANTED_VOTERS, scope, &[], desired.members.wanted_voters().count() as f64);
        out.add(&STUCK_PODS, scope, &[], desired.members.stateful_set().map_or(0, |set| set.stuck.len()) as f64);
    }
}

pub(super) fn step_kinds() -> impl Iterator<Item = StepKind> + Clone {
    REPAIRS.iter().flat_map(|repair| repair.steps).copied().unique_by(|kind| kind.name)
}

/// The generated part of docs/metrics.md.
pub fn metric_reference() -> String {
    let row = |WaitReason { name, kind, meaning, .. }| format!("| `{name}` | {kind} | {meaning} |\n");
    let steps = step_kinds().map(|StepKind { name, meaning }| format!("| `{name}` | {meaning} |\n")).join("");
    [
        reference::verdict(),
        reference::section("Autopilot", FAMILIES.iter().chain(GUARD_FAMILIES).copied()),
        format!("\n## Steps\n\n| `step` | Meaning |\n|---|---|\n{steps}"),
        format!(
            "\n## Reasons for waiting\n\n| `reason` | Kind | Meaning |\n|---|---|---|\n{}",
            WaitReason::all().map(row).join("")
        ),
        reference::server_figures(),
    ]
    .concat()
}
