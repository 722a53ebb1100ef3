//! The API of release 0.1, as aliases and adapters. Nothing else in the crate imports it, and it decides nothing.
//!
//! An alias serves while a type is as it was released. Before that type grows, copy it here and convert.

pub mod act;
pub mod alerts;
pub mod cli;
pub mod controller;
pub mod ledger;
pub mod orders;
pub mod pilot;
pub mod plan;
pub mod report;
pub mod resource;
pub mod switch;

mod decision;
mod memory;
mod step;
mod wait;

/// Elects the one replica that may act on an ensemble.
pub mod lease {
    pub use crate::layers::k8s::LeaderElection as Campaign;
    pub use crate::layers::lease::{Elector, Record, Tenure, lease_name as name_for};
}

fn convert<A: Into<B>, B, C: FromIterator<B>>(items: impl IntoIterator<Item = A>) -> C {
    items.into_iter().map(Into::into).collect()
}

fn convert_result<A: Into<B>, B, E: Into<F>, F>(result: Result<A, E>) -> Result<B, F> {
    result.map(Into::into).map_err(Into::into)
}
