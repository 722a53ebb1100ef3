//! Real ZooKeeper pods, and the autopilot as `deploy/` installs it, on the cluster that `ZK_CLUSTER_KUBECONFIG` names.
//!
//! Everything goes through the API server, so no pod need be reachable from here. Like the lab, this shares no code
//! with the product, panics when something cannot be set up, and bounds every wait. See docs/cluster-tests.md.

mod api;
mod barrier;
mod command;
mod ensemble;
mod install;
mod load;
mod member;
mod namespace;
mod operator;
mod resource;
mod wait;
mod workload;

pub use api::{get, items};
pub use barrier::{Barrier, Call};
pub use command::{Output, helm, kubectl, repository};
pub use ensemble::Ensemble;
pub use install::{Grant, Install};
pub use load::Load;
pub use member::{Member, Until};
pub use namespace::Namespace;
pub use resource::{Resource, Status};
pub use wait::{eventually, eventually_ok};
pub use workload::Workload;
