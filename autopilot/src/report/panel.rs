//! A report as the status page shows it.

use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use strum::IntoEnumIterator;
use zk_exporter::timeline::{self, Kind};
use zk_exporter::web::page::{Autopilot, EnsemblePanel, NextStep, PastStep, Rebuild, Waiting};

use super::blocking::blocking;
use super::metrics::step_kinds;
use super::recent::{RECENT_STEPS, recent_steps};
use super::standby::{HolderReport, with_holders_findings};
use super::state::Report;
use crate::layers::journal::{Entry, StepOutcome};
use crate::layers::model::{Key, Proposal, Wait, WaitKind};
use crate::layers::planner::{Notes, Step};

/// An ensemble without a report is shown too, since its absence would look like health. A standby shows what
/// the `holder` reports.
pub fn panel(key: &Key, report: Option<&Report>, holds_lease: bool, holder: Option<HolderReport>) -> EnsemblePanel {
    let mut panel = EnsemblePanel::new(
        key.to_string(),
        report.map(|report| report.assessment.clone()).unwrap_or_default(),
        report.map(|report| report.time.elapsed()).unwrap_or_default(),
        None,
    )
    .with_timeline(report.map(|report| report.timeline.clone()).unwrap_or_default());
    let shown = match holder {
        Some(HolderReport { name, autopilot, wait, findings }) => {
            panel.assessment = with_holders_findings(&panel.assessment, &findings);
            panel.holder = Some(name);
            Arc::make_mut(&mut panel.timeline).replace_wait(wait);
            autopilot
        }
        None => report.map(|report| autopilot(key, report)).unwrap_or_default(),
    };
    panel.autopilot = Some(Autopilot { lease_held: key.namespace.is_some().then_some(holds_lease), ..shown });
    panel
}

fn autopilot(key: &Key, report: &Report) -> Autopilot {
    let Report { spec, assessment, decision, notes, .. } = report;
    Autopilot {
        mode: spec.desired.as_ref().ok().map(|desired| format!("{:?}", desired.mode)),
        lease_held: None,
        next_step: decision.step().map(next_step),
        waiting: decision.wait().map(|wait| waiting(wait, blocking(assessment, decision).is_some())),
        proposal: rebuild(key, notes),
        stale_cluster_size: notes.stale_size,
        recent_steps: past_steps(report),
    }
}

/// The ledger has the steps of every replica. While it may not be read, the timeline has what a predecessor stored.
fn past_steps(Report { ledger, timeline, .. }: &Report) -> Vec<PastStep> {
    let of_ledger = |entry: &Entry| {
        let Entry { time, step, member, outcome, message, by, .. } = entry.clone();
        PastStep { time: format!("{time:.0}"), step: known_step(&step), member, outcome: outcome.into(), message, by }
    };
    match ledger {
        Some(ledger) => recent_steps(&ledger.steps).into_iter().rev().map(of_ledger).collect(),
        None => timeline.entries(Kind::Step).rev().take(RECENT_STEPS).map(past_step).collect(),
    }
}

pub fn past_step(entry: &timeline::Entry) -> PastStep {
    let timeline::Entry { began, name, member, outcome, message, by, .. } = entry.clone();
    let time = format!("{:.0}", Timestamp::try_from(SystemTime::from(began)).unwrap_or_default());
    let outcome = StepOutcome::iter().find(|it| it.to_string() == outcome).unwrap_or(StepOutcome::Unknown);
    PastStep { time, step: known_step(&name), member, outcome: outcome.into(), message, by }
}

pub fn known_step(step: &str) -> &'static str {
    step_kinds().map(|kind| kind.name).find(|&name| name == step).unwrap_or("other")
}

fn next_step(step: &Step) -> NextStep {
    NextStep { step: step.kind.name, member: step.member.to_string(), message: step.description.clone() }
}

pub fn waiting(Wait { reason, message, .. }: &Wait, blocked: bool) -> Waiting {
    let idle = !blocked && reason.kind != WaitKind::Pending;
    Waiting { reason: reason.name, message: message.clone(), blocked, idle }
}

/// A restart that is proposed shows as the reason for waiting.
fn rebuild(key: &Key, notes: &Notes) -> Option<Rebuild> {
    let Proposal { pod, message, set_aside, claims, .. } =
        notes.proposal.clone().filter(|it| it.cause != Proposal::HUNG)?;
    let command = notes.approve_command.clone().unwrap_or_else(|| approve_command(key));
    Some(Rebuild { pod, message, set_aside, claims, command })
}

/// It has no id, which only the status holds. Without one, `approve` shows the proposal and asks.
pub fn approve_command(Key { namespace, name }: &Key) -> String {
    let namespace = namespace.as_ref().map(|namespace| format!(" -n {namespace}")).unwrap_or_default();
    format!("zk-autopilot approve{namespace} {name}")
}
