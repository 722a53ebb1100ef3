//! A recovery's work beside one member: on its host, or in a pod that has its volumes.

mod changes;
mod commands;
mod copy;
mod files;
mod hold;
mod layout;
mod prepare;
mod record;

pub use commands::Commands;
pub use files::Files;
pub use layout::Layout;
