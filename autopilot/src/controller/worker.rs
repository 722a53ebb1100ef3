//! The task that looks after one resource. Each has its own, so a broken ensemble stalls no other.

use std::sync::Arc;

use futures::future::OptionFuture;
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use kube::{Api, Resource, ResourceExt};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Instrument;

use super::courier::Courier;
use super::host::ResourceHost;
use super::mirror::Mirror;
use super::scribe::Scribe;
use super::{Context, events};
use crate::act::Zookeeper;
use crate::alerts::Inbox;
use crate::lease::{Campaign, name_for};
use crate::pilot::Pilot;
use crate::report::{Key, Pin};
use crate::resource::ZookeeperEnsemble;

/// Dropping it stops the task and takes the ensemble off the board.
pub struct Worker {
    context: Arc<Context>,
    key: Key,
    resource: watch::Sender<Arc<DynamicObject>>,
    _stop: DropGuard,
}

impl Worker {
    pub fn start(context: &Arc<Context>, key: Key, resource: DynamicObject) -> Self {
        let settings = &context.settings;
        let kind = ApiResource::erase::<ZookeeperEnsemble>(&());
        let reference = resource.object_ref(&kind);
        let lease = |name| ObjectMeta {
            name: Some(name),
            owner_references: resource.owner_ref(&kind).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        };
        let leases = Api::namespaced(context.client.clone(), &resource.namespace().unwrap_or_default());
        let alerts = settings.alert_ttl.map(|ttl| {
            let (inbox, tray) = Inbox::new(ttl);
            (inbox, Courier::new(leases.clone(), lease(format!("zk-alerts-{}", key.name)), tray, ttl))
        });
        let (inbox, courier) = alerts.unzip();
        let alarm = inbox.as_ref().map(|inbox| inbox.alarm.clone()).unwrap_or_default();
        let campaign =
            Campaign::new(leases, lease(name_for(&key.name)), settings.identity.clone(), settings.lease_duration);
        let resource = watch::Sender::new(Arc::new(resource));
        let pilot = Pilot::new(
            ResourceHost::new(context.clone(), resource.subscribe(), campaign.tenure(), alarm),
            Zookeeper::default(),
            settings.timing,
        );
        let scribe = Scribe::new(context.clone(), resource.subscribe(), pilot.reports(), campaign.tenure());
        let mirror = Mirror { context: context.clone(), resource: resource.subscribe(), tenure: campaign.tenure() };
        let events = events::announce(context.clone(), reference, pilot.reports());
        context.board.pin(key.clone(), Pin { reports: pilot.reports(), tenure: Some(campaign.tenure()), inbox });
        let courier = OptionFuture::from(courier.map(|courier| courier.run(resource.subscribe())));

        let stop = CancellationToken::new();
        let guard = stop.clone().drop_guard();
        let work = async move {
            // The Lease is handed over only once the last step has been sent and recorded.
            let done = CancellationToken::new();
            let fly = async {
                tokio::join!(pilot.fly(stop.clone()), scribe.run(), events, mirror.run(stop));
                done.cancel();
            };
            tokio::join!(fly, campaign.run(done.clone()), courier);
        };
        context.tasks.spawn(work.instrument(tracing::error_span!("pilot", ensemble = %key)));
        Self { context: context.clone(), key, resource, _stop: guard }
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
        self.context.board.unpin(&self.key);
    }
}
