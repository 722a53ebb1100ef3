//! Keeping a member from starting, whoever tries: a supervisor, a kubelet or a person.
//!
//! The hold is a snapshot with the highest zxid and a null list of ACLs. The server reads the latest snapshot before
//! any other data, and exits on that without trying another. One that runs already is not disturbed.

use std::fs;
use std::path::PathBuf;

use crate::layers::local::change::durable::{self, failed};
use crate::layers::local::config::Installation;
use crate::layers::local::data::listing::HOLD;
use crate::layers::local::disk::{if_present, parent_of};

/// The header, no session, and one ACL whose list is null. The server takes a file for a snapshot if it ends in `/`.
const CONTENTS: &[u8] = b"ZKSN\0\0\0\x02\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x01\
    \xff\xff\xff\xff\nzk-autopilot recover keeps this member from starting until its turn.\n\0\0\0\x01/";

impl Installation {
    /// The `version-2` of the snapshots, and that of the logs.
    pub(super) fn directories(&self) -> Result<[PathBuf; 2], String> {
        self.version_dirs().map_err(|obstacle| obstacle.message)
    }

    fn hold_file(&self) -> Result<PathBuf, String> {
        Ok(self.directories()?[0].join(HOLD))
    }

    pub(super) fn is_held(&self) -> bool {
        self.hold_file().is_ok_and(|file| file.exists())
    }

    pub(super) fn hold(&self) -> Result<(), String> {
        if self.is_held() {
            return Ok(());
        }
        // A draft that is named after it would count as a snapshot too.
        let (file, draft) = (self.hold_file()?, self.directories()?[0].join("zk-autopilot-hold"));
        durable::create(&draft, CONTENTS)?;
        durable::rename(&draft, &file)
    }

    pub(super) fn release(&self) -> Result<(), String> {
        let file = self.hold_file()?;
        if_present(fs::remove_file(&file)).map_err(failed("remove", &file))?;
        durable::sync_directory(parent_of(&file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::local::data::snapshot::{Snapshot, read};

    #[test]
    fn the_hold_is_a_snapshot_that_the_server_cannot_skip() {
        assert_eq!(read(std::io::Cursor::new(CONTENTS), HOLD, drop).unwrap(), Snapshot::Fatal);
    }
}
