//! An AdmissionReview, as far as the guard reads it, and its answer. Nothing here does I/O.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::layers::k8s::evict::BY_REPAIR;
use crate::layers::k8s::workload::set_of;
use crate::layers::safety::Resize;

/// Of the dry run with which a replica finds out whether the API server reaches the webhook.
pub const CHECK_MANAGER: &str = "zk-autopilot-guard-check";

const STATEFUL_SET_CONTROLLER: &str = "system:serviceaccount:kube-system:statefulset-controller";
/// Without `--use-service-account-credentials`, all its controllers have this name.
const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    pub uid: String,
    pub namespace: String,
    pub name: String,
    pub user: String,
    pub is_dry_run: bool,
    pub operation: Operation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// With the UID of the pod, if the request is only for that one.
    Evict(Option<String>),
    Delete(Option<String>, Deleter),
    Resize(Resize),
    Check,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Deleter {
    StatefulSet,
    /// The StatefulSet's controller, or another.
    ControllerManager,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// Perhaps with a warning.
    Allow(Option<String>),
    /// With status 429, on which `kubectl drain` tries again.
    Wait(String),
    Forbid(String),
}

impl Answer {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Allow(warning) => warning.as_deref(),
            Self::Wait(message) | Self::Forbid(message) => Some(message),
        }
    }
}

#[derive(Deserialize)]
struct Review {
    request: Raw,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Raw {
    uid: String,
    resource: Resource,
    sub_resource: String,
    name: String,
    namespace: String,
    operation: String,
    user_info: User,
    dry_run: bool,
    object: Option<Object>,
    old_object: Option<Object>,
    options: Option<Options>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    resource: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Object {
    metadata: Metadata,
    spec: Spec,
    delete_options: Option<Options>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    uid: Option<String>,
    deletion_timestamp: Option<String>,
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    replicas: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    dry_run: Vec<String>,
    field_manager: String,
    preconditions: Option<Metadata>,
}

impl Request {
    pub fn parse(body: &[u8]) -> Result<Self, String> {
        let Review { request } =
            serde_json::from_slice(body).map_err(|error| format!("no AdmissionReview: {error}"))?;
        let (object, old) = (request.object.unwrap_or_default(), request.old_object.unwrap_or_default());
        let (options, deletion) = (request.options.unwrap_or_default(), object.delete_options.unwrap_or_default());
        let operation = match (&*request.operation, &*request.resource.resource, &*request.sub_resource) {
            ("CREATE", "pods", "eviction") if !object.metadata.annotations.contains_key(BY_REPAIR) => {
                Operation::Evict(deletion.preconditions.and_then(|it| it.uid))
            }
            ("DELETE", "pods", "") if old.metadata.deletion_timestamp.is_none() => Operation::Delete(
                old.metadata.uid,
                match &*request.user_info.username {
                    STATEFUL_SET_CONTROLLER => Deleter::StatefulSet,
                    CONTROLLER_MANAGER => Deleter::ControllerManager,
                    _ => Deleter::Other,
                },
            ),
            // A Scale leaves out a 0.
            ("UPDATE", "statefulsets", "" | "scale") if old.spec.replicas != object.spec.replicas => {
                Operation::Resize(Resize::new(old.spec.replicas, object.spec.replicas))
            }
            ("UPDATE", "zookeeperensembles", "status") if request.dry_run && options.field_manager == CHECK_MANAGER => {
                Operation::Check
            }
            _ => Operation::Other,
        };
        let Raw { uid, namespace, name, user_info, dry_run, .. } = request;
        // `kubectl drain --dry-run=server` says so only inside its eviction.
        let is_dry_run = dry_run || !deletion.dry_run.is_empty();
        Ok(Self { uid, namespace, name, user: plain(&user_info.username, 128), is_dry_run, operation })
    }

    /// The StatefulSet that it concerns. The deletion of a collection, as of a namespace's pods, has no name.
    pub fn set_name(&self) -> Option<&str> {
        match self.operation {
            Operation::Evict(_) | Operation::Delete(..) => Some(set_of(&self.name)),
            Operation::Resize(_) => Some(&self.name),
            Operation::Check | Operation::Other => None,
        }
    }

    pub fn reply(&self, answer: &Answer) -> Value {
        let refusal = |code: u16, reason: &str, message: &str| {
            let status = json!({"status": "Failure", "code": code, "reason": reason, "message": plain(message, 2000)});
            json!({"uid": self.uid, "allowed": false, "status": status})
        };
        let response = match answer {
            Answer::Allow(warning) => {
                let warnings: Vec<_> = warning.iter().map(|warning| plain(warning, 2000)).collect();
                json!({"uid": self.uid, "allowed": true, "warnings": warnings})
            }
            Answer::Wait(message) => refusal(429, "TooManyRequests", message),
            Answer::Forbid(message) => refusal(403, "Forbidden", message),
        };
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    }
}

/// It ends up in a header, a status or a terminal.
fn plain(text: &str, length: usize) -> String {
    text.chars().take(length).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
