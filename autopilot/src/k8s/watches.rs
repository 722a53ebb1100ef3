//! The controller's watches: one of each kind, or one in each namespace where its rights are by namespace.

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Secret};
use kube::api::DynamicObject;
use kube::runtime::watcher::Config;
use kube::{Api, Client, Resource, ResourceExt};

use super::api::in_scope;
use super::leader_election;
use super::secrets::{self, SecretData};
use super::shared_watch::{Kind, SharedWatch};
use super::workload::{ClusterFacts, POD_NAME_LABEL, PodFields, SetFacts, claim_of, pravega, set_of};
use crate::layers::lease::{Record, alerts_lease_name, lease_name};
use crate::layers::model::Claim;

pub struct Watches {
    pub sets: SharedWatch<StatefulSet, SetFacts>,
    /// By the name of their StatefulSet.
    pub pods: SharedWatch<Pod, PodFields>,
    /// By their name without its ordinal. One that was restored or made by hand may have none of its set's labels.
    pub claims: SharedWatch<PersistentVolumeClaim, Claim>,
    pub clusters: SharedWatch<DynamicObject, ClusterFacts>,
    pub secrets: SharedWatch<Secret, SecretData>,
    /// Each with its resource version, which is all that a Lease of alerts shows of a change.
    pub leases: SharedWatch<Lease, (Record, Option<String>)>,
}

impl Watches {
    pub fn new(client: &Client, is_per_namespace: bool) -> Self {
        let (kinds, labels) = (Kinds { client, is_per_namespace }, |labels| Config::default().labels(labels));
        let clusters = Kind {
            name: "ZookeeperClusters",
            api: Box::new({
                let client = client.clone();
                move |namespace| match namespace {
                    Some(namespace) => pravega::clusters(&client, namespace),
                    None => Api::all_with(client.clone(), &pravega::kind()),
                }
            }),
            config: Config::default(),
            is_per_namespace,
            group: |name| name,
            keep: |cluster| Some(ClusterFacts::of(cluster)),
        };
        let own_lease = |lease: &Lease| {
            let is_ours = [lease_name(""), alerts_lease_name("")].iter().any(|it| lease.name_any().starts_with(it));
            is_ours.then(|| (leader_election::read(lease), lease.resource_version()))
        };
        Self {
            sets: SharedWatch::new(kinds.of("StatefulSets", |set| Some(SetFacts::of(set)))),
            pods: SharedWatch::new(Kind {
                config: labels(POD_NAME_LABEL),
                group: set_of,
                ..kinds.of("pods", PodFields::of)
            }),
            claims: SharedWatch::new(Kind { group: set_of, ..kinds.of("claims", claim_of) }),
            clusters: SharedWatch::new(clusters),
            // The API server applies the label, so a Secret without it never reaches this process.
            secrets: SharedWatch::new(Kind {
                config: labels(secrets::LABEL),
                is_per_namespace: true,
                ..kinds.of("Secrets", |secret: &Secret| Some(secret.clone().into()))
            }),
            // Each node renews a Lease there every ten seconds.
            leases: SharedWatch::new(Kind {
                config: Config::default().fields("metadata.namespace!=kube-node-lease"),
                ..kinds.of("Leases", own_lease)
            }),
        }
    }
}

struct Kinds<'a> {
    client: &'a Client,
    is_per_namespace: bool,
}

impl Kinds<'_> {
    /// Every object of a built-in kind, each by its own name.
    fn of<K, T>(&self, name: &'static str, keep: fn(&K) -> Option<T>) -> Kind<K, T>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    {
        let (client, is_per_namespace) = (self.client.clone(), self.is_per_namespace);
        let api = Box::new(move |namespace: Option<&str>| in_scope(&client, namespace));
        Kind { name, api, config: Config::default(), is_per_namespace, group: |name| name, keep }
    }
}
