//! Runs real engines against models of [`zookeeper`] and the API server, on a paused clock, with faults drawn from a
//! seed. A checker that shares no logic with the planner judges all that they do.
//!
//! The reply parsers, the assessment, the planner, the engine and the Lease's elector are real. A seed has a storm of
//! 20 to 120 s and then a calm, and means the same run only on the same commit. `ZK_SIM_FIRST` sets the first seed.
//!
//! The tests compare the model with real servers for configs and reconfigs. Pauses, partitions, session expiry, the
//! members' faults and an election won by a member with other data are modelled, but not compared.
//!
//! These are not modelled:
//!
//! - The I/O itself: sockets, the ZooKeeper client, the controller's watches, its status writer and `lease::Campaign`.
//! - The calls of an eviction or a rebuild, disruption budgets, pravega's operator, the disruption guard and `roll`.
//! - The bytes of a member's files, a leftover `.next`, and commands that hang.
//! - Members with other names or duplicate ids, TLS, ACLs, whitelists, weights, DNS, and servers before 3.6.
//! - Client load and digests. Each history has a fixed number of znodes, which always gives other data away.
//! - Lost writes, which `recovery` covers, and a reconfig that commits after the election that interrupted it.
//! - A member whose dynamic file lists too many voters, which on real servers never joins.
//! - A resource that is deleted and made again, and monotonic clocks that run at different rates.
//! - Anything that takes an hour, such as the end of a fight.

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
