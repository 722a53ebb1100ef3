//! A plan, with the mode and the right to act applied to it.

use crate::orders::{Mode, Orders};
use crate::plan::{Situation, Step, Wait, WaitKind, WaitReason, forecast, plan};
use crate::switch::Guard;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Act(Step),
    Wait {
        wait: Wait,
        /// The step that is held back, or that will fall due if nothing changes.
        next: Option<Step>,
    },
}

impl Decision {
    pub fn make(situation: Situation<'_>, orders: &Orders, permit: Result<(), Wait>) -> Self {
        let permit = match orders.mode {
            Mode::Observe if Guard::ObserveMode.is_off() => permit,
            Mode::Observe => Err(WaitReason::ObserveMode.because("A step is due, but the mode is Observe.")),
            Mode::OnAlert | Mode::Repair => permit,
        };
        // A hold shows even when no step is due, but does not hide trouble in the ensemble.
        let plan = match (plan(situation), &orders.hold) {
            (Err(wait), Some(hold)) if [&wait, hold].iter().all(|it| it.reason.kind() == WaitKind::Unrepairable) => {
                Err(hold.clone())
            }
            (Err(wait), _) if wait.reason.kind() <= WaitKind::Blocked => Err(wait),
            (_, Some(hold)) => Err(hold.clone()),
            (plan, None) => plan,
        };
        match (plan, permit) {
            (Ok(step), Ok(())) => Self::Act(step),
            (Ok(step), Err(wait)) => Self::Wait { wait, next: Some(step) },
            (Err(wait), _) => Self::Wait { wait, next: forecast(situation) },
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
