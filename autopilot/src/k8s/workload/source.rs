//! Reads and watches one StatefulSet with its pods and claims. Watching only these, and the other claims of its
//! namespace, keeps the cost apart from the cluster's size.

use std::collections::BTreeMap;
use std::fmt::Debug;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::ListParams;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watch_object, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tracing::warn;

use super::exit_log::{ExitLogs, with_exit_causes};
use super::facts::Workload;
use super::pravega::{self, ClusterFacts};
use super::set::SetFacts;
use crate::layers::crd::EnsembleSpec;
use crate::layers::k8s::api::{ApiError, CALL_TIMEOUT, bounded, explain};
use crate::layers::k8s::object_watch::{Lookup, LookupSender};

#[derive(Clone)]
pub struct Source {
    sets: Api<StatefulSet>,
    pods: Api<Pod>,
    claims: Api<PersistentVolumeClaim>,
    name: String,
}

impl Source {
    pub fn new(client: &Client, namespace: &str, name: &str) -> Self {
        Self {
            sets: Api::namespaced(client.clone(), namespace),
            pods: Api::namespaced(client.clone(), namespace),
            claims: Api::namespaced(client.clone(), namespace),
            name: name.to_owned(),
        }
    }

    pub async fn read(&self) -> Lookup<Workload> {
        self.try_read().await.map(|found| found.map(with_exit_causes)).map_err(|error| error.to_string())
    }

    async fn try_read(&self) -> Result<Option<Workload>, ApiError> {
        let found = bounded(CALL_TIMEOUT, self.sets.get_opt(&self.name)).await?;
        let Some(set) = found.as_ref().map(SetFacts::of) else { return Ok(None) };
        let (pods, claims) =
            tokio::try_join!(list(&self.pods, Some(&set.selector)), list(&self.claims, claim_selector(&set)))?;
        Ok(Some(Workload {
            pods: pods.iter().filter_map(|pod| set.pod(pod)).collect(),
            claims: claims.iter().filter_map(|claim| set.claim(claim)).collect(),
            set,
        }))
    }

    /// Keeps `lookups` current for ever.
    pub async fn follow(self, lookups: LookupSender<Workload>) {
        let mut set_changes = watch_object(self.sets.clone(), &self.name).default_backoff().boxed();
        let (mut set, mut pods, mut claims) =
            (None::<SetFacts>, Listing::new(&self.pods, None), Listing::new(&self.claims, None));
        let (mut logs, mut latest) = (ExitLogs::default(), None);
        loop {
            let outcome = tokio::select! {
                Some(change) = set_changes.next() => change.map(|found| {
                    let found = found.as_ref().map(SetFacts::of);
                    if found.as_ref().map(shape) != set.as_ref().map(shape) {
                        pods = Listing::new(&self.pods, found.as_ref().map(|set| set.selector.as_str()));
                        claims = Listing::new(&self.claims, found.as_ref().and_then(claim_selector));
                    }
                    set = found;
                }),
                Some(event) = pods.events.next() => event.map(|event| pods.apply(event, |it| set.as_ref()?.pod(it))),
                Some(event) = claims.events.next() => {
                    event.map(|event| claims.apply(event, |it| set.as_ref()?.claim(it)))
                }
                Some(()) = logs.next_read() => {
                    lookups.publish(Ok(latest.clone().map(with_exit_causes)));
                    continue;
                }
            };
            let lookup = match (outcome, &set, pods.current.as_ref().zip(claims.current.as_ref())) {
                (Err(error), ..) => {
                    warn!(
                        "cannot watch StatefulSet {:?}, its pods or its claims, so they are read now and then: {}",
                        self.name,
                        explain(&error)
                    );
                    self.read().await
                }
                (Ok(()), None, _) => Ok(None),
                (Ok(()), Some(set), Some((pods, claims))) => {
                    Ok(Some(Workload { set: set.clone(), pods: pods.clone(), claims: claims.clone() }))
                }
                (Ok(()), Some(_), None) => continue,
            };
            if let Ok(found) = &lookup {
                found.iter().for_each(|workload| logs.follow(&self.pods, workload));
                latest.clone_from(found);
            }
            lookups.publish(lookup.map(|found| found.map(with_exit_causes)));
        }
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

/// What the facts of its pods and claims depend on.
fn shape(set: &SetFacts) -> (&String, &String, &Vec<String>) {
    (&set.selector, &set.container, &set.claim_templates)
}

/// A StatefulSet finds its claims by name. One that was restored or made by hand may have none of its labels.
fn claim_selector(set: &SetFacts) -> Option<&'static str> {
    (!set.claim_templates.is_empty()).then_some("")
}

async fn list<K: Clone + DeserializeOwned + Debug>(api: &Api<K>, selector: Option<&str>) -> Result<Vec<K>, ApiError> {
    let Some(selector) = selector else { return Ok(Vec::new()) };
    Ok(bounded(CALL_TIMEOUT, api.list(&ListParams::default().labels(selector))).await?.items)
}

/// The facts of the objects that a selector matches.
struct Listing<K, Key, Facts> {
    events: BoxStream<'static, watcher::Result<Event<K>>>,
    /// Absent until the first list is complete: half a list would make objects look gone.
    current: Option<BTreeMap<Key, Facts>>,
    partial: BTreeMap<Key, Facts>,
}

impl<K: Resource + Clone + DeserializeOwned + Debug + Send + 'static, Key: Ord, Facts> Listing<K, Key, Facts> {
    /// Without a selector it is empty, and stays so.
    fn new(api: &Api<K>, selector: Option<&str>) -> Self {
        let events = match selector {
            Some(selector) => {
                watcher(api.clone(), watcher::Config::default().labels(selector)).default_backoff().boxed()
            }
            None => stream::pending().boxed(),
        };
        Self { events, current: selector.is_none().then(BTreeMap::new), partial: BTreeMap::new() }
    }

    fn apply(&mut self, event: Event<K>, facts: impl Fn(&K) -> Option<(Key, Facts)>) {
        match (event, &mut self.current) {
            (Event::Init, _) => self.partial.clear(),
            (Event::InitApply(object), _) => self.partial.extend(facts(&object)),
            (Event::InitDone, current) => *current = Some(std::mem::take(&mut self.partial)),
            (Event::Apply(object), Some(current)) => current.extend(facts(&object)),
            (Event::Delete(object), Some(current)) => _ = facts(&object).map(|(key, _)| current.remove(&key)),
            (_, None) => {}
        }
    }
}
