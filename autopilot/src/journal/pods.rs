//! What the ledger keeps of members' pods.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zk_exporter::membership::ServerId;

use super::format::UnknownFields;
use crate::layers::model::{Action, Claim, Draft, SetAside, StatefulSetState};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct PodRecords {
    /// The UIDs of the pods that we set out to restart since their member last served. One counts once it has gone.
    pub restarts: BTreeMap<ServerId, BTreeSet<String>>,
    /// Servers that were absent from their own config when they last served, and so would not start again.
    pub unlisted: BTreeSet<ServerId>,
    pub rebuild: Option<RebuildRecord>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// A rebuild that has begun. Once one of its claims is deleted, it is finished whatever becomes of the approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RebuildRecord {
    pub proposal: String,
    pub id: ServerId,
    /// The UIDs of the claims that it replaces.
    pub claims: BTreeSet<String>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl RebuildRecord {
    /// Its claims that still exist, and whether any has been deleted.
    pub fn progress<'a>(&self, set: &'a StatefulSetState) -> (Vec<&'a Claim>, bool) {
        let left: Vec<_> = set.claims.values().flatten().filter(|claim| self.claims.contains(&claim.uid)).collect();
        let has_deleted = left.len() < self.claims.len() || left.iter().any(|claim| claim.terminating);
        (left, has_deleted)
    }
}

impl PodRecords {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn begin(&mut self, &Draft { id, ref action, .. }: &Draft) {
        match action {
            Action::Restart(pod) => _ = self.restarts.entry(id).or_default().insert(pod.uid.clone()),
            Action::SetDataAside(_, SetAside { proposal, claims, .. }) => {
                let (proposal, claims) = (proposal.clone(), claims.iter().map(|claim| claim.uid.clone()).collect());
                self.rebuild = Some(RebuildRecord { proposal, id, claims, unknown: UnknownFields::new() });
            }
            Action::Reconfig { .. } | Action::Stop(_) => {}
        }
    }
}
