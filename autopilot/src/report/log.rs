//! An engine's log. It has only what changes, so that a quiet ensemble logs nothing.

use tracing::{info, warn};
use zk_exporter::assess::{Health, Verdict};

use crate::layers::journal::{Entry, StepOutcome};
use crate::layers::model::WaitKind;
use crate::layers::planner::Decision;

pub fn log_changes(previous: Option<(&Verdict, &Decision)>, assessment: &Verdict, decision: &Decision) {
    let findings = assessment.all_findings();
    let before = previous.map(|(assessment, _)| assessment);
    let verdict = assessment.headline();
    if before.is_none_or(|before| before.headline() != verdict || before.all_findings() != findings) {
        let findings: Vec<_> = findings.iter().map(|finding| &finding.message).collect();
        match assessment.health() {
            Health::Healthy => info!("{verdict}"),
            _ => warn!(?findings, "{verdict}"),
        }
    }
    let waited = previous.and_then(|(_, decision)| decision.wait()).map(|wait| &wait.message);
    if let Some(wait) = decision.wait().filter(|wait| waited != Some(&wait.message)) {
        let next = decision.step().map(|step| step.description.as_str());
        match wait.reason.kind {
            WaitKind::Blocked | WaitKind::Unrepairable => warn!(reason = %wait.reason.name, next, "{}", wait.message),
            WaitKind::Pending | WaitKind::Idle => info!(reason = %wait.reason.name, next, "{}", wait.message),
        }
    }
}

pub fn log_step(entry: &Entry) {
    match entry.outcome {
        outcome @ (StepOutcome::Applied | StepOutcome::Would) => {
            info!(step = %entry.step, %outcome, "{}", entry.message)
        }
        outcome => warn!(step = %entry.step, %outcome, "{}", entry.message),
    }
}
