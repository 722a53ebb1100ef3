//! Real ZooKeeper and Kubernetes servers on loopback, for the scenarios and the demo.
//!
//! The lab judges the product, so it shares no code with it, not even a parser. It panics when something cannot be set
//! up, bounds every wait, and leaves no process behind. A failing test keeps its logs and prints where they are.

mod alerting;
mod authority;
mod browser;
mod chart;
mod cluster;
mod copies;
mod ensemble;
mod exposition;
mod guarded;
mod http;
pub mod install;
mod job;
mod mount;
mod network;
mod outage;
mod process;
mod program;
mod prometheus;
mod promtool;
mod resize;
mod scratch;
mod servers;
mod service;
mod stand_in;
mod subnet;
mod supervisor;
mod tap;
mod typescript;
mod usage;
mod visitor;
mod wait;
mod web_authority;
mod writer;

pub use alerting::Alerting;
pub use authority::{Authority, Identity};
pub use browser::Browser;
pub use chart::Chart;
pub use cluster::{Cluster, Kubelet, Nodes};
pub use copies::Copies;
pub use ensemble::{Builder, Config, Ensemble, Role, Stop, StoredConfig};
pub use guarded::Guarded;
pub use job::Job;
pub use mount::Mount;
pub use network::{Network, enter_private_network};
pub use outage::Outage;
pub use process::Output;
pub use program::Program;
pub use prometheus::Prometheus;
pub use promtool::promtool_check_metrics;
pub use resize::follow_plan;
pub use servers::locate;
pub use service::Service;
pub use stand_in::StandIn;
pub use subnet::Subnet;
pub use supervisor::Supervisor;
pub use tap::{Held, Request, Tap};
pub use typescript::check_with_grafana_schema;
pub use usage::Usage;
pub use visitor::{Reply, Visitor};
pub use wait::{eventually, eventually_ok, eventually_within};
pub use web_authority::{Pair, WebAuthority};
pub use writer::Writer;
