//! A StatefulSet with its pods and claims.

use std::time::Duration;

use jiff::Timestamp;
use litemap::LiteMap;

use super::deployer::Deployer;
use super::pod::{PodFacts, PodFields};
use super::set::SetFacts;
use crate::layers::model::Claim;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workload {
    pub set: SetFacts,
    /// By ordinal.
    pub pods: LiteMap<u32, PodFacts>,
    /// By ordinal and name.
    pub claims: LiteMap<(u32, String), Claim>,
}

impl Workload {
    /// Leaves out the pods and claims that are not the set's.
    pub fn new(set: SetFacts, pods: Vec<PodFields>, claims: Vec<Claim>) -> Self {
        let pods = pods.into_iter().filter(|pod| pod.matches(&set.selector)).filter_map(|pod| pod.facts_in(&set));
        let place = |claim: Claim| Some(((set.claim_ordinal(&claim.name)?, claim.name.clone()), claim));
        Self { pods: pods.collect(), claims: claims.into_iter().filter_map(place).collect(), set }
    }

    /// Whether the StatefulSet's controller has a reason to delete the pod. Before its status has caught up, it may.
    pub fn is_due_for_deletion(&self, facts: &PodFacts) -> bool {
        let set = &self.set;
        let is_outdated = set.rolls_by_itself && facts.revision != set.update_revision;
        set.is_unobserved || is_outdated || !set.ordinals.contains(&facts.pod.ordinal)
    }

    /// As much of an `outage` as the present pods have had to end it. Under pravega's operator the others cannot reach
    /// a new pod before it is Ready, which is when a rollout asks for the next. One that keeps crashing is not new.
    pub fn chance_to_end(&self, outage: Duration, now: Timestamp) -> Duration {
        let new = self.pods.values().filter(|it| self.set.deployer == Some(Deployer::Pravega) && it.pod.restarts == 0);
        let named_for = |since| Duration::try_from(now.duration_since(since)).unwrap_or_default();
        new.filter_map(|it| it.ready_since).map(named_for).fold(outage, Duration::min)
    }

    /// Whether Kubernetes is replacing the pods. A rollout that has made no pod for `patience` is stuck, perhaps on the
    /// very member that needs a repair.
    pub fn is_rolling(&self, now: Timestamp, patience: Duration) -> bool {
        let SetFacts { is_unobserved, rolls_by_itself, min_ready, update_revision, .. } = &self.set;
        let is_outdated = |pod: &PodFacts| pod.revision != *update_revision;
        let is_new = |pod: &PodFacts| {
            pod.created.is_some_and(|at| Duration::try_from(now.duration_since(at)).ok() < Some(patience + *min_ready))
        };
        *is_unobserved || (*rolls_by_itself && self.pods.values().any(is_outdated) && self.pods.values().any(is_new))
    }
}
