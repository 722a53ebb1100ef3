//! Reads one StatefulSet with its pods and claims from the API server.

use std::fmt::Debug;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::ListParams;
use kube::{Api, Client};
use serde::de::DeserializeOwned;

use super::exit_log::with_exit_causes;
use super::facts::Workload;
use super::pod::{POD_NAME_LABEL, PodFields};
use super::pravega::{self, ClusterFacts};
use super::set::{SetFacts, claim_of};
use crate::layers::crd::EnsembleSpec;
use crate::layers::k8s::api::{ApiError, CALL_TIMEOUT, bounded};
use crate::layers::k8s::object_watch::Lookup;
use crate::layers::k8s::shared_watch::PAGE_SIZE;

pub struct Source {
    client: Client,
    namespace: String,
    name: String,
}

impl Source {
    pub fn new(client: &Client, namespace: &str, name: &str) -> Self {
        Self { client: client.clone(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub async fn read(&self) -> Lookup<Workload> {
        self.try_read().await.map(|found| found.map(with_exit_causes)).map_err(|error| error.to_string())
    }

    async fn try_read(&self) -> Result<Option<Workload>, ApiError> {
        let sets = Api::<StatefulSet>::namespaced(self.client.clone(), &self.namespace);
        let found = bounded(CALL_TIMEOUT, sets.get_opt(&self.name)).await?;
        let Some(set) = found.as_ref().map(SetFacts::of) else { return Ok(None) };
        let selector = set.selector.clone().into_iter().chain([kube::core::Expression::Exists(POD_NAME_LABEL.into())]);
        let (pods, claims) = (self.pods(), Api::namespaced(self.client.clone(), &self.namespace));
        let own = |claim: &PersistentVolumeClaim| claim_of(claim).filter(|it| set.claim_ordinal(&it.name).is_some());
        let (pods, claims) = tokio::try_join!(
            list(&pods, ListParams::default().labels_from(&selector.collect()), PodFields::of),
            async {
                match set.claim_templates.is_empty() {
                    true => Ok(Vec::new()),
                    false => list(&claims, ListParams::default().limit(5 * PAGE_SIZE), own).await,
                }
            }
        )?;
        Ok(Some(Workload::new(set, pods, claims)))
    }

    pub fn pods(&self) -> Api<Pod> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }
}

/// The StatefulSet and the ZookeeperCluster that a spec names, as they are now.
pub async fn read_workload(
    client: &Client,
    namespace: &str,
    spec: &EnsembleSpec,
) -> (Lookup<Workload>, Lookup<ClusterFacts>) {
    let workload = match spec.set_name() {
        Some(name) => Source::new(client, namespace, name).read().await,
        None => Ok(None),
    };
    let cluster = match spec.cluster_name() {
        Some(name) => pravega::read(&pravega::clusters(client, namespace), name).await,
        None => Ok(None),
    };
    (workload, cluster)
}

async fn list<K: Clone + DeserializeOwned + Debug, T>(
    api: &Api<K>,
    mut params: ListParams,
    keep: impl Fn(&K) -> Option<T>,
) -> Result<Vec<T>, ApiError> {
    let mut kept = Vec::new();
    loop {
        let page = bounded(CALL_TIMEOUT, api.list(&params)).await?;
        kept.extend(page.items.iter().filter_map(&keep));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(kept);
        }
    }
}
