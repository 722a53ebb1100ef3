//! `zk-autopilot status`.

mod command;
mod text;

pub use command::{Flags, main};
