//! Keeping a member from starting, whoever tries: a supervisor, a kubelet or a person.
//!
//! The hold is a snapshot with the highest zxid and a null list of ACLs. The server reads the latest snapshot before
//! any other data, and exits on that without trying another. One that runs already is not disturbed.
//!
//! But a server purges as it starts, and counts the hold among the snapshots to retain. So while the hold lasts,
//! each snapshot and log has a second link, from which it can be put back.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;

use crate::layers::local::change::durable::{self, failed, target_of};
use crate::layers::local::config::Installation;
use crate::layers::local::data::listing::HOLD;
use crate::layers::local::disk::{entries, if_present, name_of, parent_of, with_suffix};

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
        self.drop_links()?;
        for (directory, links) in self.link_directories()? {
            durable::create_directory_like(&links, &directory)?;
            let is_data = |file: &&PathBuf| ["log.", "snapshot."].iter().any(|it| name_of(file).starts_with(it));
            for file in entries(&directory).map_err(failed("list", &directory))?.iter().filter(is_data) {
                // Not every file system has links.
                _ = fs::hard_link(file, links.join(name_of(file)));
            }
        }
        // A draft that is named after it would count as a snapshot too.
        let (file, draft) = (self.hold_file()?, self.directories()?[0].join("zk-autopilot-hold"));
        durable::create(&draft, CONTENTS)?;
        durable::rename(&draft, &file)
    }

    /// Puts back what a held server has purged.
    pub(super) fn undo_purge(&self) -> Result<(), String> {
        for (directory, links) in self.link_directories()? {
            for link in entries(&links).map_err(failed("list", &links))? {
                let file = directory.join(name_of(&link));
                if !file.exists() {
                    fs::hard_link(&link, &file).map_err(failed("put back", &file))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn drop_links(&self) -> Result<(), String> {
        let drop = |links: &PathBuf| if_present(fs::remove_dir_all(links)).map(drop).map_err(failed("remove", links));
        self.link_directories()?.iter().try_for_each(|(_, links)| drop(links))
    }

    /// Each directory, and that of its links.
    pub(super) fn link_directories(&self) -> Result<Vec<(PathBuf, PathBuf)>, String> {
        let directories = self.directories()?.into_iter().rev().dedup();
        Ok(directories.map(|it| (it.clone(), with_suffix(&target_of(&it), ".zk-autopilot-held"))).collect())
    }

    pub(super) fn release(&self) -> Result<(), String> {
        self.drop_links()?;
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
