//! What has been seen over time. It is a function of the assessments and the times that it is given.

mod amend;
mod closings;
mod cluster_size;
mod dated_ledger;
mod foreign;
mod gone;
mod hangs;
mod leader;
mod ledger_cache;
mod local;
mod members;
mod processes;
mod situation;
mod survivor;
mod timers;
mod tracker;
mod znode_counts;

pub use cluster_size::ClusterSize;
pub use dated_ledger::DatedLedger;
pub use foreign::backed_leader;
pub use hangs::{Hang, Symptom};
pub use leader::{
    NO_SINGLE_LEADER, QUORUM_LOST, QUORUM_UNKNOWN, SECOND_ENSEMBLE, leader_beside, majority_serves, most_serve,
    require_none_but, settled_config, sole_leader,
};
pub use ledger_cache::LedgerCache;
pub use members::is_well;
pub use situation::Situation;
pub use tracker::Tracker;
pub use znode_counts::{Difference, znode_surplus};
