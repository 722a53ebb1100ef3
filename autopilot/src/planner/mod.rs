//! Decides on one step, or on the reason to wait. Nothing here reads a clock or a socket.

mod dead_end;
mod decision;
mod demotions;
mod ledger_sync;
mod manual;
mod notes;
mod plan;

pub use dead_end::DeadEnd;
pub use decision::Decision;
pub use ledger_sync::{forget_unwanted, needs_ledger_sync, session_server, settle_stops, update_ledger, update_pods};
pub use manual::manual_steps;
pub use notes::{Notes, notes};
pub use plan::{Planner, Step};
