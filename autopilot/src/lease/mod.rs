//! Elects the one replica that may act on an ensemble.
//!
//! The rules are client-go's. No lease crate follows them: each trusts the other replica's clock.

mod campaign;
mod elector;

pub use campaign::Campaign;
pub use elector::{Elector, Record, Tenure};

pub fn name_for(resource: &str) -> String {
    format!("zk-autopilot-{resource}")
}
