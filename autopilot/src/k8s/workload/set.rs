//! The facts of a StatefulSet.

use std::ops::Range;
use std::time::Duration;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Container, PersistentVolumeClaim, PodSpec, Volume};
use kube::ResourceExt;
use kube::core::Selector;
use litemap::LiteMap;
use zk_exporter::discover::DEFAULT_CLIENT_PORT;

use super::data_dirs::data_dirs;
use super::deployer::Deployer;
use crate::layers::model::Claim;

/// What deployers call the client port.
const CLIENT_PORT_NAMES: [&str; 2] = ["client", "zk"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetFacts {
    pub name: String,
    pub service: String,
    pub ordinals: Range<u32>,
    /// The container ports that have names.
    pub ports: LiteMap<String, i32>,
    pub selector: Selector,
    pub claim_templates: Vec<String>,
    /// The container that runs ZooKeeper.
    pub container: String,
    /// How long after a change its readiness probe has surely run to its end.
    pub readiness_span: Duration,
    pub ordered: bool,
    pub update_revision: Option<String>,
    /// Whether its controller has yet to see the spec.
    pub is_unobserved: bool,
    pub is_being_deleted: bool,
    /// False under `OnDelete`.
    pub rolls_by_itself: bool,
    /// How long a rollout waits after a pod has become ready.
    pub min_ready: Duration,
    /// Whether the data of a pod that is scaled away stays.
    pub keeps_data: bool,
    pub deployer: Option<Deployer>,
    /// Empty if the pod template does not show them.
    pub data_dirs: Vec<String>,
    /// The id of ordinal 0, where the pod template shows it.
    pub id_offset: Option<i64>,
}

impl SetFacts {
    pub fn of(set: &StatefulSet) -> Self {
        let (spec, status) = (set.spec.clone().unwrap_or_default(), set.status.clone().unwrap_or_default());
        let start = spec.ordinals.and_then(|ordinals| ordinals.start).unwrap_or(0).unsigned_abs();
        let PodSpec { containers, volumes, .. } = spec.template.spec.unwrap_or_default();
        let is_lasting =
            |it: &Volume| it.persistent_volume_claim.is_some() || it.nfs.is_some() || it.host_path.is_some();
        let keeps_data = match spec.volume_claim_templates.as_deref() {
            Some([_, ..]) => spec
                .persistent_volume_claim_retention_policy
                .and_then(|it| it.when_scaled)
                .is_none_or(|it| it != "Delete"),
            _ => volumes.iter().flatten().any(is_lasting),
        };
        let container = zookeeper_among(&containers).cloned().unwrap_or_default();
        let ports = containers.iter().chain([&container]).flat_map(|container| container.ports.iter().flatten());
        let rolls_by_itself = spec.update_strategy.and_then(|it| it.type_).is_none_or(|it| it != "OnDelete");
        let deployer = Deployer::of(&set.metadata, &container);
        Self {
            name: set.name_any(),
            service: spec.service_name.unwrap_or_default(),
            ordinals: start..start.saturating_add(spec.replicas.unwrap_or(1).unsigned_abs()),
            ports: ports.filter_map(|port| Some((port.name.clone()?, port.container_port))).collect(),
            selector: Selector::try_from(spec.selector).unwrap_or_default(),
            claim_templates: spec.volume_claim_templates.iter().flatten().map(ResourceExt::name_any).collect(),
            id_offset: super::deployer::id_offset(&container),
            readiness_span: readiness_span(&container),
            ordered: spec.pod_management_policy.is_none_or(|policy| policy != "Parallel"),
            is_unobserved: status.observed_generation < set.metadata.generation,
            is_being_deleted: set.metadata.deletion_timestamp.is_some(),
            rolls_by_itself,
            min_ready: Duration::from_secs(spec.min_ready_seconds.unwrap_or(0).unsigned_abs().into()),
            keeps_data,
            update_revision: status.update_revision,
            deployer,
            data_dirs: data_dirs(deployer, &container, &volumes.unwrap_or_default()),
            container: container.name,
        }
    }

    pub fn client_port(&self) -> Option<i32> {
        CLIENT_PORT_NAMES.iter().find_map(|&name| self.ports.get(name)).copied()
    }

    pub fn pod_name(&self, ordinal: u32) -> String {
        format!("{}-{ordinal}", self.name)
    }

    pub fn ordinal(&self, pod_name: &str) -> Option<u32> {
        let ordinal = pod_name.rsplit_once('-')?.1.parse().ok()?;
        (self.pod_name(ordinal) == pod_name).then_some(ordinal)
    }

    /// The ordinal that an entry of `spec.retire` or `spec.observers` means.
    pub fn ordinal_named(&self, entry: &str) -> Option<u32> {
        entry.parse().ok().or_else(|| self.ordinal(entry))
    }

    /// The ordinal for which a claim of this name would be made from a template.
    pub fn claim_ordinal(&self, claim_name: &str) -> Option<u32> {
        let ordinal = |template: &String| self.ordinal(claim_name.strip_prefix(template.as_str())?.strip_prefix('-')?);
        self.claim_templates.iter().find_map(ordinal)
    }
}

pub fn claim_of(claim: &PersistentVolumeClaim) -> Option<Claim> {
    Some(Claim {
        name: claim.name_any(),
        uid: claim.uid()?,
        volume: claim.spec.as_ref().and_then(|spec| spec.volume_name.clone()).filter(|name| !name.is_empty()),
        terminating: claim.metadata.deletion_timestamp.is_some(),
    })
}

/// The name of the StatefulSet that a pod of this name would be of.
pub fn set_of(pod: &str) -> &str {
    pod.rsplit_once('-').map_or("", |(set, _)| set)
}

fn zookeeper_among(containers: &[Container]) -> Option<&Container> {
    let takes_clients = |container: &&Container| {
        container.ports.iter().flatten().any(|port| {
            port.container_port == i32::from(DEFAULT_CLIENT_PORT)
                || port.name.as_deref().is_some_and(|name| CLIENT_PORT_NAMES.contains(&name))
        })
    };
    let by_name = || containers.iter().find(|container| container.name == "zookeeper");
    containers.iter().find(takes_clients).or_else(by_name).or(containers.first())
}

fn readiness_span(container: &Container) -> Duration {
    let Some(probe) = &container.readiness_probe else { return Duration::ZERO };
    let seconds = |value: Option<i32>, default| u64::from(value.unwrap_or(default).unsigned_abs());
    let (delay, period) = (seconds(probe.initial_delay_seconds, 0), seconds(probe.period_seconds, 10));
    Duration::from_secs(delay + 2 * period + seconds(probe.timeout_seconds, 1))
}
