//! What a copy of `run` keeps on its host: our own stop, the restarts of an outage, and a proposal with its approval.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::change::durable::{self, draft_of, failed};
use super::disk::{if_present, read_small, shown, with_suffix};
use crate::layers::crd::ProposalStatus;
use crate::layers::model::{OutageRestarts, OwnStop};

const FORMAT: u64 = 1;

/// `run` writes the first file, and `approve` the second.
const STATE_FILE: &str = "state.json";
const APPROVAL_FILE: &str = "approval.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct State {
    pub stop: Option<OwnStop>,
    pub stopped_at: Timestamp,
    pub outage_restarts: OutageRestarts,
    pub proposal: Option<ProposalStatus>,
}

#[derive(Default, Serialize, Deserialize)]
struct Approval {
    approved: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u64,
    #[serde(flatten)]
    contents: T,
}

/// The directory is made when there first is something to keep.
pub struct StateDir {
    path: PathBuf,
    state: Mutex<State>,
}

impl StateDir {
    pub fn beside(config: &Path) -> PathBuf {
        with_suffix(config, ".autopilot")
    }

    pub fn open(path: PathBuf) -> Result<Self, String> {
        Ok(Self { state: Mutex::new(read(&path.join(STATE_FILE))?), path })
    }

    pub fn get(&self) -> State {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What is not on the disk is not believed.
    pub fn update(&self, change: impl FnOnce(&mut State)) -> Result<(), String> {
        let mut known = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut changed = known.clone();
        change(&mut changed);
        if changed != *known {
            write(&self.path, STATE_FILE, &encode(&changed))?;
            *known = changed;
        }
        Ok(())
    }

    /// An approval that cannot be read approves nothing.
    pub fn approved(&self) -> Option<String> {
        read::<Approval>(&self.path.join(APPROVAL_FILE)).ok()?.approved
    }

    /// The file gets the owner of the state, so that `run` can read what root has approved.
    pub fn approve(&self, id: &str) -> Result<(), String> {
        let state = self.path.join(STATE_FILE);
        let like = fs::metadata(&state).map_err(failed("read", &state))?;
        durable::write(&self.path.join(APPROVAL_FILE), &encode(Approval { approved: Some(id.to_owned()) }), &like)
    }
}

/// Makes the directory if need be.
pub(super) fn write(directory: &Path, name: &str, contents: &[u8]) -> Result<(), String> {
    let path = directory.join(name);
    let draft = draft_of(&path);
    let written = fs::create_dir_all(directory).and_then(|()| {
        if_present(fs::remove_file(&draft))?;
        let mut file = File::create_new(&draft)?;
        file.write_all(contents).and_then(|()| file.sync_all())
    });
    written.map_err(failed("write", &path)).and_then(|()| durable::rename(&draft, &path))
}

fn encode(contents: impl Serialize) -> Vec<u8> {
    serde_json::to_vec_pretty(&Stored { format: FORMAT, contents }).unwrap_or_default()
}

fn read<T: Default + serde::de::DeserializeOwned>(path: &Path) -> Result<T, String> {
    let Some(bytes) = if_present(read_small(path)).map_err(failed("read", path))? else { return Ok(T::default()) };
    let unusable = |why: &str| format!("Cannot use {}: {why}.", shown(path));
    let damaged =
        |_| unusable("it is not as we write it; see that the member runs if it should, and move the file aside");
    match serde_json::from_slice::<Stored<serde_json::Value>>(&bytes).map_err(damaged)? {
        Stored { format: FORMAT, contents } => serde_json::from_value(contents).map_err(damaged),
        Stored { format, .. } => {
            Err(unusable(&format!("it has format {format}, and this release reads {FORMAT}; upgrade")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every later release must still read this.
    const FORMAT_1: &str = include_str!("state-1.json");

    fn open(text: &str) -> Result<State, String> {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join(STATE_FILE), text).unwrap();
        StateDir::open(directory.path().to_owned()).map(|it| it.get())
    }

    #[test]
    fn format_1_reads_whole_and_is_written_back_the_same() {
        let json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
        assert_eq!(json(&encode(open(FORMAT_1).unwrap())), json(FORMAT_1.as_bytes()));
    }

    #[test]
    fn a_stop_that_was_stored_without_emptied_reads_as_not_emptied() {
        assert!(!open(&FORMAT_1.replace(", \"emptied\": true", "")).unwrap().stop.unwrap().emptied);
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused() {
        assert!(open(&FORMAT_1.replace("\"format\": 1", "\"format\": 2")).unwrap_err().contains("upgrade"));
        for length in 0..FORMAT_1.trim_end().len() {
            assert!(open(&FORMAT_1[..length]).unwrap_err().contains("not as we write it"));
        }
    }
}
