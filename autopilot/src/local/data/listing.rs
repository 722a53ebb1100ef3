//! Which files the server finds in the `version-2` directories.

use std::fs;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::layers::local::config::Installation;
use crate::layers::local::disk::{entries, is_same_file, name_of, shown, unreadable};
use crate::layers::model::{Obstacle, ObstacleKind};

pub const VERSION_DIR: &str = "version-2";

/// How the name of a file begins that stands among the logs while the data is being set aside. A server that finds
/// any `snapshot.` there exits, whatever its settings.
pub const MOVE_MARK: &str = "snapshot.zk-autopilot";

/// A recovery puts this among the snapshots. It is the latest, so a server reads it first, and exits.
pub const HOLD: &str = "snapshot.7fffffffffffffff";

pub struct DataFile {
    /// From its name.
    pub zxid: i64,
    pub path: PathBuf,
}

pub struct Listing {
    pub snapshot_dir: PathBuf,
    pub log_dir: PathBuf,
    /// The oldest first.
    pub snapshots: Vec<DataFile>,
    pub logs: Vec<DataFile>,
    /// What the server refuses before it reads any file.
    pub obstacles: Vec<Obstacle>,
}

impl Installation {
    /// The directories of the snapshots and of the logs, which may be one.
    pub(in crate::layers::local) fn version_dirs(&self) -> Result<[PathBuf; 2], Obstacle> {
        let unknown = || {
            let message = format!("{} does not tell where the data is.", shown(&self.path));
            Obstacle::new(ObstacleKind::Unreadable, message)
        };
        let (data, log) = self.data_dir.as_ref().zip(self.log_dir.as_ref()).ok_or_else(unknown)?;
        let log = if is_same_file(data, log).unwrap_or(false) { data } else { log };
        Ok([data.join(VERSION_DIR), log.join(VERSION_DIR)])
    }

    /// Changes whenever a file in those directories does. It reads none of them.
    pub fn data_fingerprint(&self) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        for directory in self.version_dirs().iter().flatten().dedup() {
            let files = entries(directory).map_err(|error| error.kind());
            (directory.exists(), &files).hash(&mut hasher);
            for file in files.iter().flatten() {
                let facts = fs::metadata(file).map(|it| (it.len(), it.mtime(), it.mtime_nsec(), it.mode(), it.uid()));
                facts.ok().hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    pub(in crate::layers::local) fn listing(&self) -> Result<Listing, Obstacle> {
        self.listing_of(self.version_dirs()?)
    }

    pub(in crate::layers::local) fn listing_of(&self, directories: [PathBuf; 2]) -> Result<Listing, Obstacle> {
        let [snapshot_dir, log_dir] = directories;
        let list = |directory: &Path| entries(directory).map_err(|error| unreadable(directory, &error));
        let (mut beside_snapshots, beside_logs) = (list(&snapshot_dir)?, list(&log_dir)?);
        let held = |path| Obstacle::new(ObstacleKind::Held, format!("A recovery holds it back, by {}.", shown(path)));
        let holds = beside_snapshots.extract_if(.., |path| name_of(path) == HOLD).collect_vec();
        let mut obstacles = holds.iter().map(|path| held(path)).collect_vec();
        if self.settings.switch("datadir.autocreate") == Some(false) {
            let missing = [&snapshot_dir, &log_dir].into_iter().dedup().filter(|directory| !directory.exists());
            let message = |path: &PathBuf| format!("{} is missing, and datadir.autocreate is false.", shown(path));
            obstacles.extend(missing.map(|path| Obstacle::new(ObstacleKind::Settings, message(path))));
        }
        if snapshot_dir != log_dir {
            obstacles
                .extend(misplaced(&beside_logs, "snapshot.").into_iter().chain(misplaced(&beside_snapshots, "log.")));
        }
        let (snapshots, logs) = (named(beside_snapshots, "snapshot"), named(beside_logs, "log"));
        Ok(Listing { snapshot_dir, log_dir, snapshots, logs, obstacles })
    }
}

/// Whatever follows the zxid does not matter, so the server takes `log.1.bak` for a log.
fn named(paths: Vec<PathBuf>, kind: &str) -> Vec<DataFile> {
    let file = |path: PathBuf| {
        let name = name_of(&path);
        let (_, zxid) = name.split('.').next_tuple().filter(|(start, _)| *start == kind)?;
        Some(DataFile { zxid: i64::from_str_radix(zxid, 16).ok().filter(|&zxid| zxid >= 0)?, path })
    };
    paths.into_iter().filter_map(file).sorted_by_key(|file| file.zxid).collect()
}

fn misplaced(paths: &[PathBuf], start: &str) -> Option<Obstacle> {
    let path = paths.iter().find(|path| name_of(path).starts_with(start))?;
    let (kind, fault) = match name_of(path).starts_with(MOVE_MARK) {
        true => {
            (ObstacleKind::DamagedData, "shows that setting the data aside was cut off, and keeps it from starting")
        }
        false => (ObstacleKind::Settings, "is in the wrong one of dataDir and dataLogDir"),
    };
    Some(Obstacle::new(kind, format!("{} {fault}.", shown(path))))
}
