//! What has been heard of one ensemble's alerts. Nothing here reads a clock or a socket.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::webhook::{Notice, Status};

/// A full log is under 40 KiB, and a Lease's annotations may hold 256 KiB.
pub const MAX_ALERTS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AlertLog {
    /// How many entries have ever been written.
    serial: u64,
    /// By fingerprint.
    pub(super) alerts: BTreeMap<String, AlertEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AlertEntry {
    starts_at: Timestamp,
    pub status: Status,
    /// Makes a repeat show as a change.
    serial: u64,
}

impl AlertLog {
    /// Whatever the order of the notices, the latest firing of an alert stands, and with it its resolution.
    pub fn enter(&mut self, notice: &Notice) {
        let heard = (notice.starts_at, notice.status);
        let (starts_at, status) = match self.alerts.get(&notice.fingerprint).map(|it| (it.starts_at, it.status)) {
            // Two Prometheus servers give one firing two starts, and Alertmanager may go back to the earlier.
            Some(known @ (_, Status::Firing)) if notice.status == Status::Firing => known.max(heard),
            Some(known) if known >= heard => return,
            _ => heard,
        };
        self.serial = self.serial.wrapping_add(1);
        self.alerts.insert(notice.fingerprint.clone(), AlertEntry { starts_at, status, serial: self.serial });
        // Resolved alerts go first, so that no number of them ends another's permission.
        while self.alerts.len() > MAX_ALERTS {
            let oldest = self.alerts.iter().min_by_key(|(_, entry)| (entry.status == Status::Firing, entry.serial));
            let Some(fingerprint) = oldest.map(|(fingerprint, _)| fingerprint.clone()) else { break };
            self.alerts.remove(&fingerprint);
        }
    }
}
