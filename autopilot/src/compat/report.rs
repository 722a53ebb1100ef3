//! What a pilot last saw, decided and did, and the ways of showing it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::Instant;
use zk_exporter::assess::Assessment;
use zk_exporter::metrics::{Exposition, Selection};
use zk_exporter::timeline::Timeline;
use zk_exporter::web::{EnsemblePanel, Panel, Post, Scrape, Site, StatusCode, UnknownEnsemble};

use super::convert;
use super::decision::{Brief, Decision};
use super::ledger::{Entry, Ledger, Verdict};
use super::plan::Notes;
use super::step::StepKind;
use crate::layers::alerts::{Inbox, Receiver};
use crate::layers::http::{Registration, Registry};
use crate::layers::lease::Tenure;
pub use crate::layers::model::Key;
pub use crate::layers::report::RECENT_STEPS;
use crate::layers::{journal, report};

pub mod log {
    use super::{Assessment, Decision, Report, report};

    pub fn changes(previous: Option<&Report>, assessment: &Assessment, decision: &Decision) {
        let decided = previous.map(|it| it.decision.clone().into());
        let before = previous.map(|it| (*it.assessment).clone().into());
        report::log_changes(
            before.as_ref().zip(decided.as_ref()),
            &assessment.clone().into(),
            &decision.clone().into(),
        );
    }
}

pub mod metrics {
    pub use crate::layers::report::{FAMILIES, metric_reference as reference};
}

#[derive(Clone, Debug)]
pub struct Report {
    pub brief: Brief,
    /// The assessment that `decision` was made from.
    pub assessment: Arc<Assessment>,
    pub decision: Decision,
    /// When it was decided.
    pub time: Instant,
    pub notes: Notes,
    /// The steps that have been recorded in `Observe` mode and are still called for. `None` where others record them.
    pub due: Option<BTreeSet<String>>,
    pub looks: u64,
    /// As it was last read, while the ensemble is ours and we may act.
    pub ledger: Option<Arc<Ledger>>,
    /// The latest steps that this process has tried, or has found that a predecessor tried. Oldest first.
    pub steps: Vec<Entry>,
    /// How many have ever been put into `steps`.
    pub step_total: usize,
    /// Of this process's own steps.
    pub step_counts: BTreeMap<(StepKind, Verdict), u32>,
}

impl Report {
    pub fn succeed(
        previous: Option<Self>,
        brief: Brief,
        assessment: Arc<Assessment>,
        decision: Decision,
        time: Instant,
    ) -> Self {
        let assessment = Arc::new(Arc::unwrap_or_clone(assessment).into());
        report::Report::succeed(previous.map(Into::into), brief.into(), assessment, decision.into(), time).into()
    }

    pub fn steps_after(&self, known: usize) -> &[Entry] {
        &self.steps[self.steps.len().saturating_sub(self.step_total.saturating_sub(known))..]
    }

    pub fn record(&mut self, entry: &Entry) {
        self.change(|report| report.record(&entry.clone().into()));
    }

    pub fn take_in(&mut self, ledger: &Ledger, now: Timestamp) {
        self.change(|report| report.take_in(&ledger.clone().into(), now));
    }

    fn change(&mut self, change: impl FnOnce(&mut report::Report)) {
        let mut report = self.clone().into();
        change(&mut report);
        *self = report.into();
    }
}

impl From<Report> for report::Report {
    fn from(report: Report) -> Self {
        let (steps, mut timeline): (Vec<journal::Entry>, _) = (convert(report.steps), Timeline::default());
        timeline.record(steps.iter().filter_map(report::step_entry));
        Self {
            timeline: timeline.into(),
            spec: report.brief.into(),
            assessment: Arc::new(Arc::unwrap_or_clone(report.assessment).into()),
            decision: report.decision.into(),
            time: report.time,
            notes: report.notes.into(),
            due: report.due,
            probes: report.looks,
            ledger: report.ledger.map(|ledger| Arc::new(Arc::unwrap_or_clone(ledger).into())),
            steps,
            step_total: report.step_total,
            step_counts: report
                .step_counts
                .into_iter()
                .map(|((kind, outcome), count)| ((kind.to_string(), outcome), count))
                .collect(),
        }
    }
}

impl From<report::Report> for Report {
    fn from(report: report::Report) -> Self {
        Self {
            brief: report.spec.into(),
            assessment: Arc::new(Arc::unwrap_or_clone(report.assessment).into()),
            decision: report.decision.into(),
            time: report.time,
            notes: report.notes.into(),
            due: report.due,
            looks: report.probes,
            ledger: report.ledger.map(|ledger| Arc::new(Arc::unwrap_or_clone(ledger).into())),
            steps: convert(report.steps),
            step_total: report.step_total,
            step_counts: report
                .step_counts
                .into_iter()
                .map(|((kind, outcome), count)| ((StepKind::named(&kind, false), outcome), count))
                .collect(),
        }
    }
}

pub fn recent_steps(steps: &[Entry]) -> Vec<&Entry> {
    let numbered = (0..).zip(steps).map(|(number, entry)| journal::Entry { number, ..entry.clone().into() });
    report::recent_steps(&Vec::from_iter(numbered)).iter().map(|entry| &steps[entry.number as usize]).collect()
}

pub async fn pause_unless_stopped(reports: &mut watch::Receiver<Option<Report>>, pause: Duration) -> bool {
    report::pause_unless_stopped(reports, pause).await
}

#[derive(Clone)]
pub struct Pin {
    pub reports: watch::Receiver<Option<Report>>,
    /// Absent where there is no Lease.
    pub tenure: Option<watch::Receiver<Option<Tenure>>>,
    /// Absent where alerts are of no use.
    pub inbox: Option<Inbox>,
}

/// The latest report of every ensemble, for `/metrics` and the status page.
#[derive(Default)]
pub struct Board(pub(super) Arc<Registry>);

impl Board {
    pub fn new(selection: Selection, receiver: Receiver) -> Arc<Self> {
        Arc::new(Self(Registry::new(selection, receiver)))
    }

    pub fn pin(&self, key: Key, Pin { reports, tenure, inbox }: Pin) {
        let reports = Arc::new(move || reports.borrow().clone().map(Into::into));
        self.0.register(key, Registration { reports, tenure, inbox, guard: None, holder: None });
    }

    pub fn unpin(&self, key: &Key) {
        self.0.unregister(key);
    }

    pub fn set_ready(&self) {
        self.0.set_ready();
    }

    pub fn annotate(&self, report: Report) -> Report {
        self.0.annotate(report.into()).into()
    }
}

impl Site for Board {
    const PROGRAM: &str = Registry::PROGRAM;
    const DEFAULT_ADDRESS: &str = Registry::DEFAULT_ADDRESS;
    const TAKES_ALERTS: bool = Registry::TAKES_ALERTS;

    async fn metrics(&self, scrape: &Scrape) -> Result<Exposition, UnknownEnsemble> {
        self.0.metrics(scrape).await
    }

    async fn panels(&self, scrape: &Scrape) -> Result<Vec<Panel>, UnknownEnsemble> {
        self.0.panels(scrape).await
    }

    async fn ensemble_panels(&self, scrape: &Scrape) -> Result<Vec<EnsemblePanel>, UnknownEnsemble> {
        self.0.ensemble_panels(scrape).await
    }

    fn ensemble_count(&self) -> usize {
        self.0.ensemble_count()
    }

    async fn alerts(&self, post: Post) -> (StatusCode, String) {
        self.0.alerts(post).await
    }

    fn readiness(&self) -> Result<(), &'static str> {
        self.0.readiness()
    }
}
