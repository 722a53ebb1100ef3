//! `zk-autopilot recover`: gets a lost quorum back, on hosts or in pods.

mod approval;
mod command;
mod hosts;
mod member;
mod pods;
mod request;
mod text;

pub use command::{Flags, main};
pub use member::{MemberFlags, serve};
