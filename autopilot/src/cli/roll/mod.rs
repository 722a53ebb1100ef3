//! `zk-autopilot roll`, `lock` and `unlock`: restarts that a person asks for, one member at a time.

mod command;
mod ensemble;
mod hosts;
pub(crate) mod lock;
mod options;
mod order;
mod pods;
mod progress;
mod records;

pub use command::{Flags, main};
