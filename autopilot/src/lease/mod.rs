//! Elects the one replica that may act on an ensemble.
//!
//! The rules are client-go's. No lease crate follows them: each trusts the other replica's clock.

mod elector;

pub use elector::{Elector, Record, Tenure, alerts_lease_name, lease_name};

/// Whether the Lease is ours at this moment.
pub(crate) fn is_held(tenure: &Option<Tenure>) -> bool {
    tenure.is_some_and(|tenure| tenure.holds(std::time::Instant::now()))
}
