//! The facts of one of a StatefulSet's pods.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::exit_cause::ExitCause;
use super::set::SetFacts;
use crate::layers::crd::allows_disruption;
use crate::layers::k8s::lookup::ZONE_LABEL;
use crate::layers::model::{Exit, Pod, Storage};

use k8s_openapi::api::core::v1 as core;

/// How long after the end of its grace period a pod that is still there counts as stuck.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodFacts {
    pub revision: Option<String>,
    pub created: Option<Timestamp>,
    /// When its grace period ends, once it is terminating.
    pub deadline: Option<Timestamp>,
    pub exited: Option<Exited>,
    /// Whether it is not Ready although its kubelet has not said so. That is the work of the node controller.
    pub is_unreachable: bool,
    /// Whether it has the annotation that overrides the guard.
    pub allows_disruption: bool,
    pub pod: Pod,
}

/// The last run of ZooKeeper's container, if it ended by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exited {
    pub container_id: String,
    /// Whether the kubelet has it as the previous run.
    pub is_previous: bool,
    pub runs_again: bool,
    damage: Option<&'static str>,
}

impl PodFacts {
    pub fn is_stuck(&self, now: Timestamp) -> bool {
        self.deadline.is_some_and(|deadline| now.duration_since(deadline) > STUCK_AFTER)
    }

    pub fn runs_again(&self) -> bool {
        self.exited.as_ref().is_some_and(|exited| exited.runs_again)
    }

    pub fn damage(&self) -> Option<&'static str> {
        self.exited.as_ref().filter(|exited| !exited.runs_again)?.damage
    }

    /// The log replaces what the termination message said of damage, since it shows more.
    pub(super) fn learn(&mut self, cause: ExitCause) {
        self.pod.last_exit.iter_mut().for_each(|exit| exit.unlisted |= cause.unlisted);
        self.exited.iter_mut().for_each(|exited| exited.damage = cause.damage);
    }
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
        let is_false = |kind| status.conditions.iter().flatten().any(|it| it.type_ == kind && it.status != "True");
        let facts = PodFacts {
            revision: object.labels().get("controller-revision-hash").cloned(),
            created: object.creation_timestamp().map(|time| time.0),
            deadline: object.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            exited: container.and_then(exited),
            is_unreachable: is_false("Ready") && !is_false("ContainersReady"),
            allows_disruption: allows_disruption(object),
            pod,
        };
        Some((ordinal, facts))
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
fn last_end(container: &core::ContainerStatus) -> Option<(&core::ContainerStateTerminated, ExitCause)> {
    let end = container.state.iter().chain(&container.last_state).find_map(|state| state.terminated.as_ref())?;
    Some((end, ExitCause::of(end.message.as_deref().unwrap_or_default())))
}

fn last_exit(container: &core::ContainerStatus) -> Option<Exit> {
    let (end, ExitCause { unlisted, .. }) = last_end(container)?;
    Some(Exit { code: end.exit_code, reason: end.reason.clone(), unlisted })
}

/// ZooKeeper exits with 1, which a start script may turn into 0. A signal gives 128 or more.
fn exited(container: &core::ContainerStatus) -> Option<Exited> {
    let ((end, cause), state) = (last_end(container)?, container.state.as_ref()?);
    (matches!(end.exit_code, 0 | 1) && end.reason.as_deref() != Some("OOMKilled")).then(|| Exited {
        container_id: end.container_id.clone().unwrap_or_default(),
        is_previous: state.terminated.is_none(),
        runs_again: state.running.is_some(),
        damage: cause.damage,
    })
}
