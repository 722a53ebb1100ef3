//! The Prometheus exposition.

mod exposition;
mod family;
mod filter;
pub mod legacy;
pub mod mntr;
pub(crate) mod own;
pub mod reference;
mod selection;
mod verdict;

pub use exposition::{Exposition, Format, Scope};
pub use family::{Family, Kind};
pub use filter::{Filter, Glob};
pub use mntr::MetricSet;
pub use selection::{Names, Selection};
pub use verdict::record;
