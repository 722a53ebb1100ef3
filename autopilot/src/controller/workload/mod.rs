//! A StatefulSet with its pods and claims, and pravega's resource, cut down to what decisions need.

mod deployer;
mod follow;
mod pod;
pub mod pravega;
mod set;

use std::collections::BTreeMap;

pub use deployer::Deployer;
pub use follow::Source;
pub use pod::PodFacts;
pub use set::SetFacts;

use crate::orders::Claim;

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
