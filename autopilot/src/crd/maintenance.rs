//! The parts of the resource that the disruption guard and `zk-autopilot roll` use.

use std::collections::BTreeSet;

use jiff::Timestamp;
use kube::ResourceExt;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// With the value `true`, on a pod or on the resource, it overrides the guard.
pub const ALLOW_DISRUPTION: &str = "zk-autopilot.dev/allow-disruption";

/// On the resource, with any value, while `zk-autopilot recover` is at work.
pub const RECOVERY: &str = "zk-autopilot.dev/recovery";

pub fn allows_disruption(object: &impl ResourceExt) -> bool {
    object.annotations().get(ALLOW_DISRUPTION).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum DisruptionGuard {
    #[default]
    Disabled,
    Warn,
    Deny,
}

/// The pod that its StatefulSet wants to delete, and why the guard has refused that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HeldRollout {
    pub pod: String,
    pub uid: String,
    pub message: String,
}

/// The controller's answer to the last request of zk-autopilot roll.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StopAnswer {
    pub request: String,
    /// Why the pod may not stop now. Without it, the stop is on record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// Whether the quorum needs the member although all are well.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub indispensable: bool,
}

/// JSON in an annotation, with `"format": 1`.
pub trait Annotation: Serialize + DeserializeOwned {
    const KEY: &str;

    /// `None` also for another format.
    fn of(object: &impl ResourceExt) -> Option<Self> {
        let json: serde_json::Value = serde_json::from_str(object.annotations().get(Self::KEY)?).ok()?;
        if json["format"] == 1 { serde_json::from_value(json).ok() } else { None }
    }

    fn encode(&self) -> String {
        let mut json = serde_json::json!(self);
        json["format"] = 1.into();
        json.to_string()
    }
}

/// A laptop cannot probe pods, so `roll` asks the controller whether one may stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StopRequest {
    pub id: String,
    pub uid: String,
    pub allows_outage: bool,
}

impl Annotation for StopRequest {
    const KEY: &str = "zk-autopilot.dev/stop-request";
}

/// What a roll set out to do, so that the same command can carry on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RollProgress {
    /// A hash of the StatefulSet's revision and of the pods' names.
    pub key: String,
    pub since: Timestamp,
    /// The pods to replace.
    pub uids: BTreeSet<String>,
}

impl Annotation for RollProgress {
    const KEY: &str = "zk-autopilot.dev/roll";
}
