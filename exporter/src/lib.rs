//! Probes the members of a ZooKeeper ensemble and tells the truth about its quorum and membership.
//!
//! Data flows one way: [`discover`] names the members, [`probe`] asks them, [`assess`] turns their replies into a
//! verdict, and [`metrics`], [`check`] and [`web`] show it. [`survey::Survey`] ties the first three together.

pub mod access;
pub mod assess;
pub mod audit;
pub mod check;
pub mod cli;
pub mod discover;
pub mod membership;
pub mod metrics;
pub mod probe;
pub mod process;
mod serve;
pub mod session;
pub mod survey;
pub mod timeline;
pub mod web;

/// The release and the commit that it was built from.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("ZK_AUTOPILOT_COMMIT"), ")");

/// Makes a property test try the same cases in every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2181);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
