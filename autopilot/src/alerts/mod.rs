//! Alerts as triggers. An alert permits a step and is never evidence for one.
//!
//! The [`Receiver`] reads Alertmanager's [`webhook`] and hands each ensemble's notices to its [`Inbox`]. They are entered
//! in a [`Book`], which holds none of our times and so can be shared. Each reader times it with a [`Vigil`].

mod book;
mod inbox;
mod receiver;
mod vigil;
pub mod webhook;

use std::time::Duration;

pub use book::{Book, MAX_ALERTS};
pub use inbox::{Alarm, Inbox, Letter, Tray};
pub use receiver::{Outcome, Receiver};
pub use vigil::{MEMORY, Vigil};

/// It outlasts one lost repeat at the intervals in deploy/prometheus/alertmanager.yaml.
pub const DEFAULT_TTL: Duration = Duration::from_secs(300);

pub const OFF: &str = "Alerts are off: start the autopilot with --alert-token-file.";
