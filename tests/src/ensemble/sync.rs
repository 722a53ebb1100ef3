//! Catching a member in the middle of its sync with the leader.

use std::fs;

use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

use super::{Builder, Ensemble};
use crate::eventually;

const TRAP: &str = "currentEpoch.tmp";

impl Builder {
    /// Has the leader send its snapshot to each member that joins, as it does to one that is far behind.
    pub fn syncs_by_snapshot(self) -> Self {
        self.setting("forceSnapshotSync", "true")
    }
}

impl Ensemble {
    /// Starts a member that is down, and freezes it once it has saved the leader's snapshot but not the leader's
    /// epoch. The ensemble needs [`Builder::syncs_by_snapshot`].
    pub async fn freeze_in_sync(&self, id: u32) {
        self.hold_in_sync(id, async || self.restart(id)).await;
        self.remove_trap(id);
    }

    /// Holds a member at the same point of the sync that `begin` brings about. It answers, and does not serve.
    pub async fn hold_in_sync(&self, id: u32, begin: impl AsyncFnOnce()) {
        // Opening a FIFO blocks. A thaw begins that call again, which then makes a plain file.
        mkfifo(&self.data_file(id, TRAP), Mode::S_IRWXU).expect("cannot make a FIFO");
        let earlier = self.log(id).len();
        begin().await;
        eventually(&format!("member {id} to save the leader's snapshot"), async || {
            self.log(id)[earlier..].split_once("received NEWLEADER")?.1.contains("Snapshot taken").then_some(())
        })
        .await;
    }

    /// Lets a member that [`Ensemble::hold_in_sync`] holds go on.
    pub fn release_sync(&self, id: u32) {
        self.remove_trap(id);
        self.thaw(id);
    }

    /// Leaves the member frozen.
    fn remove_trap(&self, id: u32) {
        self.freeze(id);
        fs::remove_file(self.data_file(id, TRAP)).expect("cannot remove the FIFO");
    }

    /// A server that was killed at that point never starts again. This saves the epoch, as the runbook says.
    pub fn finish_sync(&self, id: u32) {
        let copied = fs::copy(self.data_file(id, "acceptedEpoch"), self.data_file(id, "currentEpoch"));
        copied.expect("cannot copy the accepted epoch");
    }
}
