//! Text from a cluster, made fit for a terminal.

use zk_exporter::process::{self, Failure};

/// Control characters would drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

pub fn failure(message: &str) -> Failure {
    Failure::Runtime(printable(message))
}

/// Asks at the terminal.
pub fn confirm(question: &str) -> Result<bool, Failure> {
    process::print(&printable(&format!("\n{question} [y/N] ")))?;
    _ = std::io::Write::flush(&mut std::io::stdout());
    Ok(std::io::stdin().lines().next().and_then(Result::ok).is_some_and(|line| matches!(line.trim(), "y" | "yes")))
}
