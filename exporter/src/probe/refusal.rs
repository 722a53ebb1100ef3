//! The replies with which a server declines any word.

use super::{ProbeError, Reason};

/// Passes a reply on unless it is a refusal.
pub(super) fn screen(reply: String) -> Result<String, ProbeError> {
    // Only the first line: further down, `mntr` quotes znode names, which can say anything.
    let first_line = reply.lines().next().unwrap_or_default().trim_end();
    if reply.trim().is_empty() {
        Err(ProbeError::closed())
    } else if first_line.ends_with("is not currently serving requests") {
        Err(ProbeError::new(Reason::NotServing, "not serving requests"))
    } else if first_line.ends_with("is not executed because it is not in the whitelist.") {
        Err(ProbeError::new(Reason::NotWhitelisted, "not in 4lw.commands.whitelist"))
    } else {
        Ok(reply)
    }
}
