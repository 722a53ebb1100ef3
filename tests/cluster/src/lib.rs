//! Real ZooKeeper pods, and the autopilot as `deploy/` installs it, on the cluster that `ZK_CLUSTER_KUBECONFIG` names.
//!
//! Everything goes through the API server, so no pod need be reachable from here. Like the lab, this shares no code
//! with the product, panics when something cannot be set up, and bounds every wait. See docs/contributing.md.
//!
//! Wherever members change, a client pod writes throughout, and every member must end with each acknowledged write. A
//! scenario that replaces no pod should use `ephemeral`, to save volumes.
//!
//! pravega's operator and Bitnami's chart run only if their paths are given, with the settings in `originals.rs`.
//! Otherwise these stand in for the deployers, from `manifests/` and `image/bin/`:
//!
//! - pravega: scripts that behave as its source does, with shorter timers, and a thread as the operator.
//! - Bitnami: the chart's objects, start script, whitelist and log level. Unlike the chart's, it is probed for
//!   readiness every 3 s, has no AdminServer and no authentication, logs through slf4j-simple, and has a debug agent.
//! - Stackable: the plain StatefulSet with Stackable's labels and whitelist, and with reconfig off.

mod api;
mod barrier;
mod command;
mod ensemble;
mod install;
mod load;
mod member;
mod namespace;
mod operator;
mod originals;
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
