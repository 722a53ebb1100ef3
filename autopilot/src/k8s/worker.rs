//! The task that looks after one resource. Each has its own, so a broken ensemble stalls no other.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{OptionFuture, join};
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use kube::{Api, Resource, ResourceExt};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::alert_lease::AlertLease;
use super::events::record_events;
use super::guard::Guard;
use super::inputs::status_of;
use super::leader_election::LeaderElection;
use super::platform::KubernetesPlatform;
use super::pravega_condition::PravegaCondition;
use super::shared::Shared;
use super::status::holder_report;
use super::status_writer::StatusWriter;
use super::stops::{Observer, keep_stops};
use crate::layers::alerts::Inbox;
use crate::layers::crd::ZookeeperEnsemble;
use crate::layers::engine::Engine;
use crate::layers::http::Registration;
use crate::layers::lease::lease_name;
use crate::layers::model::{Key, Retry};
use crate::layers::zookeeper::LiveClient;

/// Dropping it stops the task and takes the ensemble out of the registry.
pub struct Worker {
    shared: Arc<Shared>,
    key: Key,
    resource: watch::Sender<Arc<DynamicObject>>,
    _stop: DropGuard,
}

impl Worker {
    pub fn start(shared: &Arc<Shared>, key: Key, resource: DynamicObject) -> Self {
        let (resource, stop) = (watch::Sender::new(Arc::new(resource)), CancellationToken::new());
        let (watched, guard, span) =
            (resource.subscribe(), stop.clone().drop_guard(), tracing::error_span!("pilot", ensemble = %key));
        let start = {
            let (shared, key, stop) = (shared.clone(), key.clone(), stop.clone());
            move || work(&shared, &key, &watched, &stop)
        };
        let mut running = start();
        let supervise = async move {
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
    pub fn is_for(&self, resource: &DynamicObject) -> bool {
        self.resource.borrow().uid() == resource.uid()
    }

    pub fn update(&self, resource: DynamicObject) {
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
    resource: &watch::Receiver<Arc<DynamicObject>>,
    stop: &CancellationToken,
) -> impl Future<Output = ()> + use<> {
    let (settings, object, kind) =
        (&shared.settings, resource.borrow().clone(), ApiResource::erase::<ZookeeperEnsemble>(&()));
    let lease = |name| ObjectMeta {
        name: Some(name),
        owner_references: object.owner_ref(&kind).map(|owner| vec![owner]),
        ..ObjectMeta::default()
    };
    let leases = Api::namespaced(shared.client.clone(), &object.namespace().unwrap_or_default());
    let alerts = settings.alert_ttl.map(|ttl| {
        let (inbox, receiver) = Inbox::channel(ttl);
        let alert_lease = AlertLease::new(leases.clone(), lease(format!("zk-alerts-{}", key.name)), receiver, ttl);
        (inbox, alert_lease.run(resource.clone(), settings.max_mode))
    });
    let (inbox, alert_lease) = alerts.unzip();
    let alerts = inbox.as_ref().map(|inbox| inbox.alarm.clone()).unwrap_or_default();
    let election =
        LeaderElection::new(leases, lease(lease_name(&key.name)), settings.identity.clone(), settings.lease_duration);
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
    let events = record_events(shared.clone(), object.object_ref(&kind), engine.reports());
    let (registration, reported) = (Registration::new(engine.reports(), Some(election.tenure()), inbox), guard.clone());
    let holder = {
        let (key, resource, identity) = (key.clone(), resource.clone(), settings.identity.clone());
        Arc::new(move || holder_report(&key, status_of(&resource.borrow()), &identity))
    };
    let registration =
        Registration { guard: Some(Arc::new(move || reported.report())), holder: Some(holder), ..registration };
    shared.registry.register(key.clone(), registration);
    shared.guards.register(key.clone(), guard.clone());

    let check = shared.guards.is_served().then_some(async move { guard.check_reachability().await });
    let stops = Box::pin(join(keeper, OptionFuture::from(check)));

    let (stop, done) = (stop.clone(), CancellationToken::new());
    async move {
        // The Lease is handed over only once the last step has been sent and recorded.
        let act = async {
            // A task of its own, since a debug build would run its probes on top of the engine's frames.
            let mut stops = AbortOnDropHandle::new(tokio::spawn(stops.in_current_span()));
            let stops = async {
                if let Some(Err(error)) = stop.run_until_cancelled(&mut stops).await
                    && let Ok(panic) = error.try_into_panic()
                {
                    std::panic::resume_unwind(panic);
                }
            };
            tokio::join!(engine.run(stop.clone()), status.run(), events, condition.run(stop.clone()), stops);
            done.cancel();
        };
        tokio::join!(act, election.run(done.clone()), OptionFuture::from(alert_lease));
    }
}
