//! Reads the pods and probes the members for a request, between the engine's probes and with its memory.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch;
use zk_exporter::access::Access;
use zk_exporter::discover::Address;
use zk_exporter::survey::Survey;

use super::staleness::{STALE_AFTER, Staleness};
use super::view::View;
use crate::layers::crd::EnsembleSpec;
use crate::layers::engine::API_UNAVAILABLE;
use crate::layers::k8s::allow::HostGlob;
use crate::layers::k8s::api::{self, CALL_TIMEOUT, bounded};
use crate::layers::k8s::inputs::{Inputs, ResourceState};
use crate::layers::k8s::layout::{Layout, STOPPED};
use crate::layers::k8s::member_list::pod_members;
use crate::layers::k8s::resource::StoredEnsemble;
use crate::layers::k8s::workload::read_workload;
use crate::layers::model::{DesiredState, MemberList, StopRecord, Wait};
use crate::layers::report::Report;
use crate::layers::safety::is_blind;

/// A frozen member takes the whole timeout, perhaps twice, and the API server waits 15 s for the webhook.
const LONGEST_PROBE: Duration = Duration::from_secs(4);

pub struct Observer {
    pub client: Client,
    pub resource: watch::Receiver<Arc<StoredEnsemble>>,
    pub reports: watch::Receiver<Option<Report>>,
    pub survey: watch::Receiver<Arc<Survey>>,
    pub allow_members: Vec<HostGlob>,
    pub probe_timeout: Duration,
    /// When we first saw each record. No other replica's clock is trusted.
    pub first_seen: Mutex<Vec<(StopRecord, Instant)>>,
    pub staleness: Staleness,
}

impl Observer {
    pub fn ensembles(&self) -> Api<StoredEnsemble> {
        api::ensembles(&self.client, self.resource.borrow().namespace().as_deref())
    }

    /// The records that the watch shows, each with how long we have known it.
    pub fn ages(&self) -> Vec<(StopRecord, Duration)> {
        let mut seen = self.first_seen.lock().unwrap_or_else(PoisonError::into_inner);
        let (records, now) = (self.resource.borrow().status.stops.clone(), Instant::now());
        let since = |record| seen.iter().find(|(known, _)| *known == record).cloned().unwrap_or((record, now));
        *seen = records.into_iter().map(since).collect();
        seen.iter().map(|(record, since)| (record.clone(), now - *since)).collect()
    }

    /// Notes that a request could not be judged. Returns whether that is more than a bad moment.
    pub fn is_stale(&self) -> bool {
        let has_lasted = |report: &Report| match &report.spec.desired {
            Ok(desired) => {
                is_blind(&report.assessment, &desired.members)
                    && report.notes.outage_since.is_some_and(|since| since.elapsed() >= STALE_AFTER)
            }
            Err(wait) => wait.reason != API_UNAVAILABLE,
        };
        self.staleness.note_failure(Instant::now()) || self.reports.borrow().as_ref().is_some_and(has_lasted)
    }

    /// Waits for the engine's first probe, if need be.
    pub async fn report(&self) -> Result<Report, Wait> {
        let report = self.reports.clone().wait_for(Option::is_some).await.ok().and_then(|report| report.clone());
        report.ok_or_else(|| STOPPED.because("The controller is stopping."))
    }

    /// Also gives the resource, as it was read beside the pods.
    pub async fn look(&self) -> Result<(StoredEnsemble, View), Wait> {
        let Report { spec: snapshot, notes, .. } = self.report().await?;
        let (desired, cached, ages) = (snapshot.desired?, self.resource.borrow().clone(), self.ages());
        let (spec, namespace) = (cached.spec()?, cached.namespace().unwrap_or_default());
        let mut survey = Survey::clone(&self.survey.borrow());
        let (api, name) = (self.ensembles(), cached.name_any());
        let (live, inputs) =
            tokio::join!(bounded(CALL_TIMEOUT, api.get(&name)), self.inputs(spec, &namespace, &desired, &cached));
        let live = live.map_err(|error| API_UNAVAILABLE.because(format!("Cannot read the resource: {error}.")))?;
        let inputs = Inputs { config: survey.config(), ..inputs };
        let layout = Layout::of(spec, &inputs.workload, &inputs.cluster)?;
        let layout = layout.ok_or_else(|| STOPPED.because("The resource lists its members, and has no pods."))?;
        let (members, workload) = (pod_members(&inputs, &layout, desired.policy.dead_after)?, layout.workload.clone());

        let access = Access { config_refresh: None, ..desired.access };
        let may_probe = |address: &Address| self.allow_members.iter().any(|glob| glob.admits(&address.host));
        let (targets, timeout) = (members.targets(), self.probe_timeout.min(LONGEST_PROBE));
        let mut assessment = Box::pin(survey.verdict(&targets, &access, timeout, may_probe)).await;
        if assessment.needs_confirmation() {
            assessment = Box::pin(survey.verdict(&targets, &access, timeout, may_probe)).await;
        }
        let since = if uids(&members) == uids(&desired.members) { notes.outage_since } else { None };
        let outage = workload.chance_to_end(since.map(|since| since.elapsed()).unwrap_or_default(), Timestamp::now());
        let (policy, disputes, stale_size) = (desired.policy, notes.disputes, notes.stale_size);
        let roll_command = format!("zk-autopilot roll {name} -n {namespace}");
        Ok((live, View { workload, members, assessment, policy, roll_command, disputes, stale_size, outage, ages }))
    }

    /// As far as the list of members depends on them.
    async fn inputs<'a>(
        &'a self,
        spec: &'a EnsembleSpec,
        namespace: &'a str,
        desired: &DesiredState,
        resource: &StoredEnsemble,
    ) -> Inputs<'a> {
        let (workload, cluster) = read_workload(&self.client, namespace, spec).await;
        Inputs {
            spec,
            state: ResourceState::of(resource, Timestamp::now()),
            namespace,
            allowed: &self.allow_members,
            max_mode: desired.mode,
            zones: Default::default(),
            workload,
            cluster,
            tls_secret: Ok(None),
            digest_secret: Ok(None),
            previous_tls: None,
            config: None,
        }
    }
}

fn uids(members: &MemberList) -> Vec<&str> {
    members.stateful_set().into_iter().flat_map(|set| set.pods.values()).map(|pod| pod.uid.as_str()).collect()
}
