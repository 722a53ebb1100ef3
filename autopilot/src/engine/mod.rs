//! The loop that looks after one ensemble. It reaches the world through two ports: ZooKeeper and the platform.

mod context;
mod execute;
mod locked_ledger;
mod observe_mode;
mod overtaking;
mod platform;
mod reconcile;
mod zookeeper;

pub use context::Timing;
pub use execute::UNSETTLED;
pub use locked_ledger::{LOCK_STUCK, LOCKED};
pub use overtaking::OVERTAKEN;
pub use platform::{API_UNAVAILABLE, Outcome, Platform, STANDBY, STEP_FAILED, no_pods};
pub use reconcile::{Engine, INTERNAL_ERROR};
pub use zookeeper::{OtherLock, Stored, ZkClient, ZkSession};
