//! What the listener serves.

mod registry;

pub use registry::{Registration, Registry};
