//! Alerts as triggers. An alert permits a step and is never evidence for one.
//!
//! The [`Receiver`] reads Alertmanager's webhook and hands each ensemble's notices to its [`Inbox`]. They are entered
//! in a [`AlertLog`], which holds none of our times and so can be shared. Each reader times it with a [`AlertTimers`].

mod alert_log;
mod inbox;
mod receiver;
mod timers;
mod webhook;

pub use alert_log::{AlertLog, MAX_ALERTS};
pub use inbox::{AlertState, Delivery, Inbox, InboxReceiver};
pub use receiver::{ALERTS_OFF, PostOutcome, Receiver};
pub use timers::{AlertTimers, DEFAULT_TTL, MEMORY};
pub use webhook::{Notice, Status, Webhook, parse_webhook};
