//! What the user has asked for, whether by flags or by a resource.

mod deployment;
pub mod pause;
mod policy;
mod roster;

use zk_exporter::access::Access;

use crate::plan::{Wait, WaitReason};
pub use deployment::{Claim, Deployment, Exit, Pod, Pravega, Storage};
pub use policy::Policy;
pub use roster::{Entry, Intent, PodState, Roster};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orders {
    pub mode: Mode,
    pub policy: Policy,
    pub roster: Roster,
    pub access: Access,
    /// A reason to take no step, whatever the plan is.
    pub hold: Option<Wait>,
}

impl Orders {
    pub fn is_paused(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.reason == WaitReason::Paused)
    }

    /// The access for probing. Even opening a session is a write, so in `Observe` mode or a pause none is opened.
    pub fn probing_access(&self) -> Access {
        Access {
            config_refresh: self.access.config_refresh.filter(|_| self.mode != Mode::Observe && !self.is_paused()),
            ..self.access.clone()
        }
    }
}

/// Whether the autopilot may change the ensemble.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
pub enum Mode {
    /// Publish the plan, and change nothing.
    #[default]
    Observe,
    /// Take a step only while an alert for the ensemble is firing.
    OnAlert,
    /// Take each step when it falls due.
    Repair,
}
