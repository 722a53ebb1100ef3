//! Runs an [`Elector`] against one Lease on the API server.

use std::time::{Duration, Instant};

use futures::{Stream, StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use tokio::sync::watch;
use tokio::time::{timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::api::{ApiError, bounded};
use super::lease_client::LeaseClient;
use crate::layers::lease::{Elector, Record, Tenure};
use crate::layers::model::Retry;

pub struct LeaderElection {
    api: Api<Lease>,
    /// Of the Lease, should it have to be made.
    metadata: Box<ObjectMeta>,
    elector: Elector,
    /// The time between renewals, and the bound on each call, so that a call that hangs leaves time for another.
    period: Duration,
    /// The Lease as we last wrote it, which spares a holder from reading it back.
    written: Option<Box<Lease>>,
    tenure: watch::Sender<Option<Tenure>>,
    others_renewal: watch::Sender<Option<Timestamp>>,
}

impl LeaderElection {
    pub fn new(api: Api<Lease>, metadata: ObjectMeta, identity: String, duration: Duration) -> Self {
        let (elector, tenure) = (Elector::new(identity, duration), watch::Sender::new(None));
        Self {
            api,
            metadata: Box::new(metadata),
            elector,
            period: duration / 5,
            written: None,
            tenure,
            others_renewal: watch::Sender::new(None),
        }
    }

    /// Always current, but notifies only when a tenure begins or ends.
    pub fn tenure(&self) -> watch::Receiver<Option<Tenure>> {
        self.tenure.subscribe()
    }

    /// The last renewal by another holder, by its clock. It is for the timeline: no decision may rest on it.
    pub(crate) fn others_renewal(&self) -> watch::Receiver<Option<Timestamp>> {
        self.others_renewal.subscribe()
    }

    /// Contends until `stop`, and then hands the Lease over. Nothing may act on the tenure once `stop` is cancelled.
    pub async fn run(self, stop: CancellationToken) {
        let changes = watcher::watch_object(self.api.clone(), self.name()).default_backoff();
        let changes = changes.filter_map(async |change| Some(change.ok()?.as_ref().map(read)));
        let leases = LeaseClient::sharing(self.api.clone().into_client());
        self.run_among(changes.boxed(), leases, stop).await;
    }

    /// Like [`Self::run`], as one of many. `changes` is what a watch shows of the Lease.
    pub(crate) async fn run_among(
        mut self,
        changes: impl Stream<Item = Option<Record>> + Unpin,
        leases: LeaseClient,
        stop: CancellationToken,
    ) {
        stop.run_until_cancelled(Box::pin(self.contend(changes, &leases))).await;
        self.publish(None);
        let limit = self.period.min(Duration::from_secs(2));
        if self.elector.has_bid()
            && let Ok(Err(error)) = leases.renewals.run(|| timeout(limit, self.resign())).await
        {
            warn!("cannot hand the Lease over, so it will run out: {error}");
        }
    }

    /// The watch only says when to read. The Lease is taken or given up on a read or on our own write.
    async fn contend(&mut self, changes: impl Stream<Item = Option<Record>> + Unpin, leases: &LeaseClient) {
        let mut changes = changes.chain(stream::pending());
        let mut retry = Retry::new(self.period / 10, self.period);
        let mut failing = false;
        loop {
            let queue = if self.tenure.borrow().is_some() { &leases.renewals } else { &leases.bids };
            let mut next = match queue.run(|| self.round()).await {
                Ok(next) => {
                    retry.reset();
                    failing = false;
                    next
                }
                Err(error) => {
                    if !error.is_conflict() && !std::mem::replace(&mut failing, true) {
                        warn!("cannot reach the Lease, and will keep trying: {error}");
                    }
                    let tenure = *self.tenure.borrow();
                    self.publish(tenure.filter(|tenure| tenure.holds(Instant::now())));
                    Instant::now() + retry.pause()
                }
            };
            while let Ok(Some(change)) = timeout_at(next.into(), changes.next()).await {
                match change {
                    Some(record) if self.elector.is_ours(&record) => {}
                    Some(record) if record.holder.is_some() && self.tenure.borrow().is_none() => {
                        self.others_renewal.send_replace(record.renewed);
                        let free_at = self.elector.free_at(&record, Instant::now());
                        next = self.next_read(free_at);
                    }
                    _ => {
                        self.written = None;
                        break;
                    }
                }
            }
        }
    }

    /// A standby that sees each renewal in the watch makes no call.
    fn next_read(&self, free_at: Instant) -> Instant {
        free_at.min(Instant::now() + 2 * self.period)
    }

    /// Takes, renews or observes the Lease, and returns when to do so again.
    async fn round(&mut self) -> Result<Instant, ApiError> {
        let found = match self.written.take() {
            Some(lease) => Some(*lease),
            None => bounded(self.period, self.api.get_opt(self.name())).await?,
        };
        let now = Instant::now();
        // The API server keeps microseconds, and our own record must read back equal.
        let wall = Timestamp::from_microsecond(Timestamp::now().as_microsecond()).unwrap_or_default();
        let before = found.as_ref().map(read);
        if before.as_ref().is_none_or(|record| !self.elector.is_ours(record)) {
            self.publish(None);
            self.others_renewal.send_replace(before.as_ref().and_then(|record| record.renewed));
        }
        let record = match self.elector.consider(before.as_ref(), now, wall) {
            Ok(record) => record,
            Err(free_at) => return Ok(self.next_read(free_at)),
        };
        let mut written = self.write(found, &record).await?;
        // The API server keeps its own record of these if a write has none.
        written.metadata.managed_fields = None;
        self.written = Some(Box::new(written));
        self.publish(self.elector.won(now));
        Ok(now + self.period)
    }

    async fn resign(&mut self) -> Result<(), ApiError> {
        let Some(lease) = bounded(self.period, self.api.get_opt(self.name())).await? else { return Ok(()) };
        match self.elector.resign(&read(&lease), Instant::now()) {
            Some(free) => self.write(Some(lease), &free).await.map(drop),
            None => Ok(()),
        }
    }

    /// Fails if the Lease is no longer the version in `found`.
    async fn write(&self, found: Option<Lease>, record: &Record) -> Result<Lease, ApiError> {
        let spec = Some(LeaseSpec {
            holder_identity: record.holder.clone(),
            lease_duration_seconds: Some(record.duration.as_secs_f64().ceil() as i32),
            acquire_time: record.acquired.map(MicroTime),
            renew_time: record.renewed.map(MicroTime),
            lease_transitions: Some(record.transitions),
            ..LeaseSpec::default()
        });
        let params = PostParams::default();
        match found {
            Some(lease) => bounded(self.period, self.api.replace(self.name(), &params, &Lease { spec, ..lease })).await,
            None => {
                bounded(self.period, self.api.create(&params, &Lease { spec, metadata: *self.metadata.clone() })).await
            }
        }
    }

    fn publish(&self, tenure: Option<Tenure>) {
        self.tenure.send_if_modified(|current| {
            let before = std::mem::replace(current, tenure);
            match (before, tenure) {
                (None, Some(_)) => info!("holding the Lease"),
                (Some(_), None) => info!("no longer holding the Lease"),
                (Some(before), Some(_)) if !before.holds(Instant::now()) => {
                    warn!("the Lease was renewed late, so no step could be taken meanwhile");
                }
                _ => return false,
            }
            true
        });
    }

    fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }
}

pub(super) fn read(lease: &Lease) -> Record {
    let spec = lease.spec.clone().unwrap_or_default();
    Record {
        holder: spec.holder_identity.filter(|holder| !holder.is_empty()),
        duration: Duration::from_secs(spec.lease_duration_seconds.unwrap_or(0).unsigned_abs().into()),
        acquired: spec.acquire_time.map(|time| time.0),
        renewed: spec.renew_time.map(|time| time.0),
        transitions: spec.lease_transitions.unwrap_or(0),
    }
}
