//! Keeps an ensemble's log of alerts in a Lease, so that a post to any replica reaches the holder.
//!
//! No replica trusts another's clock. One that has just started cannot tell the age of what is recorded, and so waits
//! for Alertmanager's next repeat.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, ResourceExt};
use tokio::sync::watch;
use tokio::time::sleep;
use tracing::warn;

use super::api::{ApiError, CALL_TIMEOUT, bounded};
use super::resource::StoredEnsemble;
use super::shared::Shared;
use crate::layers::alerts::{AlertLog, Delivery, InboxReceiver, Notice};
use crate::layers::model::Mode;

const ALERTS: &str = "zk-autopilot.dev/alerts";

/// A conflict means that another replica's write went through, so these few outlast a burst of posts to all of them.
const ATTEMPTS: usize = 8;

pub struct AlertLease {
    shared: Arc<Shared>,
    api: Api<Lease>,
    /// The Lease's name and owner.
    template: ObjectMeta,
    receiver: InboxReceiver,
    /// An alert is dated by the read before the one that shows it, so it loses up to this much of its time.
    period: Duration,
    /// When the last read that succeeded was sent.
    last_read: Option<Instant>,
}

impl AlertLease {
    /// The template has the namespace too.
    pub fn new(shared: Arc<Shared>, template: ObjectMeta, receiver: InboxReceiver, ttl: Duration) -> Self {
        let api = Api::namespaced(shared.client.clone(), template.namespace.as_deref().unwrap_or_default());
        Self { shared, api, template, receiver, period: (ttl / 10).min(Duration::from_secs(30)), last_read: None }
    }

    /// Runs until the worker is dropped. It calls the API server only while the mode in force is `OnAlert`.
    pub async fn run(mut self, mut resource: watch::Receiver<Arc<StoredEnsemble>>) {
        let max_mode = self.shared.settings.max_mode;
        let on_alert = |it: &Arc<StoredEnsemble>| it.spec().is_ok_and(|spec| spec.mode.min(max_mode) == Mode::OnAlert);
        while resource.has_changed().is_ok() {
            let wanted = on_alert(&resource.borrow());
            let switched = async { _ = resource.wait_for(|it| on_alert(it) != wanted).await };
            tokio::select! {
                biased;
                () = switched => {}
                () = self.attend(wanted) => return,
            }
            // Resolutions go unheard in the other modes, so nothing that was heard before may count afterwards.
            self.last_read = None;
            self.receiver.timers.send_if_modified(|timers| timers.observe(&AlertLog::default(), None, Instant::now()));
        }
    }

    async fn attend(&mut self, wanted: bool) {
        if wanted {
            return Box::pin(self.follow()).await;
        }
        while let Some(delivery) = self.receiver.deliveries.recv().await {
            _ = delivery.receipt.send(Ok(false));
        }
    }

    /// The watch only says when to read: an event does not tell how long it was under way, and a read does.
    async fn follow(&mut self) {
        let (shared, namespace) = (self.shared.clone(), self.template.namespace.as_deref().unwrap_or_default());
        let mut events = shared.watches.leases.subscribe(namespace, self.name(), &Arc::default()).changes().boxed();
        let mut was_readable = true;
        loop {
            let failure = shared.routine.run(|| self.read()).await.err();
            if was_readable && let Some(error) = &failure {
                warn!("cannot read the alerts in Lease {}, and will try again: {error}", self.name());
            }
            was_readable = failure.is_none();
            tokio::select! {
                delivery = self.receiver.deliveries.recv() => match delivery {
                    Some(delivery) => self.answer(delivery).await,
                    None => return,
                },
                Some(_) = events.next() => {}
                () = sleep(self.period) => {}
            }
        }
    }

    async fn answer(&mut self, Delivery { notices, mut receipt }: Delivery) {
        // A post that has been given up on is sent again, and must not also be entered late.
        let written = tokio::select! {
            biased;
            () = receipt.closed() => return,
            written = self.write(&notices) => written,
        };
        _ = receipt.send(written.map(|()| true).map_err(|error| format!("Lease {}: {error}", self.name())));
    }

    async fn write(&mut self, notices: &[Notice]) -> Result<(), ApiError> {
        for _ in 1..ATTEMPTS {
            match self.try_write(notices).await {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome,
            }
        }
        self.try_write(notices).await
    }

    async fn try_write(&mut self, notices: &[Notice]) -> Result<(), ApiError> {
        let (stored, log) = self.read().await?;
        let revised = self.receiver.timers.borrow().revise(&log, notices, Instant::now());
        if revised == log {
            return Ok(());
        }
        let exists = stored.is_some();
        // A stored one brings its resourceVersion, which makes the write conditional.
        let mut lease = stored.unwrap_or_else(|| Lease { metadata: self.template.clone(), spec: None });
        lease.metadata.owner_references.clone_from(&self.template.owner_references);
        let text = serde_json::to_string(&revised).map_err(kube::Error::SerdeError)?;
        lease.annotations_mut().insert(ALERTS.to_owned(), text);
        let params = PostParams::default();
        if exists {
            bounded(CALL_TIMEOUT, self.api.replace(self.name(), &params, &lease)).await.map(drop)
        } else {
            bounded(CALL_TIMEOUT, self.api.create(&params, &lease)).await.map(drop)
        }
    }

    async fn read(&mut self) -> Result<(Option<Lease>, AlertLog), ApiError> {
        let sent = Instant::now();
        let lease = bounded(CALL_TIMEOUT, self.api.get_opt(self.name())).await?;
        let log = lease.as_ref().and_then(|lease| self.log_in(lease)).unwrap_or_default();
        let since = self.last_read.replace(sent);
        self.receiver.timers.send_if_modified(|timers| timers.observe(&log, since, Instant::now()));
        Ok((lease, log))
    }

    /// The Lease of a deleted resource can outlive it, and its alerts are not those of a successor with the same name.
    fn log_in(&self, lease: &Lease) -> Option<AlertLog> {
        let owner = self.template.owner_references.as_ref()?.first()?;
        lease.owner_references().iter().find(|it| it.uid == owner.uid)?;
        serde_json::from_str(lease.annotations().get(ALERTS)?).ok()
    }

    fn name(&self) -> &str {
        self.template.name.as_deref().unwrap_or_default()
    }
}
