//! The command line of `zk-autopilot`.

pub(crate) mod adopt;
pub(crate) mod approve;
mod cluster;
mod command;
pub(crate) mod controller;
pub(crate) mod discover;
mod flags;
mod guard_flags;
mod history;
mod host_flags;
mod inspect;
mod local_flags;
mod mend;
pub(crate) mod pause;
pub(crate) mod plan;
mod recover;
pub(crate) mod release;
mod roll;
pub(crate) mod run;
pub(crate) mod scale;
pub(crate) mod status;
mod terminal;

pub use command::{Cli, run_command};
