//! The latest report of every ensemble, for `/metrics` and the status page.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::watch;
use zk_exporter::assess::Assessment;
use zk_exporter::metrics::{Exposition, Scope, Selection, legacy};
use zk_exporter::web::{Panel, Post, Scrape, Site, StatusCode, UnknownEnsemble};

use super::Report;
use crate::alerts::{self, Inbox, Receiver};
use crate::lease::Tenure;
use crate::pilot::Decision;
use crate::plan::WaitReason;

/// Which ensemble. Only resources have a namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub namespace: Option<String>,
    pub name: String,
}

impl Key {
    /// A bare name stands for the ensembles of that name in every namespace.
    fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.to_string() == name
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.namespace.iter().try_for_each(|namespace| write!(f, "{namespace}/"))?;
        f.write_str(&self.name)
    }
}

#[derive(Clone)]
pub struct Pin {
    pub reports: watch::Receiver<Option<Report>>,
    /// Absent where there is no Lease.
    pub tenure: Option<watch::Receiver<Option<Tenure>>>,
    /// Absent where alerts are of no use.
    pub inbox: Option<Inbox>,
}

/// It serves the assessments that were last planned from, and never probes, so a graph shows what the autopilot saw.
#[derive(Default)]
pub struct Board {
    pins: Mutex<BTreeMap<Key, Pin>>,
    ready: AtomicBool,
    selection: Selection,
    receiver: Receiver,
}

impl Board {
    pub fn new(selection: Selection, receiver: Receiver) -> Arc<Self> {
        Arc::new(Self { selection, receiver, ..Self::default() })
    }

    pub fn pin(&self, key: Key, pin: Pin) {
        self.pins().insert(key, pin);
    }

    pub fn unpin(&self, key: &Key) {
        self.pins().remove(key);
    }

    /// Says that every ensemble there is has been pinned.
    pub fn set_ready(&self) {
        self.ready.store(true, Ordering::Relaxed);
    }

    /// Adds what a pilot cannot know: that the alert which it waits for cannot come.
    pub fn annotate(&self, mut report: Report) -> Report {
        if let Decision::Wait { wait, .. } = &mut report.decision
            && wait.reason == WaitReason::NoAlert
            && !self.receiver.is_on()
        {
            wait.message = format!("{} {}", wait.message, alerts::OFF);
        }
        report
    }

    fn inbox(&self, key: &Key) -> Option<Inbox> {
        self.pins().get(key)?.inbox.clone()
    }

    fn pins(&self) -> MutexGuard<'_, BTreeMap<Key, Pin>> {
        self.pins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn snapshot(&self) -> Vec<(Key, Option<Report>, bool)> {
        let held = |tenure: &watch::Receiver<Option<Tenure>>| tenure.borrow().is_some_and(|t| t.holds(Instant::now()));
        let entry = |(key, pin): (&Key, &Pin)| {
            (key.clone(), pin.reports.borrow().clone(), pin.tenure.as_ref().is_none_or(held))
        };
        self.pins().iter().map(entry).collect()
    }
}

impl Site for Board {
    const PROGRAM: &str = "zk-autopilot";
    const DEFAULT_ADDRESS: &str = ":9142";
    const TAKES_ALERTS: bool = true;

    async fn metrics(&self, scrape: &Scrape) -> Result<Exposition, UnknownEnsemble> {
        let chosen = scrape.choose(self.snapshot(), |(key, ..), name| key.answers_to(name))?;
        let (mut out, unknown) = (Exposition::default(), Assessment::default());
        for (key, report, lease_held) in chosen {
            let scope = Scope::ensemble(&key.name);
            let scope =
                key.namespace.iter().fold(scope, |scope, namespace| scope.with("ensemble_namespace", namespace));
            let assessment = report.as_ref().map_or(&unknown, |report| &report.assessment);
            self.selection.record(&mut out, &scope, &legacy::Labels { scope: &scope, typed: None }, assessment);
            let is_alerting = self.inbox(&key).is_some_and(|inbox| inbox.alarm.is_firing());
            super::metrics::record(&mut out, &scope, report.as_ref(), lease_held, is_alerting);
        }
        super::metrics::record_posts(&mut out, &self.receiver);
        Ok(self.selection.finish(out, Self::PROGRAM))
    }

    async fn panels(&self, scrape: &Scrape) -> Result<Vec<Panel>, UnknownEnsemble> {
        let chosen = scrape.choose(self.snapshot(), |(key, ..), name| key.answers_to(name))?;
        let panel = |(key, report, lease_held): (Key, Option<Report>, bool)| {
            super::panel::panel(&key, report.map(|report| self.annotate(report)).as_ref(), lease_held)
        };
        Ok(chosen.into_iter().map(panel).collect())
    }

    async fn alerts(&self, post: Post) -> (StatusCode, String) {
        self.receiver.answer(post, |key| self.readiness().map(|()| self.inbox(key))).await
    }

    fn readiness(&self) -> Result<(), &'static str> {
        if self.ready.load(Ordering::Relaxed) { Ok(()) } else { Err("the resources have not been listed yet") }
    }
}
