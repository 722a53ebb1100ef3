//! A report as a status. Nothing here does I/O or reads a clock.

mod build;
mod conditions;
mod holder;
mod members;
mod reconfigurable;
mod recovery;
mod repairable;
mod scaling;
mod steps;
mod subject;
mod verdict;

pub use build::build_status;
pub use conditions::camel_case;
pub use holder::holder_report;
pub use members::is_unhealthy;
pub use repairable::needed_grants;
pub use subject::Subject;
