//! The facts of one of a StatefulSet's pods.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};

use super::exit_cause::ExitCause;
use super::set::SetFacts;
use crate::layers::crd::allows_disruption;
use crate::layers::k8s::lookup::ZONE_LABEL;
use crate::layers::model::{Exit, Pod, Storage};

use k8s_openapi::api::core::v1 as core;

/// A StatefulSet's controller gives it to each of its pods.
pub const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";

/// How long after the end of its grace period a pod that is still there counts as stuck.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodFacts {
    pub revision: Option<String>,
    pub created: Option<Timestamp>,
    pub ready_since: Option<Timestamp>,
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

/// All that is kept of a pod. Which of its containers runs ZooKeeper is known only with its StatefulSet.
#[derive(Clone, PartialEq, Eq)]
pub struct PodFields {
    /// As `key=value,key=value`, since a map of them would be larger than the rest. Neither part can hold those signs.
    labels: Box<str>,
    facts: PodFacts,
    containers: Box<[ContainerFields]>,
}

#[derive(Clone, PartialEq, Eq)]
struct ContainerFields {
    name: String,
    restarts: u32,
    last_exit: Option<Exit>,
    exited: Option<Exited>,
    /// Each path, with the name of the claim behind it or else its kind of storage.
    mounts: Box<[(String, Result<String, Storage>)]>,
}

impl PodFields {
    pub fn of(object: &core::Pod) -> Option<Self> {
        let (no_spec, no_status) = Default::default();
        let (spec, status) = (object.spec.as_ref().unwrap_or(&no_spec), object.status.as_ref().unwrap_or(&no_status));
        // A pod that has ended still shows its address, which another pod may have by now.
        let ended = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
        let ready = status.conditions.iter().flatten().find(|it| it.type_ == "Ready" && it.status == "True");
        let pod = Pod {
            name: object.name_any(),
            uid: object.uid()?,
            ready: ready.is_some(),
            terminating: object.metadata.deletion_timestamp.is_some(),
            ip: if ended { None } else { status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()) },
            node: spec.node_name.clone(),
            zone: object.labels().get(ZONE_LABEL).cloned(),
            waiting: waiting(status),
            ..Pod::default()
        };
        let is_false = |kind| status.conditions.iter().flatten().any(|it| it.type_ == kind && it.status != "True");
        let facts = PodFacts {
            revision: object.labels().get("controller-revision-hash").cloned(),
            created: object.creation_timestamp().map(|time| time.0),
            ready_since: ready.and_then(|ready| ready.last_transition_time.as_ref()).map(|time| time.0),
            deadline: object.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            exited: None,
            is_unreachable: is_false("Ready") && !is_false("ContainersReady"),
            allows_disruption: allows_disruption(object),
            pod,
        };
        let container = |container: &core::Container| {
            let status = status.container_statuses.iter().flatten().find(|it| it.name == container.name);
            let mount = |mount: &core::VolumeMount| (mount.mount_path.clone(), claim_behind(spec, &mount.name));
            ContainerFields {
                name: container.name.clone(),
                restarts: status.map_or(0, |status| status.restart_count.unsigned_abs()),
                last_exit: status.and_then(last_exit),
                exited: status.and_then(exited),
                mounts: container.volume_mounts.iter().flatten().map(mount).collect(),
            }
        };
        let labels = object.labels().iter().map(|(key, value)| format!("{key}={value}")).join(",").into();
        Some(Self { labels, facts, containers: spec.containers.iter().map(container).collect() })
    }

    pub(super) fn matches(&self, selector: &Selector) -> bool {
        let labels = self.labels.split(',').filter_map(|label| label.split_once('='));
        selector.matches(&labels.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }

    /// With its ordinal, if its name is that of one of the set's pods.
    pub(super) fn facts_in(self, set: &SetFacts) -> Option<(u32, PodFacts)> {
        let (ordinal, mut facts) = (set.ordinal(&self.facts.pod.name)?, self.facts);
        facts.pod.ordinal = ordinal;
        if let Some(container) = self.containers.into_iter().find(|it| it.name == set.container) {
            let storage = |claim: Result<String, Storage>| match claim {
                Ok(claim) if set.claim_ordinal(&claim) == Some(ordinal) => Storage::Templated,
                Ok(_) => Storage::Fixed,
                Err(storage) => storage,
            };
            facts.pod.mounts = container.mounts.into_iter().map(|(path, claim)| (path, storage(claim))).collect();
            (facts.pod.restarts, facts.pod.last_exit) = (container.restarts, container.last_exit);
            facts.exited = container.exited;
        }
        Some((ordinal, facts))
    }
}

impl SetFacts {
    /// The facts of a pod, if its name is that of one of this set's.
    pub fn pod(&self, object: &core::Pod) -> Option<(u32, PodFacts)> {
        PodFields::of(object)?.facts_in(self)
    }
}

fn claim_behind(spec: &core::PodSpec, volume: &str) -> Result<String, Storage> {
    let volume = spec.volumes.iter().flatten().find(|it| it.name == volume).ok_or(Storage::Ephemeral)?;
    // A hostPath stays on its node, and the next pod may not.
    let otherwise = if volume.nfs.is_some() { Storage::Fixed } else { Storage::Ephemeral };
    volume.persistent_volume_claim.as_ref().map(|claim| claim.claim_name.clone()).ok_or(otherwise)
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
