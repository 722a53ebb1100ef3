//! The latest report of every ensemble, for `/metrics` and the status page.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;
use zk_exporter::assess::Verdict;
use zk_exporter::metrics::{Exposition, Scope, Selection, legacy};
use zk_exporter::web::{EnsemblePanel, Panel, Post, Scrape, Site, StatusCode, UnknownEnsemble};

use crate::layers::alerts::{ALERTS_OFF, Inbox, Receiver};
use crate::layers::lease::{Tenure, is_held};
use crate::layers::model::Key;
use crate::layers::planner::Decision;
use crate::layers::report::{GuardReport, HolderReport, Report, panel, record_guard, record_metrics, record_posts};
use crate::layers::safety::NO_ALERT;

/// Gives the latest report, which there is none of until the first probe.
pub type ReportSource = Arc<dyn Fn() -> Option<Report> + Send + Sync>;

#[derive(Clone)]
#[non_exhaustive]
pub struct Registration {
    pub reports: ReportSource,
    /// Absent where there is no Lease.
    pub tenure: Option<watch::Receiver<Option<Tenure>>>,
    /// Absent where alerts are of no use.
    pub inbox: Option<Inbox>,
    /// Absent where there are no pods.
    pub guard: Option<Arc<dyn Fn() -> GuardReport + Send + Sync>>,
    /// Absent where there is no Lease. It gives nothing unless another replica has written the status.
    pub holder: Option<Arc<dyn Fn() -> Option<HolderReport> + Send + Sync>>,
}

impl Registration {
    pub fn new(
        reports: watch::Receiver<Option<Report>>,
        tenure: Option<watch::Receiver<Option<Tenure>>>,
        inbox: Option<Inbox>,
    ) -> Self {
        Self { reports: Arc::new(move || reports.borrow().clone()), tenure, inbox, guard: None, holder: None }
    }

    fn holds_lease(&self) -> bool {
        self.tenure.as_ref().is_none_or(|tenure| is_held(&tenure.borrow()))
    }
}

/// It serves the assessments that were last planned from, and never probes, so a graph shows what the autopilot saw.
#[derive(Default)]
pub struct Registry {
    registrations: Mutex<BTreeMap<Key, Registration>>,
    ready: AtomicBool,
    notice: Mutex<Option<String>>,
    pub(crate) selection: Selection,
    receiver: Receiver,
}

impl Registry {
    pub fn new(selection: Selection, receiver: Receiver) -> Arc<Self> {
        Arc::new(Self { selection, receiver, ..Self::default() })
    }

    pub fn register(&self, key: Key, registration: Registration) {
        self.registrations().insert(key, registration);
    }

    pub fn unregister(&self, key: &Key) {
        self.registrations().remove(key);
    }

    /// Says that every ensemble there is has been registered.
    pub fn set_ready(&self) {
        self.ready.store(true, Ordering::Relaxed);
    }

    /// Says what keeps the list of ensembles from being current, or that nothing does any more.
    pub fn set_notice(&self, notice: Option<String>) {
        *self.notice.lock().unwrap_or_else(PoisonError::into_inner) = notice;
    }

    /// Adds what an engine cannot know: that the alert which it waits for cannot come.
    pub fn annotate(&self, mut report: Report) -> Report {
        if let Decision::Wait { wait, .. } = &mut report.decision
            && wait.reason == NO_ALERT
            && !self.receiver.is_on()
        {
            wait.message = format!("{} {}", wait.message, ALERTS_OFF);
        }
        report
    }

    fn inbox(&self, key: &Key) -> Option<Inbox> {
        self.registrations().get(key)?.inbox.clone()
    }

    fn registrations(&self) -> MutexGuard<'_, BTreeMap<Key, Registration>> {
        self.registrations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those that were asked for. Each report is read in its turn, so that a scrape keeps no outdated ones alive.
    fn chosen(&self, scrape: &Scrape) -> Result<Vec<(Key, Registration)>, UnknownEnsemble> {
        let registrations = self.registrations();
        let chosen = scrape.choose(registrations.iter().collect(), |(key, _), name| key.answers_to(name))?;
        Ok(chosen.into_iter().map(|(key, entry)| (key.clone(), entry.clone())).collect())
    }
}

impl Site for Registry {
    const PROGRAM: &str = "zk-autopilot";
    const DEFAULT_ADDRESS: &str = ":9142";
    const TAKES_ALERTS: bool = true;

    async fn metrics(&self, scrape: &Scrape) -> Result<Exposition, UnknownEnsemble> {
        let (mut out, unknown) = (Exposition::bounded(), Verdict::default());
        for (position, (key, entry)) in self.chosen(scrape)?.into_iter().enumerate() {
            let (report, scope) = ((entry.reports)(), Scope::ensemble(&key.name));
            let scope =
                key.namespace.iter().fold(scope, |scope, namespace| scope.with("ensemble_namespace", namespace));
            let assessment = report.as_ref().map_or(&unknown, |report| &report.assessment);
            let record = |out: &mut Exposition| {
                self.selection.record_verdict(out, &scope, &legacy::Labels { scope: &scope, typed: None }, assessment);
                let is_alerting = entry.inbox.as_ref().is_some_and(|inbox| inbox.alarm.is_firing());
                record_metrics(out, &scope, report.as_ref(), entry.holds_lease(), is_alerting);
                entry.guard.iter().for_each(|guard| record_guard(out, &scope, &guard()));
            };
            out.add_ensemble(position, assessment, record).await;
        }
        self.receiver.counted().for_each(|(outcome, count)| record_posts(&mut out, outcome.into(), count));
        Ok(self.selection.finish(out, Self::PROGRAM))
    }

    async fn panels(&self, scrape: &Scrape) -> Result<Vec<Panel>, UnknownEnsemble> {
        Ok(self.ensemble_panels(scrape).await?.into_iter().map(Into::into).collect())
    }

    async fn ensemble_panels(&self, scrape: &Scrape) -> Result<Vec<EnsemblePanel>, UnknownEnsemble> {
        let show = |(key, entry): (Key, Registration)| {
            let (report, lease_held) = ((entry.reports)().map(|report| self.annotate(report)), entry.holds_lease());
            panel(&key, report.as_ref(), lease_held, entry.holder.filter(|_| !lease_held).and_then(|read| read()))
        };
        Ok(self.chosen(scrape)?.into_iter().map(show).collect())
    }

    fn ensemble_count(&self) -> usize {
        self.registrations().len()
    }

    fn notice(&self) -> Option<String> {
        let unlisted =
            || "The API server has not listed the resources yet. If that lasts, the log says why.".to_owned();
        self.notice
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
            .or_else(|| self.readiness().err().map(|_| unlisted()))
    }

    async fn alerts(&self, post: Post) -> (StatusCode, String) {
        self.receiver.answer(post, |key| self.readiness().map(|()| self.inbox(key))).await
    }

    fn readiness(&self) -> Result<(), &'static str> {
        if self.ready.load(Ordering::Relaxed) { Ok(()) } else { Err("the resources have not been listed yet") }
    }
}
