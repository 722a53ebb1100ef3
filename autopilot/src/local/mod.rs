//! The platform of `zk-autopilot run`: a host without Kubernetes.

mod platform;

pub use platform::{LocalPlatform, paused_by_file};
