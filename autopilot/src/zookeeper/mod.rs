//! The engine's port to a real ensemble. It makes no choices.

mod client;
mod errors;
mod local_sessions;
mod reconfig;
mod recovery;

pub use client::{LiveClient, LiveSession};
pub use reconfig::reconfigure;
pub use recovery::Reach;
