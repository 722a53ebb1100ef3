//! Runs real engines against models of [`zookeeper`] and the API server, on a paused clock, with faults drawn from a
//! seed. A checker that shares no logic with the planner judges all that they do. See docs/simulation.md.

mod check;
mod faults;
mod hosts;
mod ids;
mod install;
mod member_faults;
mod pods;
mod process;
pub mod recovery;
mod run;
mod setup;
mod world;
pub mod zookeeper;

pub use check::{Breach, Rule};
pub use ids::{Id, Ids};
pub use run::{Run, simulate};

/// Milliseconds since the run began.
pub type Millis = u64;
