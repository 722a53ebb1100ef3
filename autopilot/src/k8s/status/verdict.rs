//! What one condition says.

use crate::layers::report::Report;

/// True, false or unknown; the reason in snake case; the message.
pub(super) type Verdict = (Option<bool>, String, String);

pub(super) fn verdict(truth: impl Into<Option<bool>>, reason: impl ToString, message: impl Into<String>) -> Verdict {
    (truth.into(), reason.to_string(), message.into())
}

pub(super) fn unknown(report: &Report) -> Verdict {
    match report.decision.wait() {
        Some(wait) => verdict(None, wait.reason.name, &wait.message),
        None => verdict(None, "unknown", ""),
    }
}
