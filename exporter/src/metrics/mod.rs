//! The Prometheus exposition.

mod encoder;
mod exposition;
mod family;
mod filter;
pub mod legacy;
pub mod mntr;
pub(crate) mod own;
pub mod reference;
mod selection;
mod verdict;

pub use encoder::Format;
pub(crate) use encoder::{Encoder, PART_BYTES};
pub use exposition::{Exposition, Scope};
pub use family::{Family, Kind};
pub use filter::{Filter, Glob};
pub use mntr::MetricSet;
pub use selection::{Names, Selection};
pub use verdict::record;
