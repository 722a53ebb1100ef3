//! pravega's `CLUSTER_SIZE`. A pod that stops takes its member out of the config if its id is above that number.

use std::time::{Duration, Instant};

use super::ward::Ward;
use crate::orders::Deployment;
use crate::plan::view::View;
use crate::plan::{Situation, Wait, WaitReason};

/// Each reading is a session, so it is rare unless someone is likely to be putting the number right.
const REREAD: Duration = Duration::from_secs(600);
const REREAD_STALE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub struct SizeReading {
    size: Option<u32>,
    /// The replicas when it was read, unless the operator had yet to resize the StatefulSet.
    replicas: Option<u32>,
    at: Instant,
}

impl SizeReading {
    /// `znode` is what is at [`Deployment::size_path`], if anything is.
    pub fn new(znode: Option<&[u8]>, deployment: &Deployment, at: Instant) -> Self {
        let size =
            znode.and_then(|bytes| str::from_utf8(bytes).ok()?.trim().strip_prefix("CLUSTER_SIZE=")?.parse().ok());
        Self { size, replicas: settled_replicas(deployment), at }
    }
}

fn settled_replicas(deployment: &Deployment) -> Option<u32> {
    Some(deployment.pravega.as_ref()?.replicas).filter(|&replicas| replicas as usize == deployment.ordinals.len())
}

/// The reading, unless the cluster has been resized since.
fn current(situation: Situation<'_>) -> Option<SizeReading> {
    let replicas = settled_replicas(situation.roster.deployment()?)?;
    situation.memory.size.filter(|reading| reading.replicas == Some(replicas))
}

pub(super) fn stale(situation: Situation<'_>) -> Option<u32> {
    current(situation).and_then(|reading| reading.size.filter(|&size| Some(size) != reading.replicas))
}

pub fn wants_size(situation: Situation<'_>) -> bool {
    let age = if stale(situation).is_some() { REREAD_STALE } else { REREAD };
    situation.roster.deployment().and_then(settled_replicas).is_some()
        && current(situation).is_none_or(|reading| situation.now >= reading.at + age)
}

pub(super) fn require_true(view: &View<'_>, ward: &Ward<'_>) -> Result<(), Wait> {
    let read = view.memory.size.and_then(|reading| reading.size).filter(|_| ward.deployment.pravega.is_some());
    match read.filter(|&size| ward.pod.ordinal >= size) {
        None => Ok(()),
        Some(size) => Err(WaitReason::StaleClusterSize.because(format!(
            "Will not evict {}: CLUSTER_SIZE in {} is {size}, so it would leave the config as it stops.",
            ward.pod.name,
            ward.deployment.size_path()
        ))),
    }
}
