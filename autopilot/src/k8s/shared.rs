//! What the controller's workers share.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio_util::task::TaskTracker;

use super::allow::HostGlob;
use super::guard::Guards;
use super::lookup::Lookups;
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
}
