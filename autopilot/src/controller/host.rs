//! A pilot's host under the controller: its orders come from a resource, and its right to act from a Lease.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use futures::future::OptionFuture;
use jiff::Timestamp;
use kube::api::DynamicObject;
use kube::{Api, ResourceExt};
use serde::Deserialize;
use tokio::sync::watch;
use zk_exporter::access::Tls;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;

use super::Context;
use super::api::{self, CALL_TIMEOUT, bounded};
use super::brief::{self, Inputs, Marks};
use super::evict::Evictor;
use super::follower::{Follower, Sighting};
use super::secrets::{self, SecretData};
use super::workload::pravega::{self, ClusterFacts};
use super::workload::{Source, Workload};
use crate::act::Outcome;
use crate::alerts::Alarm;
use crate::lease::Tenure;
use crate::ledger::{Adopt, Charter};
use crate::orders::{Orders, pause};
use crate::pilot::{Brief, Host};
use crate::plan::{Eviction, Wait, WaitReason};
use crate::resource::{APPROVE, EnsembleSpec};

/// The annotation with which a person hands an ensemble to a resource.
const ADOPT: &str = "zk-autopilot.dev/adopt";

pub struct ResourceHost {
    context: Arc<Context>,
    namespace: String,
    resource: watch::Receiver<Arc<DynamicObject>>,
    /// The generation that was last briefed. Writes to the status leave it alone, and so wake nobody.
    generation: Option<i64>,
    /// The resource as it was last read, for as long as the watch lags behind it.
    confirmed: Option<Arc<DynamicObject>>,
    tenure: watch::Receiver<Option<Tenure>>,
    alarm: Alarm,
    workload: Follower<Workload>,
    cluster: Follower<ClusterFacts>,
    tls_secret: Follower<SecretData>,
    digest_secret: Follower<SecretData>,
    tls: Option<Tls>,
}

impl ResourceHost {
    pub fn new(
        context: Arc<Context>,
        resource: watch::Receiver<Arc<DynamicObject>>,
        tenure: watch::Receiver<Option<Tenure>>,
        alarm: Alarm,
    ) -> Self {
        let namespace = resource.borrow().namespace().unwrap_or_default();
        let (workload, cluster, tls_secret, digest_secret, generation, confirmed, tls) = Default::default();
        Self {
            context,
            namespace,
            resource,
            generation,
            confirmed,
            tenure,
            alarm,
            workload,
            cluster,
            tls_secret,
            digest_secret,
            tls,
        }
    }

    /// Watches what the spec names, and nothing else.
    fn follow(&mut self, spec: &EnsembleSpec) {
        let (client, namespace) = (&self.context.client, &self.namespace);
        let workload = |name: String, sightings| Source::new(client, namespace, &name).follow(sightings);
        let secret = |name, sightings| secrets::follow(Api::namespaced(client.clone(), namespace), name, sightings);
        let cluster = |name, sightings| pravega::follow(pravega::clusters(client, namespace), name, sightings);
        self.workload.follow(spec.set_name(), workload);
        self.cluster.follow(spec.cluster_name(), cluster);
        self.tls_secret.follow(spec.tls.as_ref().and_then(|tls| tls.secret_name.as_deref()), secret);
        self.digest_secret.follow(spec.digest.as_ref().map(|digest| digest.secret_name.as_str()), secret);
    }

    /// `None` until the Secrets have been read.
    fn orders(
        &self,
        resource: &DynamicObject,
        spec: &EnsembleSpec,
        (workload, cluster): (Sighting<Workload>, Sighting<ClusterFacts>),
        config: Option<&Membership>,
    ) -> Option<Result<Orders, Wait>> {
        let pods = workload.iter().flatten().flat_map(|workload| workload.pods.values());
        let nodes = pods.filter(|facts| facts.pod.zone.is_none()).filter_map(|facts| facts.pod.node.clone());
        Some(brief::orders(Inputs {
            zones: nodes.filter_map(|node| self.context.lookups.zone(&node).map(|zone| (node, zone))).collect(),
            max_mode: self.context.settings.max_mode,
            spec,
            marks: Marks::of(resource, Timestamp::now()),
            namespace: &self.namespace,
            allowed: &self.context.settings.allow_members,
            workload,
            cluster,
            tls_secret: self.tls_secret.latest()?,
            digest_secret: self.digest_secret.latest()?,
            previous_tls: self.tls.as_ref(),
            config,
        }))
    }

    async fn read_resource(&self) -> Result<DynamicObject, Wait> {
        let known = self.resource.borrow().clone();
        let api = api::ensembles(&self.context.client, Some(&self.namespace));
        match bounded(CALL_TIMEOUT, api.get_opt(&known.name_any())).await {
            Ok(Some(live)) if live.uid() == known.uid() && live.metadata.deletion_timestamp.is_none() => Ok(live),
            Ok(_) => Err(WaitReason::Stopped.because("The resource has been deleted.")),
            Err(error) => Err(WaitReason::ApiUnavailable.because(format!("Cannot read the resource: {error}."))),
        }
    }

    async fn read_orders(&self, resource: &DynamicObject, config: Option<&Membership>) -> Result<Orders, Wait> {
        let spec = brief::spec_of(resource)?;
        let (client, namespace) = (&self.context.client, &self.namespace);
        let workload = match spec.set_name() {
            Some(name) => Source::new(client, namespace, name).read().await,
            None => Ok(None),
        };
        let cluster = match spec.cluster_name() {
            Some(name) => pravega::read(&pravega::clusters(client, namespace), name).await,
            None => Ok(None),
        };
        let unread = || Err(WaitReason::ApiUnavailable.because("The Secrets have not been read yet."));
        self.orders(resource, &spec, (workload, cluster), config).unwrap_or_else(unread)
    }

    fn evictor(&self) -> Evictor<'_> {
        Evictor { client: &self.context.client, namespace: &self.namespace }
    }
}

impl Host for ResourceHost {
    fn brief(&mut self, config: Option<&Membership>) -> Option<Brief> {
        let cached = self.resource.borrow_and_update().clone();
        self.confirmed.take_if(|confirmed| confirmed.metadata.generation <= cached.metadata.generation);
        let resource = self.confirmed.clone().unwrap_or(cached);
        self.generation = resource.metadata.generation;
        let orders = match brief::spec_of(&resource) {
            Ok(spec) => {
                self.follow(&spec);
                self.orders(&resource, &spec, (self.workload.latest()?, self.cluster.latest()?), config)?
            }
            Err(wait) => Err(wait),
        };
        self.tls = orders.as_ref().ok().and_then(|orders| orders.access.tls.clone());
        Some(Brief { generation: self.generation, orders })
    }

    async fn confirm(&mut self, config: Option<&Membership>) -> Brief {
        match self.read_resource().await {
            Ok(live) => {
                let brief =
                    Brief { generation: live.metadata.generation, orders: self.read_orders(&live, config).await };
                self.confirmed = Some(Arc::new(live));
                brief
            }
            Err(wait) => Brief { generation: self.generation, orders: Err(wait) },
        }
    }

    async fn changed(&mut self) {
        let Self { resource, generation, tenure, alarm, workload, cluster, tls_secret, digest_secret, .. } = self;
        let permissions =
            |it: &DynamicObject| [ADOPT, APPROVE, pause::ANNOTATION].map(|key| it.annotations().get(key).cloned());
        let known = permissions(&resource.borrow());
        let differs = |it: &Arc<DynamicObject>| it.metadata.generation > *generation || permissions(it) != known;
        let paused_for = resource
            .borrow()
            .annotations()
            .get(pause::ANNOTATION)
            .and_then(|it| pause::time_left(it, Timestamp::now()));
        let respecified = async { resource.wait_for(differs).await.is_ok() };
        tokio::select! {
            true = respecified => {}
            Some(()) = OptionFuture::from(paused_for.map(tokio::time::sleep)) => {}
            Some(()) = workload.changed() => {}
            Some(()) = cluster.changed() => {}
            Some(()) = tls_secret.changed() => {}
            Some(()) = digest_secret.changed() => {}
            Some(()) = alarm.changed() => {}
            Ok(()) = tenure.changed() => {}
            else => std::future::pending().await,
        }
    }

    fn may_probe(&self, address: &Address) -> bool {
        self.context.settings.allow_members.iter().any(|glob| glob.admits(&address.host))
    }

    fn charter(&self) -> Charter {
        let resource = self.resource.borrow();
        let (namespace, name) = (&self.namespace, resource.name_any());
        Charter {
            owner: format!("{namespace}/{name}"),
            identity: self.context.settings.identity.clone(),
            list: None,
            history: resource.data["status"]["historyId"].as_str().map(str::to_owned),
            adopt: resource.annotations().get(ADOPT).cloned().map(Adopt::Token),
            hand_over: format!("kubectl annotate -n {namespace} zke {name} --overwrite {ADOPT}={{token}}"),
        }
    }

    fn lease_expiry(&self) -> Option<Instant> {
        self.tenure.borrow().map(|tenure| tenure.expires)
    }

    fn is_alerting(&self) -> bool {
        self.alarm.is_firing()
    }

    fn due_steps(&self) -> BTreeSet<String> {
        BTreeSet::deserialize(&self.resource.borrow().data["status"]["dueSteps"]).unwrap_or_default()
    }

    async fn rehearse(&self, eviction: &Eviction) -> Result<(), Wait> {
        self.evictor().rehearse(eviction).await
    }

    async fn evict(&self, eviction: &Eviction) -> Outcome {
        self.evictor().evict(eviction, || self.permit()).await
    }

    fn permit(&self) -> Result<(), Wait> {
        let now = Instant::now();
        match self.tenure.borrow().filter(|tenure| tenure.holds(now)) {
            None => Err(WaitReason::Standby.because("A step is due, but this replica does not hold the Lease.")),
            Some(tenure) if now < tenure.acts_from => Err(WaitReason::Standby
                .because("The Lease is new. Waiting until the holder of an earlier one would have stopped.")
                .until(tenure.acts_from)),
            Some(_) => Ok(()),
        }
    }
}
