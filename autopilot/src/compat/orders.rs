//! What the user has asked for, whether by flags or by a resource.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use zk_exporter::access::Access;
use zk_exporter::discover::{Address, Target};

use super::wait::{Wait, WaitReason};
use crate::layers::model::{self, Consents, DesiredState, MemberList, StatefulSetState};
pub use crate::layers::model::{Claim, DeclaredMember as Entry, Exit, Intent, Mode, Pod, PodState, Pravega, Storage};

/// The two ways to pause.
pub mod pause {
    use super::Wait;
    pub use crate::layers::model::{ANNOTATION, FOREVER, time_left};

    pub fn by_annotation(value: &str, now: jiff::Timestamp) -> Option<Wait> {
        crate::layers::model::by_annotation(value, now).map(Into::into)
    }

    pub fn by_file(path: &std::path::Path) -> Option<Wait> {
        crate::layers::local::paused_by_file(path).map(Into::into)
    }
}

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

    pub fn probing_access(&self) -> Access {
        DesiredState::from(self.clone()).probing_access()
    }
}

impl From<Orders> for DesiredState {
    fn from(Orders { mode, policy, roster, access, hold }: Orders) -> Self {
        let (consents, hold) = (roster.consents(), hold.map(Into::into));
        Self { consents, hold, ..Self::new(mode, policy.into(), roster.members, access) }
    }
}

impl From<DesiredState> for Orders {
    fn from(DesiredState { mode, policy, members, consents, access, hold, .. }: DesiredState) -> Self {
        let deployment = members.stateful_set().map(|set| Deployment::new(set.clone(), consents));
        Self { mode, policy: policy.into(), roster: Roster { members, deployment }, access, hold: hold.map(Into::into) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// How long a member must be in sync before it gets a vote, and a pod gone before it is removed.
    pub stable_for: Duration,
    /// How long a member must be out of the quorum to be dead.
    pub dead_after: Duration,
    /// How long a wanted voter must be out of the quorum to be removed from the config.
    pub remove_after: Option<Duration>,
    /// The least time between one change of the config and the next step.
    pub cooldown: Duration,
    pub min_voters: usize,
}

impl Default for Policy {
    fn default() -> Self {
        model::Policy::default().into()
    }
}

impl Policy {
    pub fn removes_before_death(&self) -> bool {
        model::Policy::from(*self).removes_before_death()
    }
}

impl From<Policy> for model::Policy {
    fn from(Policy { stable_for, dead_after, remove_after, cooldown, min_voters }: Policy) -> Self {
        Self { stable_for, dead_after, remove_after, cooldown, min_voters, ..Self::default() }
    }
}

impl From<model::Policy> for Policy {
    fn from(model::Policy { stable_for, dead_after, remove_after, cooldown, min_voters, .. }: model::Policy) -> Self {
        Self { stable_for, dead_after, remove_after, cooldown, min_voters }
    }
}

/// One StatefulSet, and what the resource allows to be done to its pods.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deployment {
    pub namespace: String,
    pub name: String,
    /// Those of the StatefulSet. Under an operator they can lag behind what is wanted.
    pub ordinals: Range<u32>,
    /// Whether a pod is made only when all lower ones are ready.
    pub ordered: bool,
    /// Whether some pod is yet to be replaced by a newer revision.
    pub rolling: bool,
    /// A server's id less its pod's ordinal, where that is declared.
    pub id_offset: Option<i64>,
    pub pravega: Option<Pravega>,
    pub pods: BTreeMap<Address, Pod>,
    /// The claims that were made from its templates, by ordinal. They outlast their pods.
    pub claims: BTreeMap<u32, Vec<Claim>>,
    pub may_restart: bool,
    /// The id of the proposal that the status shows.
    pub proposed: Option<String>,
    /// The id that a person has approved.
    pub approved: Option<String>,
}

impl Deployment {
    fn new(set: StatefulSetState, Consents { settings, proposed, approved }: Consents) -> Self {
        let StatefulSetState { namespace, name, ordinals, ordered, rolling, id_offset, pravega, pods, claims, .. } =
            set;
        let may_restart = settings.contains(&model::Setting::Restart.to_string());
        Self {
            namespace,
            name,
            ordinals,
            ordered,
            rolling,
            id_offset,
            pravega,
            pods: pods.into_iter().collect(),
            claims: claims.into_iter().collect(),
            may_restart,
            proposed,
            approved,
        }
    }

    pub(super) fn state(&self) -> StatefulSetState {
        let Self { namespace, name, ordinals, ordered, rolling, id_offset, pravega, pods, claims, .. } = self.clone();
        StatefulSetState {
            namespace,
            name,
            ordinals,
            ordered,
            rolling,
            id_offset,
            pravega,
            pods: pods.into_iter().collect(),
            claims: claims.into_iter().collect(),
            ..Default::default()
        }
    }

    pub fn pod_name(&self, ordinal: u32) -> String {
        self.state().pod_name(ordinal)
    }

    pub fn claims_of(&self, ordinal: u32) -> &[Claim] {
        self.claims.get(&ordinal).map_or(&[], Vec::as_slice)
    }

    pub fn has_deleted(&self, uid: &str) -> bool {
        self.state().has_deleted(uid)
    }

    pub fn size_path(&self) -> String {
        self.state().size_path()
    }
}

/// The declared members, and what each is meant to be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roster {
    pub(super) members: MemberList,
    deployment: Option<Deployment>,
}

impl Roster {
    pub fn new(entries: Vec<Entry>) -> Result<Self, String> {
        Ok(Self { members: MemberList::new(entries)?, deployment: None })
    }

    pub fn from_lists(members: &[Address], observers: &[Address], retired: &[Address]) -> Result<Self, String> {
        Ok(Self { members: MemberList::from_lists(members, observers, retired)?, deployment: None })
    }

    pub fn deployed_as(self, deployment: Deployment) -> Self {
        Self { members: self.members.with_stateful_set(deployment.state()), deployment: Some(deployment) }
    }

    pub fn deployment(&self) -> Option<&Deployment> {
        self.deployment.as_ref()
    }

    pub(super) fn consents(&self) -> Consents {
        let Some(Deployment { may_restart, proposed, approved, .. }) = &self.deployment else {
            return Consents::default();
        };
        let settings = may_restart.then(|| model::Setting::Restart.to_string()).into_iter().collect();
        Consents { settings, proposed: proposed.clone(), approved: approved.clone() }
    }

    pub fn pravega(&self) -> Option<&Pravega> {
        self.members.pravega()
    }

    pub fn entries(&self) -> &[Entry] {
        self.members.entries()
    }

    pub fn wanted(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.members.wanted()
    }

    pub fn entry(&self, address: &Address) -> Option<&Entry> {
        self.members.entry(address)
    }

    pub fn is_stateful_set(&self) -> bool {
        self.members.is_stateful_set()
    }

    pub fn as_flags(&self) -> String {
        self.members.as_flags()
    }

    pub fn targets(&self) -> Vec<Target> {
        self.members.targets()
    }
}
