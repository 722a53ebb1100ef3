//! The ledger, which the znode `/zk-autopilot` holds: its formats, and whose it is. Nothing here does I/O.

mod entry;
mod format;
mod ledger;
mod owner;
mod ownership;
mod pods;
mod stops;

pub use entry::{Entry, StepOutcome};
pub use format::{ADD_STEP, DETACH_STEP, DISMISS_STEP, START_STEP, STOP_STEP, UnknownFields};
pub use ledger::{LEDGER_UNREADABLE, LOCK_PATH, Ledger, MAX_CHANGES, PATH};
pub use owner::{Adopt, AdoptCommand, HISTORY_CHANGED, Owner};
pub use ownership::{OTHER_LIST, OTHER_OWNER, Ownership, ownership};
pub use pods::{PodRecords, RebuildRecord};
pub use stops::{HostStop, RollRecord};
