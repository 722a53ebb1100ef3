//! The timeline in a host's state directory. It needs no quorum and no session, so it outlasts a restart during an
//! outage, a pause or `Observe` mode.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use zk_exporter::timeline::Timeline;

use super::change::durable::failed;
use super::disk::{if_present, read_small, shown};
use super::state::write;
use crate::layers::report::Report;

const FILE: &str = "timeline.json";

/// After a crash, the gap seems to have begun up to this much too early.
const REWRITE_AFTER: Duration = Duration::from_secs(60);

pub fn read_timeline(directory: &Path) -> Result<Timeline, String> {
    let path = directory.join(FILE);
    let Some(bytes) = if_present(read_small(&path)).map_err(failed("read", &path))? else {
        return Ok(Timeline::default());
    };
    let json = serde_json::from_slice(&bytes).map_err(|_| "it is not JSON as we write it".to_owned());
    json.and_then(|json| Timeline::decode(&json)).map_err(|why| format!("Cannot use {}: {why}.", shown(&path)))
}

/// Runs until the engine has stopped, and apart from it, so that a hung disk delays no probe.
pub async fn keep_timeline(directory: PathBuf, mut reports: watch::Receiver<Option<Report>>) {
    let (mut stored, mut has_failed, mut is_running) = (Value::Null, false, true);
    while is_running {
        is_running = reports.changed().await.is_ok();
        let slack = if is_running { REWRITE_AFTER } else { Duration::ZERO };
        let timeline = reports.borrow_and_update().as_ref().map(|report| report.timeline.clone());
        let Some(update) = timeline.and_then(|timeline| timeline.update_of(&stored, slack)) else { continue };
        let (directory, bytes) = (directory.clone(), update.to_string());
        let written = spawn_blocking(move || write(&directory, FILE, bytes.as_bytes())).await;
        match written.map_err(|error| error.to_string()).flatten() {
            Ok(()) => (stored, has_failed) = (update, false),
            Err(_) if has_failed => {}
            Err(why) => {
                has_failed = true;
                tracing::warn!("{why} The timeline will not outlast a restart.");
            }
        }
    }
}
