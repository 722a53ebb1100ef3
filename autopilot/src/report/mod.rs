//! What an engine last saw, decided and did, and the ways of showing it.

mod blocking;
#[cfg(feature = "switches")]
mod grants;
mod guard;
mod log;
mod metrics;
mod panel;
mod recent;
mod standby;
mod state;
mod timeline;

pub use blocking::blocking;
#[cfg(feature = "switches")]
pub use grants::grant_rules;
pub use guard::{GuardHealth, GuardReport, RequestCounts, RequestKind, RequestOutcome, record_guard};
pub use log::log_changes;
pub use metrics::{FAMILIES, metric_reference, record_metrics, record_posts};
pub use panel::{approve_command, known_step, panel, past_step, waiting};
pub use recent::{RECENT_STEPS, recent_steps};
pub use standby::{HolderReport, with_holders_findings};
pub use state::{Report, pause_unless_stopped};
pub use timeline::{end_of_wait, record_ledger, record_probe, step_entry, stop_entry, time_of};
