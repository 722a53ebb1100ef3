//! Findings of any kind. [`FindingKind`] and [`Finding`] were released and cannot grow, so later kinds are values.

use strum::IntoEnumIterator;

use super::{Assessment, Finding, FindingKind, Health, Member};
use super::{addresses, config_version, data, detect, history, rejections, stalls};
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
    /// What holds for any ensemble. A finding has the advice for its own.
    pub advice: &'static str,
    /// The nearest kind that a program knows which was written against the first release.
    pub(super) released: Option<FindingKind>,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct AnyFinding {
    pub kind: AnyKind,
    pub members: Vec<Address>,
    /// Holds nothing that changes while the state does not, such as a zxid or a time.
    pub message: String,
    /// Its first sentence is the thing to do first.
    pub advice: String,
    /// The kind of the finding that explains this one, and that it stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows_from: Option<&'static str>,
}

const LATER_KINDS: &[AnyKind] = &[
    stalls::WRITES_STALLED,
    stalls::MEMBER_STALLED,
    stalls::FOLLOWS_ANOTHER,
    data::DATA_DIVERGENT,
    history::HISTORY_LOST,
    rejections::CONNECTIONS_REJECTED,
    addresses::PEER_ADDRESS_UNUSABLE,
    config_version::AHEAD,
];

impl AnyKind {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        FindingKind::iter().map(Self::from).chain(LATER_KINDS.iter().copied())
    }

    pub(super) fn about(self, members: Vec<Address>, message: String) -> AnyFinding {
        AnyFinding { kind: self, members, message, advice: self.advice.to_owned(), follows_from: None }
    }

    /// A finding about the members for which `fault` has something to say, if there are any.
    pub(super) fn for_each(
        self,
        assessment: &Assessment,
        fault: impl Fn(&Member) -> Option<String>,
    ) -> Option<AnyFinding> {
        let (members, message) = detect::each(assessment, fault)?;
        Some(self.about(members.into_iter().map(|member| member.address.clone()).collect(), message))
    }
}

impl From<FindingKind> for AnyKind {
    fn from(kind: FindingKind) -> Self {
        Self { name: kind.into(), title: kind.title(), health: kind.health(), advice: kind.advice(), released: None }
    }
}

impl From<Finding> for AnyFinding {
    fn from(Finding { kind, members, message, advice }: Finding) -> Self {
        AnyKind { advice, ..kind.into() }.about(members, message)
    }
}

impl AnyFinding {
    pub(super) fn is(&self, kind: impl Into<AnyKind>) -> bool {
        self.kind.name == kind.into().name
    }

    /// For a later kind, what stands in for it among the released findings.
    pub(super) fn stand_in(self) -> Option<Finding> {
        Some(Finding {
            kind: self.kind.released?,
            members: self.members,
            message: self.message,
            advice: self.kind.advice,
        })
    }
}

impl serde::Serialize for AnyKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
