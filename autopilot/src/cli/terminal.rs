//! Text from a cluster, made fit for a terminal.

use zk_exporter::process::Failure;

/// Control characters would drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

pub fn failure(message: &str) -> Failure {
    Failure::Runtime(printable(message))
}
