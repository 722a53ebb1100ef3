//! Writes the status. It runs apart from the engine, so that a slow API server delays no probe.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::PostParams;
use tokio::sync::watch;
use tracing::warn;

use super::api;
use super::api::{ApiError, CALL_TIMEOUT, bounded};
use super::guard::Guard;
use super::resource::StoredEnsemble;
use super::shared::Shared;
use super::status::{Subject, build_status, is_unhealthy, needed_grants};
use crate::layers::crd::EnsembleStatus;
use crate::layers::lease::{Tenure, is_held};
use crate::layers::model::{DesiredState, Grant, Retry};
use crate::layers::report::{Report, pause_unless_stopped};

/// How long the timeline is left out after the API server has dropped it.
const OLDER_CRD_PAUSE: Duration = Duration::from_secs(300);

pub struct StatusWriter {
    shared: Arc<Shared>,
    resource: watch::Receiver<Arc<StoredEnsemble>>,
    reports: watch::Receiver<Option<Report>>,
    tenure: watch::Receiver<Option<Tenure>>,
    guard: Arc<Guard>,
    /// When the API server last dropped the timeline from a status.
    timeline_dropped: Option<Instant>,
}

impl StatusWriter {
    pub fn new(
        shared: Arc<Shared>,
        resource: watch::Receiver<Arc<StoredEnsemble>>,
        reports: watch::Receiver<Option<Report>>,
        tenure: watch::Receiver<Option<Tenure>>,
        guard: Arc<Guard>,
    ) -> Self {
        Self { shared, resource, reports, tenure, guard, timeline_dropped: None }
    }

    /// Runs until the engine has stopped and its last report has been dealt with.
    pub async fn run(mut self) {
        let mut retry = Retry::new(Duration::from_millis(200), Duration::from_secs(10));
        loop {
            let last = self.reports.has_changed().is_err();
            let (cached, routine) = (self.resource.borrow_and_update().clone(), self.shared.routine.clone());
            let is_outdated = self.revised(&cached).is_some();
            drop(cached);
            let written = if is_outdated { routine.run(|| self.write_status()).await } else { Ok(()) };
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

    async fn write_status(&mut self) -> Result<(), ApiError> {
        let cached = self.resource.borrow().clone();
        // The cache may not have our own last write yet, so the decision is made again on the object itself.
        let api = api::ensembles(&self.shared.client, cached.namespace().as_deref());
        let live = bounded(CALL_TIMEOUT, api.get_opt(&cached.name_any())).await?;
        let Some(mut live) = live.filter(|live| live.uid() == cached.uid()) else { return Ok(()) };
        let Some(status) = self.revised(&live) else { return Ok(()) };
        live.status = status;
        let written =
            bounded(CALL_TIMEOUT, api.replace_status(&cached.name_any(), &PostParams::default(), &live)).await?;
        let has_timeline = |resource: &StoredEnsemble| !resource.status.timeline.is_absent();
        if has_timeline(&live) && !has_timeline(&written) && self.timeline_dropped.replace(Instant::now()).is_none() {
            warn!("the timeline is not stored: the CustomResourceDefinition is an older one; apply this release's");
        }
        Ok(())
    }

    fn grants(&self, desired: &DesiredState) -> Vec<(&'static Grant, Option<bool>)> {
        let Some(set) = desired.members.stateful_set() else { return Vec::new() };
        needed_grants(desired).map(|grant| (grant, self.shared.lookups.is_granted(&set.namespace, grant))).collect()
    }

    /// The status to write, if we hold the Lease and it differs from the one in `resource`.
    fn revised(&mut self, resource: &StoredEnsemble) -> Option<EnsembleStatus> {
        let report = &self.shared.registry.annotate(self.reports.borrow_and_update().clone()?);
        is_held(&self.tenure.borrow()).then_some(())?;
        let stored = &resource.status;
        let identity = &self.shared.settings.identity;
        let name = resource.name_any();
        let (lookups, set) = (
            &self.shared.lookups,
            report.spec.desired.as_ref().ok().and_then(|desired| desired.members.stateful_set()),
        );
        let has_ip = |address| set.and_then(|it| it.pods.get(address)).is_some_and(|pod| pod.ip.is_some());
        let unhealthy =
            report.assessment.members.iter().filter(|member| is_unhealthy(member) && has_ip(&member.address));
        let subject = Subject {
            name: &name,
            generation: resource.metadata.generation,
            retire: &resource.retire,
            stored,
            names: unhealthy
                .filter_map(|it| Some((it.address.clone(), lookups.addresses(&it.address.host.to_string())?)))
                .collect(),
            grants: report.spec.desired.as_ref().map(|desired| self.grants(desired)).unwrap_or_default(),
            guard: self.guard.health(),
            lease_duration: self.shared.settings.lease_duration,
            stores_timeline: self.timeline_dropped.is_none_or(|at| at.elapsed() > OLDER_CRD_PAUSE),
        };
        Some(build_status(report, &subject, identity, Timestamp::now())).filter(|new| new != stored)
    }
}
