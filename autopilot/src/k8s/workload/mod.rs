//! A StatefulSet with its pods and claims, and pravega's resource, cut down to what decisions need.

mod data_dirs;
mod deployer;
mod exit_cause;
mod exit_log;
mod facts;
mod pod;
pub(crate) mod pravega;
mod set;
pub(crate) mod solr;
mod source;
#[cfg(test)]
mod tests;

pub use deployer::{Deployer, FOREIGN_DEPLOYER};
pub use exit_log::{ExitLogs, with_exit_causes};
pub use facts::Workload;
pub use pod::{POD_NAME_LABEL, PodFacts, PodFields};
pub use pravega::ClusterFacts;
pub use set::{SetFacts, claim_of, set_of};
pub use source::{Source, read_workload};
