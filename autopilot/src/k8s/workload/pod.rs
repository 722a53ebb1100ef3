//! The facts of one of a StatefulSet's pods.

use itertools::Itertools;
use jiff::Timestamp;
use kube::ResourceExt;

use super::set::SetFacts;
use crate::layers::k8s::lookup::ZONE_LABEL;
use crate::layers::model::{Exit, Pod, Storage};

use k8s_openapi::api::core::v1 as core;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodFacts {
    pub revision: Option<String>,
    pub created: Option<Timestamp>,
    pub pod: Pod,
}

impl SetFacts {
    /// The facts of a pod that the selector matched, if it is one of this set's.
    pub fn pod(&self, object: &core::Pod) -> Option<(u32, PodFacts)> {
        let (name, status) = (object.name_any(), object.status.clone().unwrap_or_default());
        let ordinal = self.ordinal(&name)?;
        // A pod that has ended still shows its address, which another pod may have by now.
        let ended = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
        let container = status.container_statuses.iter().flatten().find(|it| it.name == self.container);
        let pod = Pod {
            name,
            ordinal,
            uid: object.uid()?,
            ready: status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True"),
            terminating: object.metadata.deletion_timestamp.is_some(),
            ip: if ended { None } else { status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()) },
            node: object.spec.as_ref().and_then(|spec| spec.node_name.clone()),
            zone: object.labels().get(ZONE_LABEL).cloned(),
            waiting: waiting(&status),
            restarts: container.map_or(0, |container| container.restart_count.unsigned_abs()),
            last_exit: container.and_then(last_exit),
            mounts: object.spec.as_ref().map(|spec| self.mounts(spec, ordinal)).unwrap_or_default(),
        };
        let created = object.creation_timestamp().map(|time| time.0);
        Some((ordinal, PodFacts { created, revision: object.labels().get("controller-revision-hash").cloned(), pod }))
    }

    fn mounts(&self, spec: &core::PodSpec, ordinal: u32) -> Vec<(String, Storage)> {
        let storage = |volume: &core::Volume| match &volume.persistent_volume_claim {
            Some(claim) if self.claim_ordinal(&claim.claim_name) == Some(ordinal) => Storage::Templated,
            Some(_) => Storage::Fixed,
            // A hostPath stays on its node, and the next pod may not.
            None if volume.nfs.is_some() => Storage::Fixed,
            None => Storage::Ephemeral,
        };
        let container = spec.containers.iter().filter(|container| container.name == self.container);
        let mount = |mount: &core::VolumeMount| {
            let volume = spec.volumes.iter().flatten().find(|volume| volume.name == mount.name);
            (mount.mount_path.clone(), volume.map_or(Storage::Ephemeral, storage))
        };
        container.flat_map(|container| container.volume_mounts.iter().flatten()).map(mount).collect()
    }
}

/// A back-off's message has a growing time in it, and is left out so that the status stays still.
fn waiting(status: &core::PodStatus) -> Option<String> {
    let explain = |reason: &Option<String>, message: &Option<String>| {
        let message = if reason.as_deref() == Some("CrashLoopBackOff") { &None } else { message };
        let text = reason.iter().chain(message).join(": ").replace(char::is_control, " ");
        Some(text.chars().take(300).collect::<String>()).filter(|text| !text.is_empty())
    };
    let unscheduled = status.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False");
    let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let mut waiting = containers.filter_map(|container| container.state.as_ref()?.waiting.as_ref());
    (explain(&status.reason, &status.message))
        .or_else(|| unscheduled.and_then(|it| explain(&it.reason, &it.message)))
        .or_else(|| waiting.find_map(|it| explain(&it.reason, &it.message)))
}

/// The message is the end of the log where the container has `terminationMessagePolicy: FallbackToLogsOnError`.
fn last_exit(container: &core::ContainerStatus) -> Option<Exit> {
    let end = container.state.iter().chain(&container.last_state).find_map(|state| state.terminated.as_ref())?;
    let unlisted = end.message.as_ref().is_some_and(|message| message.contains("not in the peer list"));
    Some(Exit { code: end.exit_code, reason: end.reason.clone(), unlisted })
}
