//! Elects the one replica that may act on an ensemble.
//!
//! The rules are client-go's. No lease crate follows them: each trusts the other replica's clock.

mod elector;

pub use elector::{Elector, Record, Tenure, alerts_lease_name, lease_name};
