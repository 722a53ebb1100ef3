//! The parts of the status that concern the number of pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The object whose replicas the scale-down guard watches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScaleTarget {
    /// StatefulSet or ZookeeperCluster.
    pub kind: String,
    pub name: String,
}

/// A retained claim on which its member may not start again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnfitVolume {
    pub ordinal: i64,
    pub claim: String,
    pub message: String,
}

/// The way out of a lost quorum, a lost history or a split.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recovery {
    pub message: String,
    /// Shell commands, to be run in order. There are none where the members are not pods.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
}
