//! Decides on one step, or on the reason to wait. Nothing here reads a clock or a socket.

mod admit;
mod claim;
mod custody;
mod demote;
mod drain;
mod errand;
mod gates;
mod guard;
mod likeness;
mod line;
mod manual;
mod memory;
mod pace;
mod pods;
mod record;
mod relocate;
mod remove;
mod step;
mod strays;
mod view;
mod wait;

use std::time::Instant;

use zk_exporter::assess::{Assessment, Standing};

pub use claim::may_claim;
pub use errand::{entrance, forget_unwanted, settled_config, wants_visit};
pub(crate) use gates::reconfig_disabled;
pub use manual::manual_steps;
pub use memory::Memory;
pub use pods::{Cause, Glimpse, Notes, Proposal, SizeReading, fingerprint_of, notes, tidy};
pub use record::MAX_CHANGES;
pub use step::{Eviction, SetAside, Step, StepKind};
pub use wait::{Wait, WaitKind, WaitReason};

use crate::orders::{Policy, Roster};
use view::View;

/// All that a decision may depend on. The mode is not part of it, so `Observe` shows what `Repair` would do.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub assessment: &'a Assessment,
    pub roster: &'a Roster,
    pub policy: &'a Policy,
    /// Must have observed `assessment`.
    pub memory: &'a Memory,
    /// Whether only the steps that need no alert may be taken.
    pub awaits_alert: bool,
    pub now: Instant,
}

/// What one member calls for: a step, or the reason why not yet.
pub type Plan = Result<Step, Wait>;

pub fn plan(situation: Situation<'_>) -> Plan {
    let view = match gates::pass(situation) {
        Err(split) if split.reason == WaitReason::SecondEnsemble => return beside_second_ensemble(situation, split),
        view => view?,
    };
    if let Some(barred) = situation.memory.custody.barred() {
        return Err(barred.clone());
    }
    if let Some(step) = admit::finish_readmission(&view) {
        return step.and_then(|step| pace::after_setback(&view, &step).map(|()| step));
    }
    let mut waits = Vec::new();
    for candidate in candidates(&view) {
        match candidate.and_then(|step| pace::pass(&view, step)) {
            Ok(step) => return Ok(step),
            Err(wait) => waits.push(wait),
        }
    }
    // A visit that has failed is worth showing even when no step is due.
    waits.extend(situation.memory.setbacks(None).filter(|setback| setback.due > Some(situation.now)).cloned());
    // What needs a person is shown before what needs only time, and ends no later than the first timer.
    let due = waits.iter().filter_map(|wait| wait.due).min();
    let gravest = waits.into_iter().min_by_key(|wait| (wait.reason.kind(), wait.due, wait.reason));
    Err(Wait { due, ..gravest.unwrap_or_else(|| WaitReason::NothingToDo.because("The config is as wanted.")) })
}

/// Votes are given before any is taken, so that the tolerance never dips on the way.
fn candidates(view: &View<'_>) -> impl Iterator<Item = Plan> {
    let mut admissions = admit::candidates(view);
    admissions.extend(relocate::candidates(view));
    let drains = drain::candidates(view, &admissions);
    let rebuild = pods::approved(view);
    let evictions = if rebuild.is_some() { Vec::new() } else { pods::candidates(view) };
    let (removals, demotions) = (remove::candidates(view), demote::candidates(view));
    [admissions, Vec::from_iter(rebuild), removals, demotions, drains, evictions].into_iter().flatten()
}

/// Every step that is due, and not only the first. `None` while too little is seen to tell.
pub fn due_steps(situation: Situation<'_>) -> Option<Vec<Step>> {
    let view = gates::pass(situation).ok().filter(|view| view.census.is_complete())?;
    Some(candidates(&view).filter_map(|plan| pace::pass(&view, plan.ok()?).ok()).collect())
}

/// The approved rebuild of a member of the second ensemble is the one step that may be taken beside it.
fn beside_second_ensemble(situation: Situation<'_>, split: Wait) -> Plan {
    let Ok(view) = gates::pass_beside_second_ensemble(situation) else { return Err(split) };
    let is_apart =
        |step: &Step| view.assessment.member_at(&step.member).is_some_and(|it| it.standing == Standing::SecondEnsemble);
    match (pods::approved(&view).filter(|plan| plan.as_ref().map_or(true, is_apart)), situation.memory.custody.barred())
    {
        (Some(_), Some(barred)) => Err(barred.clone()),
        (Some(plan), None) => pace::pass(&view, plan?),
        (None, None) => Err(match pods::advice(&view) {
            Some(advice) => split.reason.because(advice),
            None => split,
        }),
        (None, Some(_)) => Err(split),
    }
}

/// The step that will fall due if nothing changes but the time, and an alert fires where one is needed.
pub fn forecast(mut situation: Situation<'_>) -> Option<Step> {
    situation.awaits_alert = false;
    loop {
        match plan(situation) {
            Ok(step) => return Some(step),
            Err(wait) => situation.now = wait.due.filter(|&due| due > situation.now)?,
        }
    }
}
