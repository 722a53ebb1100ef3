//! What a program gives the status page about one ensemble.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use crate::assess::{Assessment, Health, Verdict};
use crate::timeline::{Timeline, Wait};

pub struct Panel {
    /// As `?ensemble=` takes it.
    pub name: String,
    pub assessment: Arc<Assessment>,
    /// Of the assessment.
    pub age: Duration,
    pub autopilot: Option<Autopilot>,
}

/// A [`Panel`] with the whole verdict.
#[non_exhaustive]
pub struct EnsemblePanel {
    pub name: String,
    pub assessment: Arc<Verdict>,
    pub age: Duration,
    pub autopilot: Option<Autopilot>,
    pub timeline: Arc<Timeline>,
    /// The other replica that `autopilot` tells of, where this one does not hold the Lease.
    pub holder: Option<String>,
}

impl From<Panel> for EnsemblePanel {
    fn from(Panel { name, assessment, age, autopilot }: Panel) -> Self {
        Self::new(name, Arc::new(Arc::unwrap_or_clone(assessment).into()), age, autopilot)
    }
}

impl From<EnsemblePanel> for Panel {
    fn from(EnsemblePanel { name, assessment, age, autopilot, .. }: EnsemblePanel) -> Self {
        Self { name, assessment: Arc::new(Arc::unwrap_or_clone(assessment).into()), age, autopilot }
    }
}

impl EnsemblePanel {
    pub fn new(name: String, assessment: Arc<Verdict>, age: Duration, autopilot: Option<Autopilot>) -> Self {
        Self { name, assessment, age, autopilot, timeline: Arc::default(), holder: None }
    }

    pub fn with_timeline(self, timeline: Arc<Timeline>) -> Self {
        Self { timeline, ..self }
    }

    /// Since and until when the autopilot waits for what is shown.
    pub(super) fn wait(&self) -> Option<&Wait> {
        let shown = self.autopilot.as_ref()?.waiting.as_ref()?;
        self.timeline.wait().filter(|wait| wait.reason == shown.reason)
    }

    pub(super) fn health(&self) -> Health {
        self.assessment.health()
    }

    pub(super) fn needs_attention(&self) -> bool {
        self.health() != Health::Healthy || self.is_blocked()
    }

    pub(super) fn urgency(&self) -> impl Ord {
        let tolerance = self.needs_attention().then_some(Reverse(self.assessment.failure_tolerance));
        (self.health(), self.is_blocked(), tolerance)
    }

    fn is_blocked(&self) -> bool {
        self.autopilot.as_ref().is_some_and(|autopilot| {
            autopilot.proposal.is_some() || autopilot.waiting.as_ref().is_some_and(|waiting| waiting.blocked)
        })
    }
}

/// What the autopilot makes of the assessment.
#[derive(Default, Serialize)]
pub struct Autopilot {
    /// Absent while it has no usable orders.
    pub mode: Option<String>,
    /// Whether this replica holds the Lease. Absent where there is none.
    pub lease_held: Option<bool>,
    /// Being taken, unless it is `waiting`.
    pub next_step: Option<NextStep>,
    pub waiting: Option<Waiting>,
    pub proposal: Option<Rebuild>,
    /// What pravega's `CLUSTER_SIZE` says, if that is wrong.
    pub stale_cluster_size: Option<u32>,
    /// Newest first.
    pub recent_steps: Vec<PastStep>,
}

#[derive(Serialize)]
pub struct NextStep {
    pub step: &'static str,
    pub member: String,
    pub message: String,
}

#[derive(Serialize)]
pub struct Waiting {
    pub reason: &'static str,
    pub message: String,
    /// Whether a person or the ensemble must put something right first.
    pub blocked: bool,
    /// Whether no step is called for.
    pub idle: bool,
}

/// A rebuild that needs a person's approval.
#[derive(Serialize)]
pub struct Rebuild {
    pub pod: String,
    pub message: String,
    /// The writes that it would set aside.
    pub set_aside: String,
    pub claims: Vec<String>,
    /// Shows the evidence, and approves.
    pub command: String,
}

#[derive(Serialize)]
pub struct PastStep {
    /// RFC 3339, in UTC.
    pub time: String,
    pub step: &'static str,
    pub member: String,
    pub outcome: &'static str,
    pub message: String,
    pub by: String,
}
