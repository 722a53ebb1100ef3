//! A resource, and the objects that it names. Nothing here does I/O.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::ResourceExt;
use zk_exporter::access::Tls;
use zk_exporter::discover::Host;
use zk_exporter::membership::Membership;

use super::allow::HostGlob;
use super::object_watch::Lookup;
use super::resource::StoredEnsemble;
use super::secrets::SecretData;
use super::workload::{ClusterFacts, Workload};
use crate::layers::crd::{APPROVE, DEFAULT_CLUSTER_DOMAIN, EnsembleSpec};
use crate::layers::model::{ANNOTATION, Mode, OutageRestarts, StopRecord, Wait, by_annotation, pause_end};

/// What a resource holds beside its spec that bears on the desired state.
pub struct ResourceState {
    pub spent: Vec<String>,
    pub proposed: Option<String>,
    pub approved: Option<String>,
    pub outage_restarts: OutageRestarts,
    pub stops: Vec<StopRecord>,
    pub pause: Option<Wait>,
    pub paused_until: Option<Timestamp>,
    /// When it was read.
    pub now: Timestamp,
}

impl ResourceState {
    pub fn of(resource: &StoredEnsemble, now: Timestamp) -> Self {
        let status = &resource.status;
        // An id ends up in the ledger and in a label.
        let is_id = |id: &&str| id.len() < 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        Self {
            now,
            pause: resource.recovering().or_else(|| by_annotation(resource.annotations().get(ANNOTATION)?, now)),
            paused_until: resource.annotations().get(ANNOTATION).and_then(|value| pause_end(value)),
            spent: status.spent_retirements.clone(),
            outage_restarts: status.outage_restarts.clone(),
            stops: status.stops.clone(),
            proposed: status.proposal.as_ref().map(|it| it.id.as_str()).filter(is_id).map(str::to_owned),
            approved: resource.annotations().get(APPROVE).map(|id| id.trim()).filter(is_id).map(str::to_owned),
        }
    }
}

pub struct Inputs<'a> {
    pub spec: &'a EnsembleSpec,
    pub state: ResourceState,
    pub namespace: &'a str,
    pub allowed: &'a [HostGlob],
    pub max_mode: Mode,
    /// By node.
    pub zones: BTreeMap<String, String>,
    pub workload: Lookup<Workload>,
    pub cluster: Lookup<ClusterFacts>,
    pub tls_secret: Lookup<SecretData>,
    pub digest_secret: Lookup<SecretData>,
    pub previous_tls: Option<&'a Tls>,
    pub config: Option<&'a Membership>,
}

impl Inputs<'_> {
    /// Only the cluster's own DNS answers for the usual domain.
    pub fn may_resolve(&self, pod: &Host, domain: &str) -> bool {
        domain == DEFAULT_CLUSTER_DOMAIN || self.allowed.iter().any(|glob| glob.admits(pod))
    }
}
