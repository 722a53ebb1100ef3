//! A resource, and the objects that it names. Nothing here does I/O.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;
use zk_exporter::access::Tls;
use zk_exporter::discover::Host;
use zk_exporter::membership::Membership;

use super::allow::HostGlob;
use super::object_watch::Lookup;
use super::secrets::SecretData;
use super::workload::{ClusterFacts, Workload};
use crate::layers::crd::{
    APPROVE, DEFAULT_CLUSTER_DOMAIN, DisruptionGuard, EnsembleSpec, EnsembleStatus, RECOVERY, allows_disruption,
};
use crate::layers::model::{
    ANNOTATION, Mode, OutageRestarts, RECOVERING, StopRecord, Wait, by_annotation, pause_end, wait_reasons,
};

wait_reasons! {
    /// The resource cannot be used as written.
    pub INVALID_RESOURCE: Blocked = "invalid_resource";
}

pub fn invalid(problem: impl std::fmt::Display) -> Wait {
    INVALID_RESOURCE.because(format!("The resource cannot be used: {problem}."))
}

pub fn spec_of(resource: &DynamicObject) -> Result<EnsembleSpec, Wait> {
    let spec = EnsembleSpec::deserialize(&resource.data["spec"]).map_err(|error| invalid(format!("spec: {error}")))?;
    let sources = [spec.stateful_set.is_some(), spec.pravega.is_some(), spec.members.is_some()];
    if sources.into_iter().filter(|&given| given).count() != 1 {
        return Err(invalid("give exactly one of spec.statefulSet, spec.pravega and spec.members"));
    }
    if spec.pravega.is_some() && !spec.observers.is_empty() {
        return Err(invalid("spec.observers: pravega's readiness probe promotes every observer, so there can be none"));
    }
    Ok(spec)
}

/// Empty if there is none, or it cannot be read.
pub fn status_of(resource: &DynamicObject) -> EnsembleStatus {
    EnsembleStatus::deserialize(&resource.data["status"]).unwrap_or_default()
}

pub fn guard_of(resource: &DynamicObject) -> DisruptionGuard {
    DisruptionGuard::deserialize(&resource.data["spec"]["disruptionGuard"]).unwrap_or_default()
}

/// Whether the guard refuses, and is not overridden for every pod.
pub fn denies(resource: &DynamicObject) -> bool {
    guard_of(resource) == DisruptionGuard::Deny && !allows_disruption(resource)
}

pub fn recovering(resource: &DynamicObject) -> Option<Wait> {
    resource.annotations().contains_key(RECOVERY).then(|| {
        RECOVERING.because(format!(
            "A recovery is under way. If it was cut off, running the same `zk-autopilot recover {} -n {}` command \
             again finishes it.",
            resource.name_any(),
            resource.namespace().unwrap_or_default()
        ))
    })
}

pub fn stops_of(resource: &DynamicObject) -> Vec<StopRecord> {
    Vec::deserialize(&resource.data["status"]["stops"]).unwrap_or_default()
}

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
    pub fn of(resource: &DynamicObject, now: Timestamp) -> Self {
        let status = &resource.data["status"];
        // An id ends up in the ledger and in a label.
        let is_id = |id: &&str| id.len() < 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        Self {
            now,
            pause: recovering(resource).or_else(|| by_annotation(resource.annotations().get(ANNOTATION)?, now)),
            paused_until: resource.annotations().get(ANNOTATION).and_then(|value| pause_end(value)),
            spent: Vec::deserialize(&status["spentRetirements"]).unwrap_or_default(),
            outage_restarts: Vec::deserialize(&status["outageRestarts"]).unwrap_or_default(),
            stops: stops_of(resource),
            proposed: status["proposal"]["id"].as_str().filter(is_id).map(str::to_owned),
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
