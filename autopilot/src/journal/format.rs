//! The ledger's formats.
//!
//! Format 2 is format 1 with any kind of step, and its readers keep the fields and the kinds that they do not know. So
//! a later release needs format 3 only where an older one would do harm by acting.

use std::collections::BTreeMap;

/// The highest format that this release reads.
pub(super) const LATEST_FORMAT: u64 = 2;

pub const ADD_STEP: &str = "add";
pub const DETACH_STEP: &str = "detach";
pub const DISMISS_STEP: &str = "dismiss";
pub const RECOVER_STEP: &str = "recover";
pub const START_STEP: &str = "start";
pub const STOP_STEP: &str = "stop";

/// Release 0.1 takes a format 1 with any other kind for damage, and advises deleting it.
const FORMAT_1_STEPS: [&str; 11] =
    [ADD_STEP, "promote", "swap", DETACH_STEP, "move", "demote", "drain", "remove", "restart", "rebuild", DISMISS_STEP];

/// What a later release has written. It is written back as it is.
pub type UnknownFields = BTreeMap<String, serde_json::Value>;

/// The lowest format that can hold a step of this kind. A ledger stays on format 1 while it can, for a rollback.
pub(super) fn format_for(step: &str) -> u64 {
    if FORMAT_1_STEPS.contains(&step) { 1 } else { 2 }
}
