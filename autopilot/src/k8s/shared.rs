//! What the controller's workers share.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kube::Client;
use tokio_util::task::TaskTracker;

use super::allow::HostGlob;
use super::api::Queue;
use super::guard::Guards;
use super::lease_client::LeaseClient;
use super::lookup::Lookups;
use super::object_watch::{Lookup, LookupSender};
use super::shared_watch::{Subscription, Unwatched};
use super::watches::Watches;
use crate::layers::engine::Timing;
use crate::layers::http::Registry;
use crate::layers::model::Mode;

#[non_exhaustive]
pub struct Settings {
    /// Empty for all of them.
    pub namespaces: BTreeSet<String>,
    pub selector: Option<String>,
    pub allow_members: Vec<HostGlob>,
    pub max_mode: Mode,
    pub identity: String,
    pub lease_duration: Duration,
    pub timing: Timing,
    /// Absent while alerts are off.
    pub alert_ttl: Option<Duration>,
}

pub(super) struct Shared {
    pub client: Client,
    pub settings: Settings,
    pub registry: Arc<Registry>,
    pub guards: Arc<Guards>,
    pub tasks: TaskTracker,
    pub lookups: Lookups,
    pub watches: Watches,
    pub leases: LeaseClient,
    /// For the calls that can wait, such as a status write. Those of a step or of the guard do not queue.
    pub routine: Queue,
    /// Apart from those, since each takes its whole time limit while the webhook cannot be reached.
    pub webhook_checks: Queue,
    /// When the latest worker begins.
    pub last_start: Mutex<Instant>,
}

impl Shared {
    /// What a watch shows or, while we may not watch, what `read` finds. `None` until the first list is complete.
    pub async fn or_read<T, F>(
        &self,
        watched: Result<Option<T>, Unwatched>,
        read: impl FnOnce() -> F,
    ) -> Option<Lookup<T>>
    where
        F: Future<Output = Lookup<T>>,
    {
        match watched {
            Ok(found) => Some(Ok(found)),
            Err(Unwatched::Unlisted) => None,
            Err(Unwatched::Failed(why)) => Some(Err(why)),
            Err(Unwatched::Refused) => Some(self.routine.run(read).await),
        }
    }

    /// Keeps `lookups` current for ever.
    pub async fn follow<T: Clone + PartialEq, F: Future<Output = Lookup<T>>>(
        &self,
        object: Subscription<T>,
        read: impl Fn() -> F,
        lookups: LookupSender<T>,
    ) {
        loop {
            self.or_read(object.read_one(), &read).await.into_iter().for_each(|lookup| lookups.publish(lookup));
            object.changed().await;
        }
    }
}
