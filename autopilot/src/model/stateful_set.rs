//! What Kubernetes knows of the members, in terms that need no Kubernetes.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use litemap::LiteMap;
use zk_exporter::discover::Address;

use super::wait::Wait;

/// One StatefulSet, with its pods and claims.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatefulSetState {
    pub namespace: String,
    pub name: String,
    /// Those of the StatefulSet. Under an operator they can lag behind what is wanted.
    pub ordinals: Range<u32>,
    /// Whether a pod is made only when all lower ones are ready.
    pub ordered: bool,
    /// Whether a rollout is replacing its pods. One that has come to a halt does not count.
    pub rolling: bool,
    /// Whether the data of a pod that is scaled away goes with it.
    pub loses_data_at_zero: bool,
    /// A server's id less its pod's ordinal, where that is declared.
    pub id_offset: Option<i64>,
    pub pravega: Option<Pravega>,
    /// The SolrCloud that sets the replicas of pravega's ZookeeperCluster.
    pub solr_cloud: Option<String>,
    pub pods: LiteMap<Address, Pod>,
    /// The claims that have the names of its templates, by ordinal. They outlast their pods.
    pub claims: LiteMap<u32, Vec<Claim>>,
    /// `dataDir` and `dataLogDir`, as far as the deployer shows them. Empty if it does not. `conf` knows better.
    pub data_dirs: Vec<String>,
    /// The pods whose ZooKeeper last exited on a damaged file, each with words that continue "It exits on". A pod is
    /// left out while its container runs again, however briefly, since that start may be the one that works.
    pub damaged: LiteMap<Address, String>,
    /// The pods whose container has run since its last exit, which may be weeks ago.
    pub running_again: BTreeSet<Address>,
    /// The pods that are still terminating well past their grace period, as on a lost node.
    pub stuck: BTreeSet<Address>,
    /// The pods that are not Ready although their kubelet has not said so, as on a lost node.
    pub unreachable: BTreeSet<Address>,
    /// The members whose present pod someone has the permission to stop.
    pub permitted: BTreeSet<Address>,
    /// The members whose stop went on record less than `deadAfter` ago, and by whom.
    pub stopped: LiteMap<Address, String>,
    /// Why no reconfig may be made, where the deployer would undo it. Pods may still be evicted.
    pub static_deployer: Option<Wait>,
}

/// What differs under pravega's operator.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pravega {
    /// Those of the ZookeeperCluster.
    pub replicas: u32,
    /// Whether claims stay when their pods are scaled away.
    pub retains_volumes: bool,
    /// How long its readiness probe may take to promote an observer.
    pub promotes_within: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pod {
    pub name: String,
    pub ordinal: u32,
    pub uid: String,
    pub ready: bool,
    pub terminating: bool,
    pub ip: Option<IpAddr>,
    pub node: Option<String>,
    pub zone: Option<String>,
    /// Why it is not scheduled, or one of its containers does not run, in Kubernetes' words.
    pub waiting: Option<String>,
    /// This and the fields below are those of ZooKeeper's container.
    pub restarts: u32,
    pub last_exit: Option<Exit>,
    pub mounts: Vec<(String, Storage)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub code: i32,
    /// Such as `OOMKilled`.
    pub reason: Option<String>,
    /// Whether its last words were that its id is not in its own peer list.
    pub unlisted: bool,
}

/// From what survives least to what we can do most with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    /// It goes with the pod: an emptyDir, an ephemeral volume, or the container's own files.
    Ephemeral,
    /// It outlasts the pod, and nothing would make a new one.
    Fixed,
    /// A claim from the StatefulSet's templates.
    Templated,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Claim {
    pub name: String,
    pub uid: String,
    /// The PersistentVolume, once it is bound.
    pub volume: Option<String>,
    pub terminating: bool,
}

impl StatefulSetState {
    pub fn pod_name(&self, ordinal: u32) -> String {
        format!("{}-{ordinal}", self.name)
    }

    pub fn claims_of(&self, ordinal: u32) -> &[Claim] {
        self.claims.get(&ordinal).map_or(&[], Vec::as_slice)
    }

    /// Whether the pod with this UID has been deleted, even if it has not stopped yet.
    pub fn has_deleted(&self, uid: &str) -> bool {
        !self.pods.values().any(|pod| pod.uid == uid && !pod.terminating)
    }

    /// Where pravega's operator keeps `CLUSTER_SIZE`.
    pub fn size_path(&self) -> String {
        format!("/zookeeper-operator/{}", self.name)
    }
}

impl Pod {
    pub fn places(&self) -> Vec<String> {
        let named = [("node", &self.node), ("zone", &self.zone)];
        named.into_iter().filter_map(|(kind, name)| Some(format!("{kind} {}", name.as_ref()?))).collect()
    }

    /// The least of what `directories` are kept on. What cannot be placed is taken to go with the pod.
    pub fn storage(&self, directories: &[String]) -> Storage {
        let storage = |directory: &String| {
            let above = self.mounts.iter().filter(|(path, _)| Path::new(directory).starts_with(path));
            above.max_by_key(|(path, _)| path.len()).map_or(Storage::Ephemeral, |(_, storage)| *storage)
        };
        directories.iter().map(storage).min().unwrap_or(Storage::Ephemeral)
    }
}
