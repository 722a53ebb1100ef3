//! The free space under `dataDir` and `dataLogDir`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::sys::statvfs::statvfs;

use crate::layers::local::config::Installation;
use crate::layers::local::disk::shown;
use crate::layers::model::Room;

/// The padding of a new log is sparse, so the server fails only when next to nothing is left.
pub const FULL_BELOW: u64 = 1 << 20;
const DEFAULT_LOG_KIB: u64 = 64 << 10;

#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Space {
    pub directory: String,
    /// 0 also where the file system has no inode left.
    pub free_bytes: u64,
    pub room: Room,
}

impl Installation {
    /// One for each file system, that of `dataDir` first.
    pub(in crate::layers::local) fn spaces(&self) -> Option<Vec<Space>> {
        let listing = self.listing().ok()?;
        let sizes = listing.snapshots.iter().filter_map(|file| Some(fs::metadata(&file.path).ok()?.len()));
        // One snapshot comes from the leader, and the member takes another before any purge.
        let for_snapshots = sizes.max().unwrap_or(0).saturating_mul(2);
        let log_kib = self.settings.get("preAllocSize").and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_LOG_KIB);
        let for_log = log_kib.saturating_mul(1024);
        let ((data_device, data_free), (log_device, log_free)) =
            (free(&listing.snapshot_dir)?, free(&listing.log_dir)?);
        let space = |directory: &Path, free_bytes: u64, needed: u64| {
            let room = match free_bytes.checked_sub(FULL_BELOW) {
                None => Room::Full,
                Some(spare) if spare < needed => Room::Short,
                Some(_) => Room::Enough,
            };
            Space { directory: shown(directory), free_bytes, room }
        };
        Some(match data_device == log_device {
            true => vec![space(&listing.snapshot_dir, data_free, for_snapshots.saturating_add(for_log))],
            false => {
                vec![space(&listing.snapshot_dir, data_free, for_snapshots), space(&listing.log_dir, log_free, for_log)]
            }
        })
    }
}

/// The device and the bytes that a user other than root may still write.
pub fn free(directory: &Path) -> Option<(u64, u64)> {
    let existing = directory.ancestors().find(|path| path.exists())?;
    let (device, stats) = (fs::metadata(existing).ok()?.dev(), statvfs(existing).ok()?);
    let lacks_inodes = stats.files() > 0 && stats.files_available() == 0;
    let bytes = u128::from(stats.blocks_available()) * u128::from(stats.fragment_size());
    Some((device, if lacks_inodes { 0 } else { bytes.try_into().unwrap_or(u64::MAX) }))
}
