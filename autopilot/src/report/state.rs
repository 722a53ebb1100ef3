//! What an engine last saw, decided and did.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tokio::time::Instant;
use zk_exporter::assess::Verdict;
use zk_exporter::timeline::Timeline;

use super::log::log_step;
use super::recent::RECENT_STEPS;
use super::timeline::{record_ledger, step_entry};
use crate::layers::journal::{Entry, Ledger, StepOutcome};
use crate::layers::model::SpecSnapshot;
use crate::layers::planner::{Decision, Notes};

/// Well within the hour for which Kubernetes keeps an Event.
const RECENT: SignedDuration = SignedDuration::from_mins(30);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub spec: SpecSnapshot,
    /// The assessment that `decision` was made from.
    pub assessment: Arc<Verdict>,
    pub decision: Decision,
    /// When it was decided.
    pub time: Instant,
    pub notes: Notes,
    /// The steps that have been recorded in `Observe` mode and are still called for. `None` where others record them.
    pub due: Option<BTreeSet<String>>,
    pub probes: u64,
    /// As it was last read, while the ensemble is ours and we may act.
    pub ledger: Option<Arc<Ledger>>,
    /// The latest steps that this process has tried, or has found that a predecessor tried. Oldest first.
    pub steps: Vec<Entry>,
    /// How many have ever been put into `steps`.
    pub step_total: usize,
    /// Of this process's own steps.
    pub step_counts: BTreeMap<(String, StepOutcome), u32>,
    /// What this process has seen and done, and what it has read of others.
    pub timeline: Arc<Timeline>,
}

impl Report {
    /// The report that follows `previous`.
    pub fn succeed(
        previous: Option<Self>,
        spec: SpecSnapshot,
        assessment: Arc<Verdict>,
        decision: Decision,
        time: Instant,
    ) -> Self {
        match previous {
            Some(previous) => Self { spec, assessment, decision, time, probes: previous.probes + 1, ..previous },
            None => {
                let (notes, due, ledger, steps, step_total, step_counts, timeline) = Default::default();
                Self {
                    spec,
                    assessment,
                    decision,
                    time,
                    notes,
                    due,
                    probes: 1,
                    ledger,
                    steps,
                    step_total,
                    step_counts,
                    timeline,
                }
            }
        }
    }

    /// The steps after the first `known`, as far as they are still kept.
    pub fn steps_after(&self, known: usize) -> &[Entry] {
        &self.steps[self.steps.len().saturating_sub(self.step_total.saturating_sub(known))..]
    }

    /// Notes a step of this process's own.
    pub fn record(&mut self, entry: &Entry) {
        log_step(entry);
        *self.step_counts.entry((entry.step.clone(), entry.outcome)).or_default() += 1;
        Arc::make_mut(&mut self.timeline).record(step_entry(entry));
        self.list(entry);
    }

    /// A predecessor may have died before its last step had an Event, so a recent one is listed again.
    pub fn take_in(&mut self, ledger: &Ledger, now: Timestamp) {
        let last = ledger.steps.iter().rfind(|entry| entry.outcome != StepOutcome::Pending);
        let inherited = last.filter(|entry| {
            !self.steps.iter().any(|own| own.is_same_attempt(entry)) && now.duration_since(entry.time) < RECENT
        });
        inherited.into_iter().for_each(|entry| self.list(entry));
        record_ledger(Arc::make_mut(&mut self.timeline), ledger);
        self.ledger = Some(Arc::new(ledger.clone()));
    }

    fn list(&mut self, entry: &Entry) {
        self.steps.push(entry.clone());
        self.step_total += 1;
        self.steps.drain(..self.steps.len().saturating_sub(RECENT_STEPS));
    }
}

/// Waits out `pause`, and returns false as soon as the engine has stopped.
pub async fn pause_unless_stopped<T>(reports: &mut watch::Receiver<T>, pause: Duration) -> bool {
    tokio::time::timeout(pause, async { while reports.changed().await.is_ok() {} }).await.is_err()
}
