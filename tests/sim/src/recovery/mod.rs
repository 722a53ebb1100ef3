//! Runs the real `recover` on a model of ZooKeeper that can lose writes. See docs/simulation.md.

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
