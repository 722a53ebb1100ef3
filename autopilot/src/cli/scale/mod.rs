//! `zk-autopilot scale`.
//!
//! Only the status knows that a retirement is spent. A scale-down and a scale-up that both happen while no controller
//! runs spend nothing, so the pods that return are drained again.

mod command;
mod next_move;
mod progress;
#[cfg(test)]
mod tests;

pub use command::{Flags, main};
