//! Writes the status. It runs apart from the pilot, so that a slow API server delays no probe.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{DynamicObject, PostParams};
use serde::Deserialize;
use tokio::sync::watch;
use tracing::warn;

use super::Context;
use super::api::{self, ApiError, CALL_TIMEOUT, bounded};
use super::status::{Subject, is_ailing, status};
use crate::lease::Tenure;
use crate::report::{Report, pause_unless_stopped};
use crate::resource::EnsembleStatus;
use crate::retry::Retry;

pub struct Scribe {
    context: Arc<Context>,
    resource: watch::Receiver<Arc<DynamicObject>>,
    reports: watch::Receiver<Option<Report>>,
    tenure: watch::Receiver<Option<Tenure>>,
}

impl Scribe {
    pub fn new(
        context: Arc<Context>,
        resource: watch::Receiver<Arc<DynamicObject>>,
        reports: watch::Receiver<Option<Report>>,
        tenure: watch::Receiver<Option<Tenure>>,
    ) -> Self {
        Self { context, resource, reports, tenure }
    }

    /// Runs until the pilot has stopped and its last report has been dealt with.
    pub async fn run(mut self) {
        let mut retry = Retry::new(Duration::from_millis(200), Duration::from_secs(10));
        loop {
            let last = self.reports.has_changed().is_err();
            let report = self.reports.borrow_and_update().clone().map(|report| self.context.board.annotate(report));
            let written = match &report {
                Some(report) => self.write_status(report).await,
                None => Ok(()),
            };
            match written {
                _ if last => return,
                Ok(()) => {
                    retry.reset();
                    tokio::select! {
                        _ = self.reports.changed() => {}
                        // Someone else may have edited the status.
                        Ok(()) = self.resource.changed() => {}
                    }
                }
                Err(error) => {
                    if !error.is_conflict() {
                        warn!("cannot write the status, and will try again: {error}");
                    }
                    pause_unless_stopped(&mut self.reports, retry.pause()).await;
                }
            }
        }
    }

    async fn write_status(&mut self, report: &Report) -> Result<(), ApiError> {
        let cached = self.resource.borrow_and_update().clone();
        if self.revised(&cached, report).is_none() {
            return Ok(());
        }
        // The cache may not have our own last write yet, so the decision is made again on the object itself.
        let api = api::ensembles(&self.context.client, cached.namespace().as_deref());
        let live = bounded(CALL_TIMEOUT, api.get_opt(&cached.name_any())).await?;
        let Some(mut live) = live.filter(|live| live.uid() == cached.uid()) else { return Ok(()) };
        let Some(status) = self.revised(&live, report) else { return Ok(()) };
        live.data["status"] = serde_json::to_value(status).map_err(kube::Error::SerdeError)?;
        bounded(CALL_TIMEOUT, api.replace_status(&cached.name_any(), &PostParams::default(), &live)).await?;
        Ok(())
    }

    /// The status to write, if we hold the Lease and it differs from the one in `resource`.
    fn revised(&self, resource: &DynamicObject, report: &Report) -> Option<EnsembleStatus> {
        self.tenure.borrow().filter(|tenure| tenure.holds(Instant::now()))?;
        let stored = EnsembleStatus::deserialize(&resource.data["status"]).unwrap_or_default();
        let identity = &self.context.settings.identity;
        let (name, retire) =
            (resource.name_any(), Vec::deserialize(&resource.data["spec"]["retire"]).unwrap_or_default());
        let (lookups, deployment) =
            (&self.context.lookups, report.brief.orders.as_ref().ok().and_then(|orders| orders.roster.deployment()));
        let has_ip = |address| deployment.and_then(|it| it.pods.get(address)).is_some_and(|pod| pod.ip.is_some());
        let ailing = report.assessment.members.iter().filter(|member| is_ailing(member) && has_ip(&member.address));
        let subject = Subject {
            name: &name,
            generation: resource.metadata.generation,
            retire: &retire,
            stored: &stored,
            names: ailing
                .filter_map(|it| Some((it.address.clone(), lookups.addresses(&it.address.host.to_string())?)))
                .collect(),
            lacks_grant: deployment.is_some_and(|it| it.may_restart && lookups.may_evict(&it.namespace) == Some(false)),
            lease_duration: self.context.settings.lease_duration,
        };
        Some(status(report, &subject, identity, Timestamp::now())).filter(|new| *new != stored)
    }
}
