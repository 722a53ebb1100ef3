//! Asks each repair in turn, and has the safety checks judge what it drafts.

use std::ops::Deref;

use zk_exporter::membership::Membership;

use super::ledger_sync::keeps_ledger;
use crate::layers::model::{Draft, Wait, WaitKind, wait_reasons};
use crate::layers::repairs::{Needs, REPAIRS, Repair};
use crate::layers::safety::{Consent, MEMBER_NOT_READY, judge, with_dynamic_config, with_leader};
use crate::layers::track::{QUORUM_LOST, SECOND_ENSEMBLE, Situation};

wait_reasons! {
    /// The config is as wanted.
    pub NOTHING_TO_DO: Idle = "nothing_to_do";
}

/// A draft that has passed every check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    pub draft: Draft,
    /// The config that was assessed, which is empty where none is known. A reconfig fails on any other.
    pub before: Membership,
}

impl Deref for Step {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl Step {
    pub fn result(&self) -> Membership {
        self.action.result(&self.before)
    }
}

/// The repairs to ask, in order.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Planner(pub(crate) &'static [&'static Repair]);

impl Default for Planner {
    fn default() -> Self {
        Self(REPAIRS)
    }
}

impl Planner {
    #[cfg(feature = "switches")]
    pub fn of(repairs: &'static [&'static Repair]) -> Self {
        Self(repairs)
    }

    pub fn plan(self, situation: Situation<'_>) -> Result<Step, Wait> {
        let (steps, mut waits, unmet) = self.ask(situation);
        if let Some(step) = steps.into_iter().next() {
            return Ok(step);
        }
        // Where the config cannot be changed, the members can still be repaired.
        if unmet.as_ref().is_none_or(|unmet| unmet.reason.kind == WaitKind::Unrepairable && keeps_ledger(situation)) {
            situation.tracker.ledger.blocked().cloned().map_or(Ok(()), Err)?;
            // A session that has failed is worth showing even when no step is due.
            waits.extend(situation.tracker.backoff(None, situation.now).cloned());
        }
        // What needs a person is shown before what needs only time, and ends no later than the first timer.
        let due = waits.iter().filter_map(|wait| wait.due).min();
        let gravest = waits.into_iter().min_by_key(|wait| (wait.reason.kind, wait.due, wait.reason.rank));
        let is_off = |wait: &Wait, unmet: &Wait| {
            let says_so =
                |repair: &&Repair| matches!(repair.terms.consent, Consent::Setting(_, off) if off == wait.reason);
            wait.reason.kind == WaitKind::Idle && (unmet.reason == QUORUM_LOST || self.0.iter().any(says_so))
        };
        // A refusal that is tried again, such as that of a missing grant, keeps its own reason.
        let awaits_person = |wait: &Wait| wait.reason.kind == WaitKind::Blocked && wait.due.is_none();
        Err(match (gravest, unmet) {
            // Until a person agrees to its cure, the finding itself is what stops the other repairs.
            (Some(cure), Some(unmet)) if unmet.reason == SECOND_ENSEMBLE && awaits_person(&cure) => {
                unmet.reason.because(cure.message)
            }
            // That a repair is off does not make an outage idle.
            (Some(off), Some(unmet)) if unmet.reason.kind == WaitKind::Blocked && is_off(&off, &unmet) => {
                unmet.reason.because(format!("{} {}", unmet.message, off.message))
            }
            // That the config cannot be changed is not what keeps a member from its repair.
            (None, Some(unmet)) if unmet.reason.kind == WaitKind::Unrepairable => {
                awaited_member(situation).unwrap_or(unmet)
            }
            (gravest, unmet) => gravest.or(unmet).unwrap_or_else(|| NOTHING_TO_DO.because("The config is as wanted.")),
        }
        .until(due))
    }

    /// The steps that are due, why other drafts are not, and the first need of a repair that is not met.
    fn ask(self, situation: Situation<'_>) -> (Vec<Step>, Vec<Wait>, Option<Wait>) {
        let (mut steps, mut waits, mut unmet) = (Vec::new(), Vec::new(), None);
        let usual = with_dynamic_config(situation, &[]);
        for Repair { needs, terms, .. } in self.0 {
            let drafts = match *needs {
                Needs::Nothing(draft) => Ok(draft(situation)),
                Needs::Leader(draft) => with_leader(situation, terms.beside).map(|_| draft(situation)),
                Needs::DynamicConfig(draft) => match &usual {
                    Err(_) if !terms.beside.is_empty() => {
                        with_dynamic_config(situation, terms.beside).map(|view| draft(&view))
                    }
                    usual => usual.as_ref().map(draft).map_err(Wait::clone),
                },
            };
            for draft in drafts.map_err(|wait| _ = unmet.get_or_insert(wait)).unwrap_or_default() {
                match draft.and_then(|draft| Ok(Step { before: judge(situation, terms, &draft)?, draft })) {
                    Ok(step) => steps.push(step),
                    Err(wait) => waits.push(wait),
                }
            }
        }
        (steps, waits, unmet)
    }

    /// Every step that is due, and not only the first. `None` while too little is seen to tell.
    pub fn due_steps(self, situation: Situation<'_>) -> Option<Vec<Step>> {
        let (steps, _, unmet) = self.ask(situation);
        let sees_all = situation.assessment.census.map_or(situation.has_quorum(), |census| census.is_complete());
        let is_asked = unmet.is_none_or(|unmet| unmet.reason.kind == WaitKind::Unrepairable && keeps_ledger(situation));
        let is_on_member = steps.iter().any(|step| step.action.instance().is_some());
        (is_on_member || (sees_all && (is_asked || !steps.is_empty()))).then_some(steps)
    }

    /// The step that will fall due if nothing changes but the time, and an alert fires where one is needed.
    pub fn forecast(self, mut situation: Situation<'_>) -> Option<Step> {
        situation.awaits_alert = false;
        loop {
            match self.plan(situation) {
                Ok(step) => return Some(step),
                Err(wait) => situation.now = wait.due.filter(|&due| due > situation.now)?,
            }
        }
    }
}

fn awaited_member(situation: Situation<'_>) -> Option<Wait> {
    let mut wanted = situation.members.wanted().filter_map(|entry| situation.assessment.member_at(&entry.address));
    let member = wanted.find(|member| member.role.is_none())?;
    let is_watched = !situation.consents.settings.is_empty() && keeps_ledger(situation);
    is_watched.then(|| MEMBER_NOT_READY.because(format!("Waiting for {} to join the quorum.", member.label())))
}
