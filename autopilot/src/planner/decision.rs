//! A plan, with the mode and the right to act applied to it.

use super::demotions::price_of_demotions;
use super::ledger_sync::keeps_ledger;
use super::plan::{Planner, Step};
use crate::layers::model::{Check, DesiredState, Mode, Wait, WaitKind, require, wait_reasons};
use crate::layers::track::{QUORUM_LOST, Situation};

wait_reasons! {
    /// A step is due, and the mode is `Observe`.
    pub OBSERVE_MODE: Idle = "observe_mode";
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    Act(Step),
    Wait {
        wait: Wait,
        /// The step that is held back, or that will fall due if nothing changes.
        next: Option<Step>,
    },
}

impl Decision {
    pub fn make(planner: Planner, situation: Situation<'_>, desired: &DesiredState, may_act: Result<(), Wait>) -> Self {
        // What a recovery does to the members looks like trouble, and is none of ours.
        if let Some(hold) = desired.hold.clone().filter(|_| desired.is_recovering()) {
            return Self::Wait { wait: hold, next: None };
        }
        let observes = || OBSERVE_MODE.because("A step is due, but the mode is Observe.");
        let may_act = require(Check::ObserveMode, desired.mode != Mode::Observe, observes).and(may_act);
        // A hold shows even when no step is due, but does not hide trouble in the ensemble.
        let plan = match (planner.plan(situation), &desired.hold) {
            (Err(wait), Some(hold))
                if wait.reason.kind == WaitKind::Unrepairable
                    && (hold.reason.kind == WaitKind::Unrepairable || keeps_ledger(situation)) =>
            {
                Err(hold.clone())
            }
            (Err(wait), _) if wait.reason.kind <= WaitKind::Blocked => Err(wait),
            (_, Some(hold)) => Err(hold.clone()),
            (plan, None) => plan,
        };
        let plan = plan.map_err(|wait| match price_of_demotions(situation) {
            Some(price) if wait.reason == QUORUM_LOST => Wait { message: format!("{} {price}", wait.message), ..wait },
            _ => wait,
        });
        match (plan, may_act) {
            (Ok(step), Ok(())) => Self::Act(step),
            (Ok(step), Err(wait)) => Self::Wait { wait, next: Some(step) },
            (Err(wait), _) => Self::Wait { wait, next: planner.forecast(situation) },
        }
    }

    pub fn step(&self) -> Option<&Step> {
        match self {
            Self::Act(step) => Some(step),
            Self::Wait { next, .. } => next.as_ref(),
        }
    }

    pub fn wait(&self) -> Option<&Wait> {
        match self {
            Self::Act(_) => None,
            Self::Wait { wait, .. } => Some(wait),
        }
    }
}
