//! Catching a member in the middle of its sync with the leader.

use std::fs;

use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

use super::Ensemble;
use crate::eventually;

impl Ensemble {
    /// Starts a member that is down, and freezes it once it has saved the leader's snapshot but not the leader's
    /// epoch.
    pub async fn freeze_in_sync(&self, id: u32) {
        // Opening a FIFO blocks. A thaw begins that call again, which then makes a plain file.
        let trap = self.data_file(id, "currentEpoch.tmp");
        mkfifo(&trap, Mode::S_IRWXU).expect("cannot make a FIFO");
        let earlier = self.log(id).len();
        self.restart(id);
        eventually(&format!("member {id} to save the leader's snapshot"), async || {
            self.log(id)[earlier..].split_once("received NEWLEADER")?.1.contains("Snapshot taken").then_some(())
        })
        .await;
        self.freeze(id);
        fs::remove_file(trap).expect("cannot remove the FIFO");
    }

    /// A server that was killed at that point never starts again. This saves the epoch, as the runbook says.
    pub fn finish_sync(&self, id: u32) {
        let copied = fs::copy(self.data_file(id, "acceptedEpoch"), self.data_file(id, "currentEpoch"));
        copied.expect("cannot copy the accepted epoch");
    }
}
