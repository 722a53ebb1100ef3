//! The loop that looks after one ensemble. It reaches the world through two ports: ZooKeeper and the platform.

mod context;
mod execute;
mod ledger_timeline;
mod locked_ledger;
mod observe_mode;
mod open_session;
mod overtaking;
mod platform;
mod reconcile;
mod without_lock;
mod zookeeper;

pub use context::Timing;
pub use locked_ledger::{LOCK_STUCK, LOCKED, new_history};
pub use platform::{API_UNAVAILABLE, Outcome, Platform, STANDBY, STEP_FAILED, no_pods};
pub use reconcile::Engine;
pub use zookeeper::{OtherLock, Stored, ZkClient, ZkSession};
