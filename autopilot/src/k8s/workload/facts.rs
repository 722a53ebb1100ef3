//! A StatefulSet with its pods and claims.

use std::collections::BTreeMap;

use super::pod::PodFacts;
use super::set::SetFacts;
use crate::layers::model::Claim;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workload {
    pub set: SetFacts,
    /// By ordinal.
    pub pods: BTreeMap<u32, PodFacts>,
    /// By ordinal and name.
    pub claims: BTreeMap<(u32, String), Claim>,
}

impl Workload {
    pub fn is_rolling(&self) -> bool {
        let is_outdated = |pod: &PodFacts| pod.revision != self.set.update_revision;
        self.set.is_unsettled || self.pods.values().any(is_outdated)
    }
}
