//! Keeps the objects that one resource names current, from the shared watches. None of these functions ends.

use std::sync::Arc;

use kube::Api;
use tokio::sync::Notify;

use super::object_watch::{Lookup, LookupSender};
use super::secrets::{SecretData, read_secret};
use super::shared::Shared;
use super::shared_watch::{Subscription, Unwatched};
use super::workload::{ClusterFacts, ExitLogs, Source, Workload, pravega, with_exit_causes};

pub async fn workload(shared: Arc<Shared>, namespace: String, name: String, lookups: LookupSender<Workload>) {
    let (watches, changed) = (&shared.watches, Arc::new(Notify::new()));
    let set = watches.sets.subscribe(&namespace, &name, &changed);
    let pods = watches.pods.subscribe(&namespace, &name, &changed);
    let (source, mut claims, mut logs) =
        (Source::new(&shared.client, &namespace, &name), Vec::new(), ExitLogs::default());
    loop {
        let watched = set.read_one().and_then(|set| {
            let Some(set) = set else { return Ok(None) };
            let of = |template| watches.claims.subscribe(&namespace, &format!("{template}-{name}"), &changed);
            claims = set.claim_templates.iter().map(of).collect();
            let claims = claims.iter().map(Subscription::read).collect::<Result<Vec<_>, _>>()?;
            Ok(Some(Workload::new(set, pods.read()?, claims.concat())))
        });
        if let Some(lookup) = or_read(&shared, watched, || source.read()).await {
            lookup.iter().flatten().for_each(|workload| logs.follow(&source.pods(), workload));
            lookups.publish(lookup.map(|found| found.map(with_exit_causes)));
        }
        tokio::select! {
            () = changed.notified() => {}
            Some(()) = logs.next_read() => {}
        }
    }
}

pub async fn cluster(shared: Arc<Shared>, namespace: String, name: String, lookups: LookupSender<ClusterFacts>) {
    let api = pravega::clusters(&shared.client, &namespace);
    let cluster = shared.watches.clusters.subscribe(&namespace, &name, &Arc::default());
    one(&shared, cluster, || pravega::read(&api, &name), lookups).await;
}

pub async fn secret(shared: Arc<Shared>, namespace: String, name: String, lookups: LookupSender<SecretData>) {
    let api = Api::namespaced(shared.client.clone(), &namespace);
    let secret = shared.watches.secrets.subscribe(&namespace, &name, &Arc::default());
    one(&shared, secret, || read_secret(&api, &name), lookups).await;
}

async fn one<T: Clone + PartialEq, F: Future<Output = Lookup<T>>>(
    shared: &Shared,
    object: Subscription<T>,
    read: impl Fn() -> F,
    lookups: LookupSender<T>,
) {
    loop {
        or_read(shared, object.read_one(), &read).await.into_iter().for_each(|lookup| lookups.publish(lookup));
        object.changed().await;
    }
}

/// What a watch shows or, while we may not watch, what `read` finds. `None` until the first list is complete.
async fn or_read<T, F: Future<Output = Lookup<T>>>(
    shared: &Shared,
    watched: Result<Option<T>, Unwatched>,
    read: impl FnOnce() -> F,
) -> Option<Lookup<T>> {
    match watched {
        Ok(found) => Some(Ok(found)),
        Err(Unwatched::Unlisted) => None,
        Err(Unwatched::Failed(why)) => Some(Err(why)),
        Err(Unwatched::Refused) => Some(shared.routine.run(read).await),
    }
}
