//! What the user has asked for, whether by flags or by a resource.

use jiff::Timestamp;
use zk_exporter::access::Access;
use zk_exporter::survey::SurveyOptions;

use super::check::Check;
use super::members::MemberList;
use super::outage::OutageRestarts;
use super::pause::{PAUSED, RECOVERING};
use super::policy::Policy;
use super::proposal::{Consents, Setting};
use super::wait::Wait;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DesiredState {
    pub mode: Mode,
    pub policy: Policy,
    pub members: MemberList,
    pub consents: Consents,
    pub access: Access,
    pub survey: SurveyOptions,
    /// A reason to take no step, whatever the plan is.
    pub hold: Option<Wait>,
    /// When a pause ends by itself. It is only shown.
    pub paused_until: Option<Timestamp>,
    /// As the platform has them on record.
    pub outage_restarts: OutageRestarts,
}

impl DesiredState {
    pub fn new(mode: Mode, policy: Policy, members: MemberList, access: Access) -> Self {
        Self {
            mode,
            policy,
            members,
            consents: Consents::default(),
            access,
            survey: SurveyOptions::default(),
            hold: None,
            paused_until: None,
            outage_restarts: Vec::new(),
        }
    }

    pub fn is_paused(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.reason == PAUSED)
    }

    pub fn is_recovering(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.reason == RECOVERING)
    }

    fn stops_all_writes(&self) -> bool {
        self.is_paused() || self.is_recovering()
    }

    /// `Observe` sends the canary only where a person has asked for it, and `hung` needs it as a witness. A pause stops
    /// every write. Beside a second ensemble, our writes to that would keep voiding the proposal to rebuild it.
    pub fn probing_options(&self, is_split: bool) -> SurveyOptions {
        let is_needed =
            !is_split && self.consents.allows(Setting::Hung) && self.mode != Mode::Observe && self.hold.is_none();
        SurveyOptions::new(
            (self.survey.canary || is_needed) && !self.stops_all_writes(),
            self.survey.members_are_voters,
        )
    }

    /// The access for probing. Even opening a session is a write, so in `Observe` mode or a pause none is opened.
    pub fn probing_access(&self) -> Access {
        Access {
            config_refresh: if self.mode == Mode::Observe || self.stops_all_writes() {
                None
            } else {
                self.access.config_refresh
            },
            ..self.access.clone()
        }
    }
}

/// The spec as last read, or why it cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecSnapshot {
    /// The generation of the resource that it comes from.
    pub generation: Option<i64>,
    pub desired: Result<DesiredState, Wait>,
    /// A StatefulSet that is missing is stopped too, but its pods may be running: that is how its volumes are resized.
    pub is_scaled_to_zero: bool,
}

impl SpecSnapshot {
    pub fn new(generation: Option<i64>, desired: Result<DesiredState, Wait>) -> Self {
        Self { generation, desired, is_scaled_to_zero: false }
    }

    pub fn allows_writing(&self) -> bool {
        self.desired.as_ref().is_ok_and(|it| Check::ObserveMode.passes(it.mode != Mode::Observe) && it.hold.is_none())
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
