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
