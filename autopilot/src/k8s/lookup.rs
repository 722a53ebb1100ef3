//! Facts that only add to a report: a node's zone, what a name resolves to, whether we have a grant. They are fetched
//! in the background, so that none can hold up a probe or a status.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use k8s_openapi::api::core::v1::Node;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};

use super::api::{CALL_TIMEOUT, Queue, bounded};
use crate::layers::model::Grant;

pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

pub struct Lookups {
    client: Client,
    queue: Queue,
    zones: Cache<String>,
    names: Cache<Vec<IpAddr>>,
    grants: Cache<bool>,
}

impl Lookups {
    pub fn new(client: &Client, queue: Queue) -> Self {
        let (zones, names, grants) = Default::default();
        Self { client: client.clone(), queue, zones, names, grants }
    }

    /// `None` also where we may not read nodes.
    pub fn zone(&self, node: &str) -> Option<String> {
        let (nodes, name, queue) = (Api::<Node>::all(self.client.clone()), node.to_owned(), self.queue.clone());
        self.zones.get(node, |_| Duration::from_secs(600), async move {
            let node = queue.run(|| bounded(CALL_TIMEOUT, nodes.get_metadata(&name))).await;
            node.ok()?.labels().get(ZONE_LABEL).cloned()
        })
    }

    /// Empty if the name does not resolve.
    pub fn addresses(&self, host: &str) -> Option<Vec<IpAddr>> {
        let name = host.to_owned();
        self.names.get(host, |_| Duration::from_secs(10), async move {
            let found = tokio::time::timeout(CALL_TIMEOUT, tokio::net::lookup_host((name, 0))).await;
            Some(found.ok().and_then(Result::ok).into_iter().flatten().map(|socket| socket.ip()).collect())
        })
    }

    /// A missing grant is asked about more often, since someone may be adding it.
    pub fn is_granted(&self, namespace: &str, grant: &Grant) -> Option<bool> {
        let mut path = grant.resource.split('/').map(str::to_owned);
        let attributes = ResourceAttributes {
            namespace: grant.is_namespaced.then(|| namespace.to_owned()),
            verb: grant.verbs.last().map(ToString::to_string),
            resource: path.next(),
            subresource: path.next(),
            ..ResourceAttributes::default()
        };
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let (reviews, review) = (Api::all(self.client.clone()), SelfSubjectAccessReview { spec, ..Default::default() });
        let life = |granted: Option<&bool>| Duration::from_secs(if granted == Some(&true) { 300 } else { 10 });
        let (queue, params) = (self.queue.clone(), PostParams::default());
        self.grants.get(&format!("{namespace}/{}", grant.resource), life, async move {
            Some(queue.run(|| bounded(CALL_TIMEOUT, reviews.create(&params, &review))).await.ok()?.status?.allowed)
        })
    }
}

/// How long an entry that nobody asks for is kept.
const KEPT: Duration = Duration::from_secs(3600);

/// Each value with the time at which it was last asked of its source.
type Entries<V> = HashMap<String, (Option<V>, Instant)>;

struct Cache<V>(Arc<Mutex<Entries<V>>>);

impl<V> Default for Cache<V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<V: Clone + Send + 'static> Cache<V> {
    /// The value as last fetched. If that was more than its `life` ago, `fetch` is started. A failed one changes
    /// nothing.
    fn get(
        &self,
        key: &str,
        life: impl Fn(Option<&V>) -> Duration,
        fetch: impl Future<Output = Option<V>> + Send + 'static,
    ) -> Option<V> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = entries.get(key).cloned();
        let value = known.clone().and_then(|(value, _)| value);
        if known.is_none_or(|(_, asked)| asked.elapsed() >= life(value.as_ref())) {
            entries.retain(|_, (_, asked)| asked.elapsed() < KEPT);
            entries.insert(key.to_owned(), (value.clone(), Instant::now()));
            let (shared, key) = (self.0.clone(), key.to_owned());
            tokio::spawn(async move {
                if let Some(value) = fetch.await {
                    shared.lock().unwrap_or_else(PoisonError::into_inner).insert(key, (Some(value), Instant::now()));
                }
            });
        }
        value
    }
}
