//! Keeps one worker running for each `ZookeeperEnsemble`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::future::{join, join_all};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Client, ResourceExt};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::warn;

use super::api::{self, Queue};
use super::api_check::check_api;
use super::guard::Guards;
use super::lease_client::LeaseClient;
use super::lookup::Lookups;
use super::resource::StoredEnsemble;
use super::shared::{Settings, Shared};
use super::shared_watch::PAGE_SIZE;
use super::watches::Watches;
use super::worker::Worker;
use crate::layers::http::Registry;
use crate::layers::model::Key;

/// How long workers get to finish after SIGTERM. A pod has 30 s by default.
const GRACE: Duration = Duration::from_secs(25);

const ROUTINE_CALLS: usize = 4;
const WEBHOOK_CHECKS: usize = 2;

pub async fn run_controller(
    client: Client,
    leases: LeaseClient,
    settings: Settings,
    registry: Arc<Registry>,
    guards: Arc<Guards>,
    stop: CancellationToken,
) {
    let routine = Queue::new(ROUTINE_CALLS);
    let shared = Arc::new(Shared {
        lookups: Lookups::new(&client, routine.clone()),
        watches: Watches::new(&client, !settings.namespaces.is_empty()),
        leases,
        routine,
        webhook_checks: Queue::new(WEBHOOK_CHECKS),
        last_start: Mutex::new(Instant::now()),
        client,
        settings,
        registry,
        guards,
        tasks: TaskTracker::new(),
    });
    let mut scopes: Vec<_> = shared.settings.namespaces.iter().map(|namespace| Some(namespace.as_str())).collect();
    if scopes.is_empty() {
        scopes.push(None);
    }
    let unlisted = AtomicUsize::new(scopes.len());
    let supervisors = join_all(scopes.iter().map(|&scope| supervise(&shared, scope, &unlisted)));
    stop.run_until_cancelled(join(supervisors, check_api(&shared, scopes[0]))).await;
    shared.tasks.close();
    _ = tokio::time::timeout(GRACE, shared.tasks.wait()).await;
}

/// Follows the resources of one namespace, or of all. Its workers stop when it is dropped.
async fn supervise(shared: &Arc<Shared>, namespace: Option<&str>, unlisted: &AtomicUsize) {
    let config = watcher::Config { label_selector: shared.settings.selector.clone(), ..Default::default() };
    let mut events =
        watcher(api::ensembles(&shared.client, namespace), config.page_size(PAGE_SIZE)).default_backoff().boxed();
    let (mut workers, mut listed, mut first_list) = (BTreeMap::new(), BTreeSet::new(), true);
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(resource)) => {
                listed.insert(key(&resource));
                apply(shared, &mut workers, resource);
            }
            Ok(Event::InitDone) => {
                workers.retain(|key, _| listed.contains(key));
                if std::mem::take(&mut first_list) && unlisted.fetch_sub(1, Ordering::Relaxed) == 1 {
                    shared.registry.set_ready();
                    shared.guards.set_listed();
                }
            }
            Ok(Event::Apply(resource)) => apply(shared, &mut workers, resource),
            Ok(Event::Delete(resource)) => drop(workers.remove(&key(&resource))),
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status))) if status.code == 404 => {
                warn!("the CRD is not installed; run `zk-autopilot crd | kubectl apply -f -`");
            }
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status))) if status.code == 400 => {
                warn!("the API server refuses --selector; write it like `shard=a,tier!=test`: {}", status.message);
            }
            Err(error) => warn!(namespace, "cannot watch the resources, and will try again: {}", api::explain(&error)),
        }
    }
}

fn apply(shared: &Arc<Shared>, workers: &mut BTreeMap<Key, Worker>, resource: StoredEnsemble) {
    let key = key(&resource);
    let current = workers.remove(&key).filter(|worker| worker.is_for(&resource));
    if resource.metadata.deletion_timestamp.is_some() {
        return;
    }
    let worker = match current {
        Some(worker) => {
            worker.update(resource);
            worker
        }
        None => Worker::start(shared, key.clone(), resource),
    };
    workers.insert(key, worker);
}

fn key(resource: &StoredEnsemble) -> Key {
    Key { namespace: resource.namespace(), name: resource.name_any() }
}
