//! Turns a resource, and the objects that it names, into orders. Nothing here does I/O.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;
use zk_exporter::access::{Access, AdminSettings, Tls};
use zk_exporter::discover::Host;
use zk_exporter::membership::Membership;

use super::follower::Sighting;
use super::layout::Layout;
use super::secrets::{self, SecretData};
use super::workload::Workload;
use super::workload::pravega::ClusterFacts;
use super::{HostGlob, roster};
use crate::orders::{Mode, Orders, pause};
use crate::plan::{Wait, WaitReason};
use crate::resource::{APPROVE, AdminSpec, DEFAULT_CLUSTER_DOMAIN, EnsembleSpec};

pub fn invalid(problem: impl std::fmt::Display) -> Wait {
    WaitReason::InvalidResource.because(format!("The resource cannot be used: {problem}."))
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

/// What a resource holds beside its spec that bears on the orders.
pub struct Marks {
    pub spent: Vec<String>,
    pub proposed: Option<String>,
    pub approved: Option<String>,
    pub pause: Option<Wait>,
}

impl Marks {
    pub fn of(resource: &DynamicObject, now: Timestamp) -> Self {
        let status = &resource.data["status"];
        // An id ends up in the ledger and in a label.
        let is_id = |id: &&str| id.len() < 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        Self {
            pause: resource.annotations().get(pause::ANNOTATION).and_then(|until| pause::by_annotation(until, now)),
            spent: Vec::deserialize(&status["spentRetirements"]).unwrap_or_default(),
            proposed: status["proposal"]["id"].as_str().filter(is_id).map(str::to_owned),
            approved: resource.annotations().get(APPROVE).map(|id| id.trim()).filter(is_id).map(str::to_owned),
        }
    }
}

pub struct Inputs<'a> {
    pub spec: &'a EnsembleSpec,
    pub marks: Marks,
    pub namespace: &'a str,
    pub allowed: &'a [HostGlob],
    pub max_mode: Mode,
    /// By node.
    pub zones: BTreeMap<String, String>,
    pub workload: Sighting<Workload>,
    pub cluster: Sighting<ClusterFacts>,
    pub tls_secret: Sighting<SecretData>,
    pub digest_secret: Sighting<SecretData>,
    pub previous_tls: Option<&'a Tls>,
    pub config: Option<&'a Membership>,
}

impl Inputs<'_> {
    /// Only the cluster's own DNS answers for the usual domain.
    pub fn may_resolve(&self, pod: &Host, domain: &str) -> bool {
        domain == DEFAULT_CLUSTER_DOMAIN || self.allowed.iter().any(|glob| glob.admits(pod))
    }
}

pub fn orders(inputs: Inputs<'_>) -> Result<Orders, Wait> {
    let spec = inputs.spec;
    let policy = spec.policy.parse().map_err(invalid)?;
    let (roster, foreign) = match Layout::of(spec, &inputs.workload, &inputs.cluster)? {
        Some(layout) => (roster::pods(&inputs, &layout)?, layout.hold),
        None => (roster::listed(spec, inputs.allowed)?, None),
    };
    let Inputs { tls_secret, digest_secret, previous_tls, marks, max_mode, .. } = inputs;
    let tls = spec.tls.as_ref().map(|tls| secrets::tls(tls, tls_secret, previous_tls)).transpose()?;
    let admin = spec.admin.clone().map(|AdminSpec { port, path, tls: secure, only }| {
        let settings = AdminSettings { port: port.try_into().unwrap_or(0), path, tls: secure, only };
        settings.with(tls.as_ref()).map_err(|problem| invalid(format!("spec.admin: {problem}")))
    });
    // Probing needs no digest, so it goes on without one.
    let (digest, hold) =
        match spec.digest.as_ref().map(|it| secrets::digest(&it.secret_name, digest_secret)).transpose() {
            Ok(digest) => (digest, None),
            Err(wait) => (None, Some(wait)),
        };
    let access = Access { admin: admin.transpose()?, tls, digest, ..Access::default() };
    Ok(Orders { mode: spec.mode.min(max_mode), policy, roster, access, hold: marks.pause.or(foreign).or(hold) })
}
