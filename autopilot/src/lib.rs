//! Monitors and repairs ZooKeeper ensembles, and waits with a reason where it cannot be sure.
//!
//! The program is in `layers`, which is private. The public modules are the API of release 0.1, adapted to it.

mod compat;
#[cfg(not(feature = "switches"))]
#[path = "layers.rs"]
mod layers;
#[cfg(feature = "switches")]
#[doc(hidden)]
#[path = "layers.rs"]
pub mod layers;

pub use compat::{act, alerts, cli, controller, lease, ledger, orders, pilot, plan, report, resource, switch};

/// The program `zk-autopilot`.
#[doc(hidden)]
pub fn main() -> std::process::ExitCode {
    zk_exporter::process::main(layers::cli::run_command)
}
