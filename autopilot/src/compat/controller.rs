//! Keeps one worker running for each `ZookeeperEnsemble`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio_util::sync::CancellationToken;

use super::orders::Mode;
use super::pilot::Timing;
use super::report::Board;
use crate::layers::k8s;
pub use crate::layers::k8s::HostGlob;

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

pub async fn run(client: Client, settings: Settings, board: Arc<Board>, stop: CancellationToken) {
    let Settings { namespaces, selector, allow_members, max_mode, identity, lease_duration, timing, alert_ttl } =
        settings;
    let settings =
        k8s::Settings { namespaces, selector, allow_members, max_mode, identity, lease_duration, timing, alert_ttl };
    let leases = k8s::LeaseClient::sharing(client.clone());
    k8s::run_controller(client, leases, settings, board.0.clone(), Arc::default(), stop).await;
}
