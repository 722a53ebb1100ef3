//! The platform under the controller: the spec comes from a resource, and its right to act from a Lease.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use futures::future::OptionFuture;
use jiff::Timestamp;
use kube::{Api, ResourceExt};
use tokio::sync::watch;
use zk_exporter::access::Tls;
use zk_exporter::assess::Verdict;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::timeline::Timeline;

use super::api::{CALL_TIMEOUT, REQUEST_LIFETIME, bounded};
use super::desired::desired_state;
use super::evict::Evictor;
use super::inputs::{Inputs, ResourceState};
use super::layout::STOPPED;
use super::leader_election::LeaderElection;
use super::object_watch::{Lookup, ObjectWatch};
use super::resource::StoredEnsemble;
use super::secrets::SecretData;
use super::shared::Shared;
use super::status_update::update_status;
use super::workload::{ClusterFacts, Workload, read_workload};
use super::{api, follow};
use crate::layers::alerts::AlertState;
use crate::layers::crd::{APPROVE, EnsembleSpec, EnsembleStatus, RECOVERY};
use crate::layers::engine::{API_UNAVAILABLE, Outcome, Platform, STANDBY, STEP_FAILED};
use crate::layers::journal::{Adopt, AdoptCommand, Owner};
use crate::layers::lease::Tenure;
use crate::layers::model::{
    ANNOTATION, Action, Instance, MemberList, OutageRestart, SpecSnapshot, StopRecord, Wait, time_left,
};

/// The annotation with which a person hands an ensemble to a resource.
const ADOPT: &str = "zk-autopilot.dev/adopt";

pub struct KubernetesPlatform {
    shared: Arc<Shared>,
    namespace: String,
    resource: watch::Receiver<Arc<StoredEnsemble>>,
    /// The generation that was last read. Writes to the status leave it alone, and so wake nobody.
    generation: Option<i64>,
    /// The resource as it was last read, for as long as the watch lags behind it.
    confirmed: Option<Arc<StoredEnsemble>>,
    tenure: watch::Receiver<Option<Tenure>>,
    others_renewal: watch::Receiver<Option<Timestamp>>,
    /// The resource's version and that renewal, when the stored timeline was last given.
    timeline_given: (Option<String>, Option<Timestamp>),
    alerts: AlertState,
    workload: ObjectWatch<Workload>,
    cluster: ObjectWatch<ClusterFacts>,
    tls_secret: ObjectWatch<SecretData>,
    digest_secret: ObjectWatch<SecretData>,
    tls: Option<Tls>,
    /// As the last snapshot had them.
    members: MemberList,
}

impl KubernetesPlatform {
    pub fn new(
        shared: Arc<Shared>,
        resource: watch::Receiver<Arc<StoredEnsemble>>,
        election: &LeaderElection,
        alerts: AlertState,
    ) -> Self {
        let namespace = resource.borrow().namespace().unwrap_or_default();
        let (workload, cluster, tls_secret, digest_secret, generation, confirmed, tls, members) = Default::default();
        Self {
            shared,
            namespace,
            resource,
            generation,
            confirmed,
            tenure: election.tenure(),
            others_renewal: election.others_renewal(),
            timeline_given: (None, None),
            alerts,
            workload,
            cluster,
            tls_secret,
            digest_secret,
            tls,
            members,
        }
    }

    /// Subscribes to what the spec names, and nothing else.
    fn follow(&mut self, spec: &EnsembleSpec) {
        let (shared, namespace) = (&self.shared, &self.namespace);
        let workload = |name, lookups| follow::workload(shared.clone(), namespace.clone(), name, lookups);
        let cluster = |name, lookups| follow::cluster(shared.clone(), namespace.clone(), name, lookups);
        let secret = |name, lookups| follow::secret(shared.clone(), namespace.clone(), name, lookups);
        self.workload.follow(spec.set_name(), workload);
        self.cluster.follow(spec.cluster_name(), cluster);
        self.tls_secret.follow(spec.tls.as_ref().and_then(|tls| tls.secret_name.as_deref()), secret);
        self.digest_secret.follow(spec.credentials().map(|(name, _)| name), secret);
    }

    /// `None` until the Secrets have been read.
    fn snapshot(
        &self,
        resource: &StoredEnsemble,
        spec: &EnsembleSpec,
        (workload, cluster): (Lookup<Workload>, Lookup<ClusterFacts>),
        config: Option<&Membership>,
    ) -> Option<SpecSnapshot> {
        let is_scaled_to_zero = workload.iter().flatten().any(|workload| workload.set.ordinals.is_empty());
        let pods = workload.iter().flatten().flat_map(|workload| workload.pods.values());
        let nodes = pods.filter(|facts| facts.pod.zone.is_none()).filter_map(|facts| facts.pod.node.clone());
        let desired = desired_state(Inputs {
            zones: nodes.filter_map(|node| self.shared.lookups.zone(&node).map(|zone| (node, zone))).collect(),
            max_mode: self.shared.settings.max_mode,
            spec,
            state: ResourceState::of(resource, Timestamp::now()),
            namespace: &self.namespace,
            allowed: &self.shared.settings.allow_members,
            workload,
            cluster,
            tls_secret: self.tls_secret.latest()?,
            digest_secret: self.digest_secret.latest()?,
            previous_tls: self.tls.as_ref(),
            config,
        });
        Some(SpecSnapshot { generation: resource.metadata.generation, desired, is_scaled_to_zero })
    }

    async fn read_resource(&self) -> Result<StoredEnsemble, Wait> {
        let known = self.resource.borrow().clone();
        match bounded(CALL_TIMEOUT, self.ensembles().get_opt(&known.name_any())).await {
            Ok(Some(live)) if live.uid() == known.uid() && live.metadata.deletion_timestamp.is_none() => Ok(live),
            Ok(_) => Err(STOPPED.because("The resource has been deleted.")),
            Err(error) => Err(API_UNAVAILABLE.because(format!("Cannot read the resource: {error}."))),
        }
    }

    async fn read_snapshot(
        &self,
        resource: &StoredEnsemble,
        config: Option<&Membership>,
    ) -> Result<SpecSnapshot, Wait> {
        let spec = resource.spec()?;
        let objects = read_workload(&self.shared.client, &self.namespace, spec).await;
        let unread = || API_UNAVAILABLE.because("The Secrets have not been read yet.");
        self.snapshot(resource, spec, objects, config).ok_or_else(unread)
    }

    fn ensembles(&self) -> Api<StoredEnsemble> {
        api::ensembles(&self.shared.client, Some(&self.namespace))
    }

    /// Takes the record, unless someone else has taken one since the step was judged.
    async fn record_stop(&self, member: &Address, pod: &Instance) -> Result<(), Outcome> {
        let known = self.confirmed.as_ref().map_or(&[][..], |it| &it.status.stops);
        let record = StopRecord::new(member, Some(&pod.uid), "a repair", Timestamp::now(), REQUEST_LIFETIME);
        let take = |status: &mut EnsembleStatus| {
            let is_first =
                status.stops.iter().all(|stop| known.iter().any(|it| it.uid == stop.uid) || stop.is_of(member));
            is_first.then(|| status.record_stop(record.clone()))
        };
        let live = self.read_resource().await.map_err(Outcome::Failed)?;
        let failed = |error| Outcome::Failed(STEP_FAILED.because(format!("Cannot record the stop: {error}.")));
        update_status(&self.ensembles(), live, take).await.map_err(failed)?.1.ok_or(Outcome::Stale)?;
        self.may_act().map_err(Outcome::Failed)
    }

    fn evictor(&self) -> Evictor<'_> {
        Evictor { client: &self.shared.client, namespace: &self.namespace }
    }
}

impl Platform for KubernetesPlatform {
    fn cached_spec(&mut self, config: Option<&Membership>) -> Option<SpecSnapshot> {
        let cached = self.resource.borrow_and_update().clone();
        self.confirmed.take_if(|confirmed| confirmed.metadata.generation <= cached.metadata.generation);
        let resource = self.confirmed.clone().unwrap_or(cached);
        self.generation = resource.metadata.generation;
        let snapshot = match resource.spec() {
            Ok(spec) => {
                self.follow(spec);
                self.snapshot(&resource, spec, (self.workload.latest()?, self.cluster.latest()?), config)?
            }
            Err(wait) => SpecSnapshot::new(self.generation, Err(wait)),
        };
        self.tls = snapshot.desired.as_ref().ok().and_then(|desired| desired.access.tls.clone());
        self.members = snapshot.desired.as_ref().map(|desired| desired.members.clone()).unwrap_or_default();
        Some(snapshot)
    }

    async fn read_spec(&mut self, config: Option<&Membership>) -> SpecSnapshot {
        match self.read_resource().await {
            Ok(live) => {
                let snapshot = self.read_snapshot(&live, config).await;
                let generation = live.metadata.generation;
                self.confirmed = Some(Arc::new(live));
                snapshot.unwrap_or_else(|wait| SpecSnapshot::new(generation, Err(wait)))
            }
            Err(wait) => SpecSnapshot::new(self.generation, Err(wait)),
        }
    }

    async fn changed(&mut self) {
        let Self { resource, generation, tenure, alerts, workload, cluster, tls_secret, digest_secret, .. } = self;
        let permissions =
            |it: &StoredEnsemble| [ADOPT, APPROVE, ANNOTATION, RECOVERY].map(|key| it.annotations().get(key).cloned());
        let known = permissions(&resource.borrow());
        let differs = |it: &Arc<StoredEnsemble>| it.metadata.generation > *generation || permissions(it) != known;
        let paused_for = resource.borrow().annotations().get(ANNOTATION).and_then(|it| time_left(it, Timestamp::now()));
        let spec_changed = async { resource.wait_for(differs).await.is_ok() };
        tokio::select! {
            true = spec_changed => {}
            Some(()) = OptionFuture::from(paused_for.map(tokio::time::sleep)) => {}
            Some(()) = workload.changed() => {}
            Some(()) = cluster.changed() => {}
            Some(()) = tls_secret.changed() => {}
            Some(()) = digest_secret.changed() => {}
            Some(()) = alerts.changed() => {}
            Ok(()) = tenure.changed() => {}
            else => std::future::pending().await,
        }
    }

    fn may_probe(&self, address: &Address) -> bool {
        self.shared.settings.allow_members.iter().any(|glob| glob.admits(&address.host))
    }

    fn trim(&self, verdict: &mut Verdict) {
        self.shared.registry.selection.trim(verdict);
    }

    fn owner(&self) -> Owner {
        let resource = self.resource.borrow();
        let (namespace, name) = (&self.namespace, resource.name_any());
        Owner {
            name: format!("{namespace}/{name}"),
            identity: self.shared.settings.identity.clone(),
            list: None,
            history: resource.status.history_id.clone(),
            adopt: resource.annotations().get(ADOPT).cloned().map(Adopt::Token),
            adopt_command: AdoptCommand::AroundToken(
                format!("kubectl annotate -n {namespace} zke {name} --overwrite {ADOPT}="),
                String::new(),
            ),
        }
    }

    fn lease_expiry(&self) -> Option<Instant> {
        self.tenure.borrow().map(|tenure| tenure.expires)
    }

    fn is_alerting(&self) -> bool {
        self.alerts.is_firing()
    }

    fn due_steps(&self) -> BTreeSet<String> {
        self.resource.borrow().status.due_steps.iter().cloned().collect()
    }

    fn stored_timeline(&mut self) -> Option<Timeline> {
        let (resource, renewal) = (self.resource.borrow().clone(), *self.others_renewal.borrow());
        let current = (resource.resource_version(), renewal);
        let is_new = std::mem::replace(&mut self.timeline_given, current.clone()) != current;
        is_new.then(|| resource.status.read_timeline(renewal).ok())?
    }

    fn holders_findings(&self) -> Vec<(String, String)> {
        let resource = self.resource.borrow();
        if self.tenure.borrow().is_some() || resource.status.holder == self.shared.settings.identity {
            return Vec::new();
        }
        resource.status.findings.iter().map(|finding| (finding.kind.clone(), finding.message.clone())).collect()
    }

    /// An older CRD would drop the field without a word.
    async fn record_outage_restarts(&self, restarts: &[OutageRestart]) -> Result<(), Wait> {
        let failed =
            |why: &dyn std::fmt::Display| STEP_FAILED.because(format!("Cannot record a restart in the status: {why}."));
        let record = |status: &mut EnsembleStatus| status.outage_restarts = restarts.to_vec();
        let updated = update_status(&self.ensembles(), self.read_resource().await?, record).await;
        let (written, ()) = updated.map_err(|error| failed(&error))?;
        match written.status.outage_restarts == restarts {
            true => Ok(()),
            false => Err(failed(&"the CustomResourceDefinition is an older one; apply this release's")),
        }
    }

    async fn dry_run(&self, action: &Action) -> Result<(), Wait> {
        self.evictor().dry_run(action).await
    }

    async fn execute(&self, action: &Action) -> Outcome {
        if let Action::Restart(pod) | Action::SetDataAside(pod, _) = action
            && let Some(set) = self.members.stateful_set()
            && let Some((member, _)) = set.pods.iter().find(|(_, it)| it.uid == pod.uid)
            && let Err(outcome) = self.record_stop(member, pod).await
        {
            return outcome;
        }
        self.evictor().evict(action, || self.may_act()).await
    }

    fn may_act(&self) -> Result<(), Wait> {
        let now = Instant::now();
        match self.tenure.borrow().filter(|tenure| tenure.holds(now)) {
            None => Err(STANDBY.because("A step is due, but this replica does not hold the Lease.")),
            Some(tenure) if now < tenure.acts_from => Err(STANDBY
                .because("The Lease is new. Waiting until the holder of an earlier one would have stopped.")
                .until(tenure.acts_from)),
            Some(_) => Ok(()),
        }
    }
}
