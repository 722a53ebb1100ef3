//! What the ledger keeps of members' pods.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zk_exporter::membership::ServerId;

use crate::plan::{Step, StepKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Care {
    /// The UIDs of the pods that we set out to restart since their member last served. One counts once it has gone.
    pub restarts: BTreeMap<ServerId, BTreeSet<String>>,
    /// Servers that were absent from their own config when they last served, and so would not start again.
    pub unlisted: BTreeSet<ServerId>,
    pub rebuild: Option<Rebuild>,
}

/// A rebuild that has begun. Once one of its claims is deleted, it is finished whatever becomes of the approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rebuild {
    pub proposal: String,
    pub id: ServerId,
    /// The UIDs of the claims that it replaces.
    pub claims: BTreeSet<String>,
}

impl Care {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn begin(&mut self, step: &Step) {
        let Some(eviction) = &step.eviction else { return };
        if step.kind == StepKind::Restart {
            self.restarts.entry(step.id).or_default().insert(eviction.uid.clone());
        }
        if let Some(aside) = &eviction.set_aside {
            let claims = aside.claims.iter().map(|claim| claim.uid.clone()).collect();
            self.rebuild = Some(Rebuild { proposal: aside.proposal.clone(), id: step.id, claims });
        }
    }
}
