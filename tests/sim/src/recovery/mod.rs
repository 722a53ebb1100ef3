//! Runs the real `recover` on a model of ZooKeeper that can lose writes. docs/measurements.md lists the seeds that
//! fail.
//!
//! A seed draws an ensemble, its past and an outage. Meanwhile a deployer restarts members, clients write, the command
//! is killed at any call, and a second person may run it too.
//!
//! This model is not compared with real servers. It leaves out:
//!
//! - The bytes of the files, a change that a crash cuts in half, `--via`, the reader pods and the ledger's format.
//! - Weights, wildcards, a `.next` and a lack of room, which `tests/tests/decisions/recovery` covers.
//! - Partitions and frozen servers, a disk or host that is lost during the recovery, and a gone host that returns.
//! - Znodes that are overwritten or deleted, clocks that differ by more than 0.2 s, and a sync that merges two
//!   histories.

mod check;
mod files;
mod past;
mod person;
mod run;
mod server;
mod site;
mod world;
mod zab;

pub use check::{Breach, Rule};
pub use run::{Flaws, Run, simulate};
