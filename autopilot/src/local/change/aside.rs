//! The names of what is kept: the original's name, `.aside-` and the time.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::durable::target_of;
use crate::layers::local::config::Installation;
use crate::layers::local::disk::{entries, name_of, parent_of, shown, with_suffix};

const INFIX: &str = ".aside-";

pub fn suffix_at(time: Timestamp) -> String {
    format!("{INFIX}{}", time.strftime("%Y%m%dT%H%M%SZ"))
}

/// One suffix for all that a change keeps, which none of `originals` has yet.
pub fn new_suffix(originals: &[PathBuf]) -> String {
    let mut time = Timestamp::now();
    loop {
        let suffix = suffix_at(time);
        if originals.iter().all(|original| with_suffix(original, &suffix).symlink_metadata().is_err()) {
            return suffix;
        }
        time += SignedDuration::from_secs(1);
    }
}

/// Where `kept` came from, if it has such a name.
fn original_of(kept: &Path) -> Option<PathBuf> {
    let name = name_of(kept);
    let (original, time) = name.rsplit_once(INFIX)?;
    (time.len() == 16 && time.ends_with('Z')).then(|| kept.with_file_name(original))
}

/// What has been kept of `original`, the oldest first.
pub fn kept_of(original: &Path) -> Vec<PathBuf> {
    let siblings = entries(parent_of(original)).unwrap_or_default();
    siblings.into_iter().filter(|path| original_of(path).as_deref() == Some(original)).collect()
}

/// A file or directory that an earlier change has kept.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Kept {
    pub path: String,
    /// Where to move it to undo that change.
    pub original: String,
}

impl Installation {
    /// The oldest first.
    pub(in crate::layers::local) fn kept(&self) -> Vec<Kept> {
        let originals = [self.path.clone()].into_iter().chain(self.dynamic_file.clone());
        let originals = originals.chain(self.version_dirs().into_iter().flatten()).flat_map(|it| [target_of(&it), it]);
        let directories = originals.filter_map(|it| parent_of(&it).canonicalize().ok()).unique();
        let paths = directories.flat_map(|directory| entries(&directory).unwrap_or_default());
        let time = |path: &PathBuf| name_of(path).rsplit_once(INFIX).map(|(_, time)| time.to_owned());
        let kept = |path: PathBuf| Some(Kept { original: shown(&original_of(&path)?), path: shown(&path) });
        paths.sorted_by_key(time).filter_map(kept).collect()
    }
}
