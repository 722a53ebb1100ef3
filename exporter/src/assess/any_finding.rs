//! Findings of any kind. [`FindingKind`] and [`Assessment::findings`] were released and cannot grow, so later kinds are
//! values, and whatever shows findings reads [`Assessment::all_findings`].

use strum::IntoEnumIterator;

use super::{Assessment, Finding, FindingKind, Health, config_version};
use crate::discover::Address;

/// The `kind` label of `zookeeper_ensemble_finding`. Define one in the file that detects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnyKind {
    pub name: &'static str,
    /// For the status page.
    pub title: &'static str,
    /// The best that an ensemble with this finding can be.
    pub health: Health,
    pub advice: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnyFinding {
    pub kind: AnyKind,
    pub members: Vec<Address>,
    /// Holds nothing that changes while the state does not, such as a zxid or a time.
    pub message: String,
}

/// Gives the members concerned, and what to say.
type Detector = fn(&Assessment) -> Option<(Vec<Address>, String)>;

const LATER_KINDS: &[(AnyKind, Detector)] = &[(config_version::AHEAD, config_version::ahead)];

impl AnyKind {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        FindingKind::iter().map(Self::from).chain(LATER_KINDS.iter().map(|(kind, _)| *kind))
    }
}

impl From<FindingKind> for AnyKind {
    fn from(kind: FindingKind) -> Self {
        Self { name: kind.into(), title: kind.title(), health: kind.health(), advice: kind.advice() }
    }
}

impl Assessment {
    /// The gravest first.
    pub fn all_findings(&self) -> Vec<AnyFinding> {
        let released = self.findings.iter().cloned().map(|Finding { kind, members, message, advice }| AnyFinding {
            kind: AnyKind { advice, ..kind.into() },
            members,
            message,
        });
        let later = LATER_KINDS
            .iter()
            .filter_map(|&(kind, detect)| detect(self).map(|(members, message)| AnyFinding { kind, members, message }));
        let mut all: Vec<_> = released.chain(later).collect();
        all.sort_by_key(|finding| std::cmp::Reverse(finding.kind.health));
        all
    }
}

impl serde::Serialize for Assessment {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        #[derive(serde::Serialize)]
        struct Shown {
            kind: &'static str,
            members: Vec<Address>,
            message: String,
            advice: &'static str,
        }
        let show =
            |AnyFinding { kind, members, message }| Shown { kind: kind.name, members, message, advice: kind.advice };
        let Self {
            quorum,
            leader,
            leaders,
            voters,
            healthy_voters,
            failure_tolerance,
            config,
            census,
            members,
            findings: _,
        } = self;
        let mut fields = serializer.serialize_struct("Assessment", 10)?;
        fields.serialize_field("quorum", quorum)?;
        fields.serialize_field("leader", leader)?;
        fields.serialize_field("leaders", leaders)?;
        fields.serialize_field("voters", voters)?;
        fields.serialize_field("healthy_voters", healthy_voters)?;
        fields.serialize_field("failure_tolerance", failure_tolerance)?;
        fields.serialize_field("config", config)?;
        fields.serialize_field("census", census)?;
        fields.serialize_field("members", members)?;
        fields.serialize_field("findings", &Vec::from_iter(self.all_findings().into_iter().map(show)))?;
        fields.end()
    }
}
