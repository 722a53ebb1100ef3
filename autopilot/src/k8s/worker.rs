//! The task that looks after one resource. Each has its own, so a broken ensemble stalls no other.

use std::sync::Arc;

use futures::future::OptionFuture;
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use kube::{Api, Resource, ResourceExt};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Instrument;

use super::alert_lease::AlertLease;
use super::events::record_events;
use super::leader_election::LeaderElection;
use super::platform::KubernetesPlatform;
use super::pravega_condition::PravegaCondition;
use super::shared::Shared;
use super::status_writer::StatusWriter;
use crate::layers::alerts::Inbox;
use crate::layers::crd::ZookeeperEnsemble;
use crate::layers::engine::Engine;
use crate::layers::http::Registration;
use crate::layers::lease::lease_name;
use crate::layers::model::Key;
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
        let settings = &shared.settings;
        let kind = ApiResource::erase::<ZookeeperEnsemble>(&());
        let reference = resource.object_ref(&kind);
        let lease = |name| ObjectMeta {
            name: Some(name),
            owner_references: resource.owner_ref(&kind).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        };
        let leases = Api::namespaced(shared.client.clone(), &resource.namespace().unwrap_or_default());
        let alerts = settings.alert_ttl.map(|ttl| {
            let (inbox, receiver) = Inbox::channel(ttl);
            (inbox, AlertLease::new(leases.clone(), lease(format!("zk-alerts-{}", key.name)), receiver, ttl))
        });
        let (inbox, alert_lease) = alerts.unzip();
        let alerts = inbox.as_ref().map(|inbox| inbox.alarm.clone()).unwrap_or_default();
        let election = LeaderElection::new(
            leases,
            lease(lease_name(&key.name)),
            settings.identity.clone(),
            settings.lease_duration,
        );
        let resource = watch::Sender::new(Arc::new(resource));
        let engine = Engine::new(
            KubernetesPlatform::new(shared.clone(), resource.subscribe(), election.tenure(), alerts),
            LiveClient::default(),
            settings.timing,
        );
        let status_writer =
            StatusWriter::new(shared.clone(), resource.subscribe(), engine.reports(), election.tenure());
        let mirror =
            PravegaCondition { shared: shared.clone(), resource: resource.subscribe(), tenure: election.tenure() };
        let events = record_events(shared.clone(), reference, engine.reports());
        shared.registry.register(key.clone(), Registration::new(engine.reports(), Some(election.tenure()), inbox));
        let alert_lease = OptionFuture::from(alert_lease.map(|alert_lease| alert_lease.run(resource.subscribe())));

        let stop = CancellationToken::new();
        let guard = stop.clone().drop_guard();
        let work = async move {
            // The Lease is handed over only once the last step has been sent and recorded.
            let done = CancellationToken::new();
            let run = async {
                tokio::join!(engine.run(stop.clone()), status_writer.run(), events, mirror.run(stop));
                done.cancel();
            };
            tokio::join!(run, election.run(done.clone()), alert_lease);
        };
        shared.tasks.spawn(work.instrument(tracing::error_span!("pilot", ensemble = %key)));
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
    }
}
