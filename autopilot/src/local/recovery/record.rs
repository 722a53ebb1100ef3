//! The record of a recovery, in the member's `dataDir`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::layers::local::change::durable::{self, failed};
use crate::layers::local::config::Installation;
use crate::layers::local::disk::{if_present, read_small, shown};
use crate::layers::recovery::{RECORD_FORMAT, Record};

pub const FILE: &str = "zk-autopilot-recovery.json";

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u64,
    recovery: T,
}

fn path(installation: &Installation) -> Result<PathBuf, String> {
    Ok(installation.directories()?[0].with_file_name(FILE))
}

pub fn read(installation: &Installation) -> Result<Option<Record>, String> {
    let path = path(installation)?;
    let bytes = if_present(read_small(&path)).map_err(failed("read", &path))?;
    bytes.map(|bytes| decode(&bytes).map_err(|why| format!("Cannot use {}: {why}.", shown(&path)))).transpose()
}

pub fn write(installation: &Installation, recovery: &Record) -> Result<(), String> {
    let bytes = serde_json::to_vec_pretty(&Stored { format: RECORD_FORMAT, recovery }).unwrap_or_default();
    durable::create(&path(installation)?, &bytes)
}

fn decode(bytes: &[u8]) -> Result<Record, String> {
    let damaged = |_| "it is not as we write it; move it aside".to_owned();
    match serde_json::from_slice::<Stored<serde_json::Value>>(bytes).map_err(damaged)? {
        Stored { format: RECORD_FORMAT, recovery } => serde_json::from_value(recovery).map_err(damaged),
        Stored { format, .. } => {
            Err(format!("it has format {format}, and this release reads {RECORD_FORMAT}; upgrade"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every later release must still read this.
    const FORMAT_1: &str = include_str!("record-1.json");

    #[test]
    fn format_1_reads_whole_and_is_written_back_the_same() {
        let written = serde_json::json!(Stored { format: 1, recovery: decode(FORMAT_1.as_bytes()).unwrap() });
        assert_eq!(written, serde_json::from_str::<serde_json::Value>(FORMAT_1).unwrap());
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused() {
        let newer = FORMAT_1.replace("\"format\": 1", "\"format\": 2");
        assert!(decode(newer.as_bytes()).unwrap_err().contains("upgrade"));
        for length in 0..FORMAT_1.trim_end().len() {
            assert!(decode(&FORMAT_1.as_bytes()[..length]).unwrap_err().contains("not as we write it"));
        }
    }
}
