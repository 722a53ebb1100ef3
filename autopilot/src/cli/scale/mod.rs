//! `zk-autopilot scale`.

mod command;
mod next_move;
mod progress;
#[cfg(test)]
mod tests;

pub use command::{Flags, main};
