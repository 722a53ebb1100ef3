//! The task that looks after one resource. Each has its own, so a broken ensemble stalls no other.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::future::{OptionFuture, join, join3, join5};
use futures::{FutureExt, StreamExt};
use kube::api::ObjectMeta;
use kube::{Api, Resource, ResourceExt};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::alert_lease::AlertLease;
use super::events::record_events;
use super::guard::Guard;
use super::leader_election::LeaderElection;
use super::platform::KubernetesPlatform;
use super::pravega_condition::PravegaCondition;
use super::resource::StoredEnsemble;
use super::shared::Shared;
use super::status::holder_report;
use super::status_writer::StatusWriter;
use super::stops::{Observer, keep_stops};
use crate::layers::alerts::Inbox;
use crate::layers::engine::Engine;
use crate::layers::http::Registration;
use crate::layers::lease::{alerts_lease_name, lease_name};
use crate::layers::model::{Key, Retry};
use crate::layers::zookeeper::LiveClient;

/// Workers begin this far apart, and keep that distance. A fleet whose probes all ran at once would need their sockets
/// and replies all at once.
const SPACING: Duration = Duration::from_millis(10);

/// Dropping it stops the task and takes the ensemble out of the registry.
pub struct Worker {
    shared: Arc<Shared>,
    key: Key,
    resource: watch::Sender<Arc<StoredEnsemble>>,
    _stop: DropGuard,
}

impl Worker {
    pub fn start(shared: &Arc<Shared>, key: Key, resource: StoredEnsemble) -> Self {
        let (resource, stop) = (watch::Sender::new(Arc::new(resource)), CancellationToken::new());
        let (watched, guard, span) =
            (resource.subscribe(), stop.clone().drop_guard(), tracing::error_span!("pilot", ensemble = %key));
        let start = {
            let (shared, key, stop) = (shared.clone(), key.clone(), stop.clone());
            move || Box::pin(work(&shared, &key, &watched, &stop))
        };
        let (mut running, mut begin) = (start(), shared.last_start.lock().unwrap_or_else(PoisonError::into_inner));
        *begin = Instant::now().max(*begin + SPACING);
        let turn = tokio::time::sleep_until((*begin).into());
        let supervise = async move {
            if stop.run_until_cancelled(turn).await.is_none() {
                return;
            }
            let mut retry = Retry::new(Duration::from_secs(1), Duration::from_secs(300));
            // The engine survives its own panics. One of another task costs the Lease, and an alert covers that.
            while AssertUnwindSafe(running).catch_unwind().await.is_err() {
                if stop.run_until_cancelled(tokio::time::sleep(retry.pause())).await.is_none() {
                    return;
                }
                running = start();
            }
        };
        shared.tasks.spawn(supervise.instrument(span));
        Self { shared: shared.clone(), key, resource, _stop: guard }
    }

    /// A resource that was deleted and made again has the same name, and needs a worker of its own.
    pub fn is_for(&self, resource: &StoredEnsemble) -> bool {
        self.resource.borrow().uid() == resource.uid()
    }

    pub fn update(&self, resource: StoredEnsemble) {
        self.resource.send_replace(Arc::new(resource));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.shared.registry.unregister(&self.key);
        self.shared.guards.unregister(&self.key);
    }
}

/// Registers the ensemble, and gives the future of all its tasks.
fn work(
    shared: &Arc<Shared>,
    key: &Key,
    resource: &watch::Receiver<Arc<StoredEnsemble>>,
    stop: &CancellationToken,
) -> impl Future<Output = ()> + use<> {
    let (settings, object) = (&shared.settings, resource.borrow().clone());
    let lease = |name| ObjectMeta {
        name: Some(name),
        namespace: object.namespace(),
        owner_references: object.owner_ref(&()).map(|owner| vec![owner]),
        ..ObjectMeta::default()
    };
    let alerts = settings.alert_ttl.map(|ttl| {
        let (inbox, receiver) = Inbox::channel(ttl);
        let alert_lease = AlertLease::new(shared.clone(), lease(alerts_lease_name(&key.name)), receiver, ttl);
        (inbox, Box::pin(alert_lease.run(resource.clone())))
    });
    let (inbox, alert_lease) = alerts.unzip();
    let alerts = inbox.as_ref().map(|inbox| inbox.alarm.clone()).unwrap_or_default();
    let (leases, namespace, name) =
        (shared.leases.clone(), object.namespace().unwrap_or_default(), lease_name(&key.name));
    let changes = shared.watches.leases.subscribe(&namespace, &name, &Arc::default()).changes();
    let changes = changes.map(|change| change.map(|(record, _)| record)).boxed();
    let api = Api::namespaced(leases.client.clone(), &namespace);
    let election = LeaderElection::new(api, lease(name), settings.identity.clone(), settings.lease_duration);
    let platform = KubernetesPlatform::new(shared.clone(), resource.clone(), &election, alerts);
    let (client, survey) = LiveClient::sharing();
    let engine = Engine::new(platform, client, settings.timing);
    let observer = Arc::new(Observer {
        client: shared.client.clone(),
        resource: resource.clone(),
        reports: engine.reports(),
        survey,
        allow_members: settings.allow_members.clone(),
        probe_timeout: settings.timing.probe_timeout,
        first_seen: Mutex::default(),
        staleness: Default::default(),
    });
    let guard = Arc::new(Guard::new(observer.clone()));
    let keeper = keep_stops(observer, election.tenure(), settings.timing.interval);
    let status =
        StatusWriter::new(shared.clone(), resource.clone(), engine.reports(), election.tenure(), guard.clone());
    let condition = PravegaCondition { shared: shared.clone(), resource: resource.clone(), tenure: election.tenure() };
    let events = record_events(shared.clone(), resource.clone(), engine.reports());
    let (registration, reported) = (Registration::new(engine.reports(), Some(election.tenure()), inbox), guard.clone());
    let holder = {
        let (key, resource, identity) = (key.clone(), resource.clone(), settings.identity.clone());
        Arc::new(move || holder_report(&key, resource.borrow().status.clone(), &identity))
    };
    let registration =
        Registration { guard: Some(Arc::new(move || reported.report())), holder: Some(holder), ..registration };
    shared.registry.register(key.clone(), registration);
    shared.guards.register(key.clone(), guard.clone());

    let checks = shared.webhook_checks.clone();
    let check = shared.guards.is_served().then_some(async move { guard.check_reachability(&checks).await });
    let stops = Box::pin(join(keeper, OptionFuture::from(check)));

    let (stop, done) = (stop.clone(), CancellationToken::new());
    // The Lease is handed over only once the last step has been sent and recorded.
    let election = as_task(leases.runtime.clone(), Box::pin(election.run_among(changes, leases, done.clone())));
    // A task of its own, since a debug build would run its probes on top of the engine's frames.
    let stops = stop.clone().run_until_cancelled_owned(as_task(Handle::current(), stops));
    let act =
        join5(engine.run(stop.clone()), status.run(), events, condition.run(stop), stops).map(move |_| done.cancel());
    join3(act, election, OptionFuture::from(alert_lease)).map(drop)
}

/// The task begins when this is first polled and ends when this is dropped. Its panic is ours.
async fn as_task(runtime: Handle, work: impl Future<Output: Send> + Send + 'static) {
    if let Err(error) = AbortOnDropHandle::new(runtime.spawn(work.in_current_span())).await
        && let Ok(panic) = error.try_into_panic()
    {
        std::panic::resume_unwind(panic);
    }
}
