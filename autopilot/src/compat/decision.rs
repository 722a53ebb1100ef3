//! What a pilot was told, and what it decided.

use super::convert_result;
use super::orders::Orders;
use super::plan::Situation;
use super::step::{RELEASED_REPAIRS, Step};
use super::wait::Wait;
use crate::layers::model::SpecSnapshot;
use crate::layers::planner;

/// The orders as they stand, or why there are none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Brief {
    /// The generation of the resource that they come from.
    pub generation: Option<i64>,
    pub orders: Result<Orders, Wait>,
}

impl From<Brief> for SpecSnapshot {
    fn from(Brief { generation, orders }: Brief) -> Self {
        Self::new(generation, convert_result(orders))
    }
}

impl From<SpecSnapshot> for Brief {
    fn from(SpecSnapshot { generation, desired, .. }: SpecSnapshot) -> Self {
        Self { generation, orders: convert_result(desired) }
    }
}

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
        let make = |it: crate::layers::track::Situation<'_>| {
            planner::Decision::make(RELEASED_REPAIRS, it, &orders.clone().into(), convert_result(permit))
        };
        situation.with_current(make).into()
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

impl From<Decision> for planner::Decision {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Act(step) => Self::Act(step.into()),
            Decision::Wait { wait, next } => Self::Wait { wait: wait.into(), next: next.map(Into::into) },
        }
    }
}

impl From<planner::Decision> for Decision {
    fn from(decision: planner::Decision) -> Self {
        match decision {
            planner::Decision::Act(step) => Self::Act(step.into()),
            planner::Decision::Wait { wait, next } => Self::Wait { wait: wait.into(), next: next.map(Into::into) },
        }
    }
}
