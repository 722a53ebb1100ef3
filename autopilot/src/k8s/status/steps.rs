//! The recent steps as the status shows them.

use itertools::Itertools;

use crate::layers::crd::StepRecord;
use crate::layers::journal::{Entry, StepOutcome};
use crate::layers::report::{Report, recent_steps};

/// Events last an hour, so these are what is left of a trial.
const KEPT_WOULD: usize = 50;

pub(super) fn recent(report: &Report, stored: &[StepRecord]) -> Vec<StepRecord> {
    let (mut would, taken): (Vec<_>, Vec<_>) =
        stored.iter().cloned().partition(|step| step.outcome == StepOutcome::Would.to_string());
    let own = report.steps.iter().filter(|entry| entry.outcome == StepOutcome::Would).map(record);
    would.extend(own.filter(|step| !stored.contains(step)));
    would.sort_by(|a, b| a.time.cmp(&b.time));
    would.drain(..would.len().saturating_sub(KEPT_WOULD));
    // The ledger has the steps of every replica, also of one that died before it could write the status.
    let taken =
        report.ledger.as_ref().map_or(taken, |ledger| recent_steps(&ledger.steps).into_iter().map(record).collect());
    would.into_iter().merge_by(taken, |a, b| a.time <= b.time).collect()
}

fn record(entry: &Entry) -> StepRecord {
    StepRecord {
        time: format!("{:.3}", entry.time),
        step: entry.step.to_string(),
        member: entry.member.clone(),
        outcome: entry.outcome.to_string(),
        message: entry.message.clone(),
        by: entry.by.clone(),
    }
}
