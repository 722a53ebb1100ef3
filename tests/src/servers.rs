//! Where the third-party programs are, according to `tests/servers/ensure`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

const ENSURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/servers/ensure");

/// The value of `key` in the output of `ensure tool`, which runs once per process and installs what is missing.
pub fn locate(tool: &str, key: &str) -> String {
    locate_with(tool, None, key)
}

/// Like [`locate`], for this release of ZooKeeper in place of the one that the environment chooses.
pub(crate) fn locate_with(tool: &str, zookeeper: Option<&str>, key: &str) -> String {
    // Failures are remembered too, so that each test does not repeat a download that cannot succeed.
    static REPORTS: Mutex<BTreeMap<String, Result<String, String>>> = Mutex::new(BTreeMap::new());
    let mut reports = REPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    let report = reports.entry(format!("{tool} {zookeeper:?}")).or_insert_with(|| ensure(tool, zookeeper));
    let report = report.as_ref().unwrap_or_else(|error| panic!("`{ENSURE} {tool}` failed: {error}"));
    let value = report.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    value.unwrap_or_else(|| panic!("`{ENSURE} {tool}` printed no {key}:\n{report}")).to_owned()
}

fn ensure(tool: &str, zookeeper: Option<&str>) -> Result<String, String> {
    let mut command = Command::new(ENSURE);
    if let Some(version) = zookeeper {
        command.env("ZOOKEEPER_VERSION", version).env_remove("ZOOKEEPER_HOME");
    }
    // Its standard error is ours, so that a person sees why the first run is slow.
    let output = command.arg(tool).stderr(Stdio::inherit()).output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(format!("{}; its reasons are printed above", output.status))
    }
}
