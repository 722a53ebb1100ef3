//! Where the third-party programs are, according to `tests/servers/ensure`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

const ENSURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/servers/ensure");

/// The value of `key` in the output of `ensure tool`, which runs once per process and installs what is missing.
pub fn locate(tool: &str, key: &str) -> String {
    // Failures are remembered too, so that each test does not repeat a download that cannot succeed.
    static REPORTS: Mutex<BTreeMap<String, Result<String, String>>> = Mutex::new(BTreeMap::new());
    let mut reports = REPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    let report = reports.entry(tool.to_owned()).or_insert_with(|| ensure(tool));
    let report = report.as_ref().unwrap_or_else(|error| panic!("`{ENSURE} {tool}` failed: {error}"));
    let value = report.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    value.unwrap_or_else(|| panic!("`{ENSURE} {tool}` printed no {key}:\n{report}")).to_owned()
}

fn ensure(tool: &str) -> Result<String, String> {
    // Its standard error is ours, so that a person sees why the first run is slow.
    let output = Command::new(ENSURE).arg(tool).stderr(Stdio::inherit()).output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(format!("{}; its reasons are printed above", output.status))
    }
}
