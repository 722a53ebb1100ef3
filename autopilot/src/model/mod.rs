//! What is wanted, and what can be done about it. Nothing here does I/O.

mod action;
mod check;
mod desired;
mod grant;
mod key;
mod local_member;
mod member_files;
mod members;
mod mend;
mod outage;
mod pause;
mod policy;
mod proposal;
mod retry;
mod stateful_set;
mod stop_record;
mod wait;

pub use action::{Action, Draft, Instance, SetAside, StepKind};
pub use check::{Check, require};
pub use desired::{DesiredState, Mode, SpecSnapshot};
pub use grant::Grant;
pub use key::Key;
pub use local_member::{LocalMember, OwnStop};
pub use member_files::{ConfigFiles, DataFiles, Obstacle, ObstacleKind, Room, ServerProcess, Sockets};
pub use members::{DeclaredMember, Intent, MemberList, PodState, quoted};
pub use mend::{may_keep_data, mended};
pub use outage::{OutageRestart, OutageRestarts};
pub use pause::{ANNOTATION, FOREVER, PAUSED, RECOVERING, by_annotation, time_left};
pub use policy::Policy;
pub use proposal::{Consents, LastServed, Proposal, Setting, fingerprint_of};
pub use retry::Retry;
pub use stateful_set::{Claim, Exit, Pod, Pravega, StatefulSetState, Storage};
pub use stop_record::StopRecord;
pub(crate) use wait::wait_reasons;
pub use wait::{Wait, WaitKind, WaitReason};
