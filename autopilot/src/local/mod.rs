//! A host without Kubernetes: the platform of `zk-autopilot run`, and the files and the process of the host's member.

mod actions;
mod change;
mod command;
mod config;
mod data;
mod disk;
mod inspection;
mod member;
mod own_member;
mod platform;
mod process;
mod recovery;
mod resolve;
mod risks;
mod state;
mod timeline_file;

pub(crate) use command::shell_command;
pub use config::Installation;
#[cfg(feature = "switches")]
pub use data::{log, snapshot};
pub use disk::shown;
pub use inspection::Inspection;
pub use member::{HostMember, HostSettings};
pub use platform::{LocalPlatform, paused_by_file};
#[cfg(feature = "switches")]
pub use process::socket_table;
pub use recovery::{Commands, Files, Layout};
pub use state::StateDir;
pub use timeline_file::{keep_timeline, read_timeline};
