//! A `ZookeeperEnsemble` as the controller reads it. Reading never fails, so one resource cannot fail the list of all.

use kube::api::{DynamicObject, ObjectMeta, TypeMeta};
use kube::{Resource, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::layers::crd::{
    DisruptionGuard, EnsembleSpec, EnsembleStatus, RECOVERY, ZookeeperEnsemble, allows_disruption,
};
use crate::layers::model::{RECOVERING, Wait, wait_reasons};

wait_reasons! {
    /// The resource cannot be used as written.
    pub INVALID_RESOURCE: Blocked = "invalid_resource";
}

pub fn invalid(problem: impl std::fmt::Display) -> Wait {
    INVALID_RESOURCE.because(format!("The resource cannot be used: {problem}."))
}

/// It is written only to the status subresource, which needs no spec.
#[derive(Clone, Debug, Resource, Serialize, Deserialize)]
#[resource(inherit = ZookeeperEnsemble)]
#[serde(from = "DynamicObject")]
pub struct StoredEnsemble {
    #[serde(flatten)]
    types: Option<TypeMeta>,
    pub metadata: ObjectMeta,
    /// Empty if there is none.
    pub status: EnsembleStatus,
    #[serde(skip)]
    spec: Result<EnsembleSpec, Wait>,
    /// These two hold even while the rest of the spec cannot be used.
    #[serde(skip)]
    pub guard: DisruptionGuard,
    #[serde(skip)]
    pub retire: Vec<String>,
}

impl From<DynamicObject> for StoredEnsemble {
    fn from(DynamicObject { metadata, data, .. }: DynamicObject) -> Self {
        Self {
            types: Some(TypeMeta::resource::<Self>()),
            // The API server keeps its own record of these if a write has none.
            metadata: ObjectMeta { managed_fields: None, ..metadata },
            status: readable(&data["status"]),
            spec: usable(Deserialize::deserialize(&data["spec"])),
            guard: Deserialize::deserialize(&data["spec"]["disruptionGuard"]).unwrap_or_default(),
            retire: Deserialize::deserialize(&data["spec"]["retire"]).unwrap_or_default(),
        }
    }
}

/// A field that cannot be read, as after an edit by hand, must not take the history id and the stops with it.
fn readable(status: &Value) -> EnsembleStatus {
    let add = |read: EnsembleStatus, (field, value): (&String, &Value)| {
        let mut with = json!(read);
        with[field] = value.clone();
        Deserialize::deserialize(&with).unwrap_or(read)
    };
    let by_field = |_| status.as_object().into_iter().flatten().fold(EnsembleStatus::default(), add);
    Deserialize::deserialize(status).unwrap_or_else(by_field)
}

fn usable(spec: serde_json::Result<EnsembleSpec>) -> Result<EnsembleSpec, Wait> {
    let spec = spec.map_err(|error| invalid(format!("spec: {error}")))?;
    let sources = [spec.stateful_set.is_some(), spec.pravega.is_some(), spec.members.is_some()];
    if sources.into_iter().filter(|&given| given).count() != 1 {
        return Err(invalid("give exactly one of spec.statefulSet, spec.pravega and spec.members"));
    }
    if spec.pravega.is_some() && !spec.observers.is_empty() {
        return Err(invalid("spec.observers: pravega's readiness probe promotes every observer, so there can be none"));
    }
    Ok(spec)
}

impl StoredEnsemble {
    pub fn spec(&self) -> Result<&EnsembleSpec, Wait> {
        self.spec.as_ref().map_err(Wait::clone)
    }

    /// Whether the guard refuses, and is not overridden for every pod.
    pub fn denies(&self) -> bool {
        self.guard == DisruptionGuard::Deny && !allows_disruption(self)
    }

    pub fn recovering(&self) -> Option<Wait> {
        self.annotations().contains_key(RECOVERY).then(|| {
            RECOVERING.because(format!(
                "A recovery is under way. If it was cut off, running the same `zk-autopilot recover {} -n {}` command \
                 again finishes it.",
                self.name_any(),
                self.namespace().unwrap_or_default()
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_field_that_is_missing_or_unreadable_costs_no_other() {
        let stop = json!({"member": "zk-0:2181", "by": "a roll", "time": "2026-03-01T12:00:00Z", "seconds": 50});
        let status = json!({"historyId": "5f3a", "mode": "Later", "stops": [stop], "voters": 3});
        let stored = StoredEnsemble::deserialize(json!({"metadata": {}, "status": status})).unwrap().status;
        assert_eq!((stored.history_id.as_deref(), stored.mode, stored.voters), (Some("5f3a"), None, 3));
        assert_eq!(json!(stored.stops), json!([stop]));
    }
}
