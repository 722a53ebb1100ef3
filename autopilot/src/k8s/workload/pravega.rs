//! Reads one ZookeeperCluster of pravega's operator. Its CRD need not be installed.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client};

use crate::layers::crd::DEFAULT_CLUSTER_DOMAIN;
use crate::layers::k8s::api::{CALL_TIMEOUT, bounded};
use crate::layers::k8s::object_watch::Lookup;

pub const GROUP: &str = "zookeeper.pravega.io";
pub const KIND: &str = "ZookeeperCluster";

/// With the operator's defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterFacts {
    pub replicas: u32,
    pub client_port: Option<i32>,
    pub domain: String,
    pub retains_volumes: bool,
    /// The SolrCloud that sets its replicas.
    pub solr_cloud: Option<String>,
    /// Whether the operator has given an upgrade up. It then leaves the StatefulSet alone until the rollout has ended.
    pub has_failed_upgrade: bool,
}

impl ClusterFacts {
    pub fn of(cluster: &DynamicObject) -> Self {
        let spec = &cluster.data["spec"];
        let client = spec["ports"].as_array().into_iter().flatten().find(|port| port["name"] == "client");
        let domain = spec["kubernetesClusterDomain"].as_str().filter(|domain| !domain.is_empty());
        let is_ephemeral = spec["storageType"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("ephemeral"));
        let mut conditions = cluster.data["status"]["conditions"].as_array().into_iter().flatten();
        Self {
            replicas: spec["replicas"].as_u64().filter(|&it| it > 0).map_or(3, |it| it.try_into().unwrap_or(u32::MAX)),
            client_port: client.and_then(|port| port["containerPort"].as_i64()?.try_into().ok()),
            domain: domain.unwrap_or(DEFAULT_CLUSTER_DOMAIN).to_owned(),
            retains_volumes: !is_ephemeral && spec["persistence"]["reclaimPolicy"] != "Delete",
            solr_cloud: super::solr::owner_of(cluster),
            has_failed_upgrade: conditions
                .any(|it| it["type"] == "Error" && it["status"] == "True" && it["reason"] == "UpgradeFailed"),
        }
    }
}

pub fn kind() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, "v1beta1", KIND))
}

pub fn clusters(client: &Client, namespace: &str) -> Api<DynamicObject> {
    Api::namespaced_with(client.clone(), namespace, &kind())
}

pub async fn read(api: &Api<DynamicObject>, name: &str) -> Lookup<ClusterFacts> {
    match bounded(CALL_TIMEOUT, api.get(name)).await {
        Ok(cluster) => Ok(Some(ClusterFacts::of(&cluster))),
        Err(error) if error.code() == Some(404) => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}
