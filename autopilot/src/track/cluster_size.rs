//! pravega's `CLUSTER_SIZE`. A pod that stops takes its member out of the config if its id is above that number.

use std::time::{Duration, Instant};

use crate::layers::model::StatefulSetState;

/// Each reading is a session, so it is rare unless someone is likely to be putting the number right.
const REREAD: Duration = Duration::from_secs(600);
const REREAD_STALE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug)]
pub struct ClusterSize {
    pub(crate) size: Option<u32>,
    /// The replicas when it was read, unless the operator had yet to resize the StatefulSet.
    replicas: Option<u32>,
    at: Instant,
}

impl ClusterSize {
    /// `znode` is what is at [`StatefulSetState::size_path`], if anything is.
    pub fn new(znode: Option<&[u8]>, set: &StatefulSetState, at: Instant) -> Self {
        let size =
            znode.and_then(|bytes| str::from_utf8(bytes).ok()?.trim().strip_prefix("CLUSTER_SIZE=")?.parse().ok());
        Self { size, replicas: settled_replicas(set), at }
    }

    /// What it says, if that is wrong and the cluster has not been resized since.
    pub(super) fn stale(self, set: &StatefulSetState) -> Option<u32> {
        let replicas = settled_replicas(set)?;
        if self.replicas == Some(replicas) && self.size != Some(replicas) { self.size } else { None }
    }

    pub fn needs_read(last: Option<Self>, set: &StatefulSetState, now: Instant) -> bool {
        let is_outdated = |last: Self| {
            let age = if last.stale(set).is_some() { REREAD_STALE } else { REREAD };
            last.replicas != settled_replicas(set) || now >= last.at + age
        };
        settled_replicas(set).is_some() && last.is_none_or(is_outdated)
    }
}

fn settled_replicas(set: &StatefulSetState) -> Option<u32> {
    Some(set.pravega.as_ref()?.replicas).filter(|&replicas| replicas as usize == set.ordinals.len())
}
