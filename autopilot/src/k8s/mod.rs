//! The platform of `zk-autopilot controller`.

mod alert_lease;
mod allow;
pub(crate) mod api;
mod api_check;
mod controller;
mod desired;
mod events;
mod evict;
mod follow;
mod guard;
mod inputs;
mod layout;
mod leader_election;
mod lease_client;
mod lookup;
mod member_list;
mod object_watch;
mod platform;
mod pravega_condition;
mod resource;
mod secrets;
mod shared;
mod shared_watch;
mod status;
mod status_update;
mod status_writer;
mod stops;
mod watches;
mod worker;
pub(crate) mod workload;

pub use allow::HostGlob;
pub use api::{ApiError, CALL_TIMEOUT, bounded, explain};
pub use controller::run_controller;
pub use desired::access_of;
pub use evict::{FORBIDDEN, eviction};
#[cfg(feature = "switches")]
pub use guard::{Answer, Request};
pub use guard::{CertificateSource, Webhook};
pub use layout::Layout;
pub use leader_election::LeaderElection;
pub use lease_client::LeaseClient;
pub(crate) use member_list::dial;
pub use secrets::{SecretData, read_secret};
pub use shared::Settings;
