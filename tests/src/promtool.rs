//! Prometheus's own opinion of an exposition.

use crate::scratch::Scratch;
use crate::{locate, process};

/// Parses and lints `text` with `promtool check metrics`. The error is what promtool printed.
pub fn promtool_check_metrics(text: &str) -> Result<(), String> {
    let home = Scratch::new("promtool");
    let mut command = process::command(locate("prometheus", "PROMTOOL"), home.path());
    command.args(["check", "metrics"]);
    let output = process::run(command, Some(text));
    if output.success { Ok(()) } else { Err(output.stdout + &output.stderr) }
}
