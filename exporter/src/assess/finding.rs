//! The things that can be wrong with an ensemble, and what to do about each.

use crate::discover::Address;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub members: Vec<Address>,
    /// Holds nothing that changes while the state does not, such as a zxid or a time.
    pub message: String,
    pub advice: &'static str,
}

/// The overall verdict, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Healthy,
    Degraded,
    Unknown,
    /// No quorum, two, or one that has lost the data.
    Critical,
}

/// The `kind` label of `zookeeper_ensemble_finding`, the gravest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display, strum::IntoStaticStr, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    QuorumLost,
    SplitBrain,
    QuorumUnknown,
    DuplicateId,
    DigestMismatch,
    DeposedLeader,
    ConfigDivergent,
    MemberNotVoting,
    MemberDown,
    MemberStranded,
    NoFailureTolerance,
    ViewIncomplete,
    DuplicateAddress,
    AmbiguousAddress,
    SharedFailureDomain,
    EvenVoters,
    MixedVersions,
    CommandRefused,
    MembershipUnknown,
}

impl FindingKind {
    pub(super) fn named(name: &str) -> Option<Self> {
        <Self as strum::IntoEnumIterator>::iter().find(|kind| <&str>::from(kind) == name)
    }

    /// The best that an ensemble with this finding can be.
    pub fn health(self) -> Health {
        match self {
            Self::QuorumLost | Self::SplitBrain => Health::Critical,
            Self::QuorumUnknown => Health::Unknown,
            Self::SharedFailureDomain
            | Self::EvenVoters
            | Self::MixedVersions
            | Self::CommandRefused
            | Self::MembershipUnknown => Health::Healthy,
            _ => Health::Degraded,
        }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::QuorumLost => "The quorum is lost",
            Self::SplitBrain => "There is a second ensemble",
            Self::QuorumUnknown => "No member says whether it serves",
            Self::DuplicateId => "Two servers have one id",
            Self::DigestMismatch => "A member's data differs",
            Self::DeposedLeader => "An old leader still says that it leads",
            Self::ConfigDivergent => "The members' configs differ",
            Self::MemberNotVoting => "A member has no vote",
            Self::MemberDown => "A member is down",
            Self::MemberStranded => "A member runs and has not joined",
            Self::NoFailureTolerance => "No voter can be spared",
            Self::ViewIncomplete => "The leader's count differs from ours",
            Self::DuplicateAddress => "A member is listed twice",
            Self::AmbiguousAddress => "An address reaches several servers",
            Self::EvenVoters => "The number of voters is even",
            Self::MixedVersions => "The members run different versions",
            Self::CommandRefused => "A member refuses a command",
            Self::MembershipUnknown => "Who votes is not known",
            Self::SharedFailureDomain => "One node or zone can take the quorum with it",
        }
    }

    /// What holds for any ensemble. [`super::AnyFinding::advice`] is for one as it is.
    pub fn advice(self) -> &'static str {
        match self {
            Self::QuorumLost => {
                "Start the stopped voters on their own data. If enough of them are running, check that they resolve \
                 each other's names and reach each other's quorum and election ports. Do not wipe data or shrink the \
                 config to force a quorum: that can lose acknowledged writes. If disks or hosts are gone for good, run \
                 `zk-autopilot recover`, which only inspects and proposes until you approve."
            }
            Self::SplitBrain => {
                "Check that the list holds one ensemble only. If it does, run `zk-autopilot recover`, which shows each \
                 side and changes nothing until you approve. Choose the side to keep by its data, not by its number of \
                 members, and keep clients away from the other. It must not rejoin on its own data."
            }
            Self::QuorumUnknown => {
                "Check that the members run. If they do, check the addresses, the client port, DNS and firewalls from \
                 this host."
            }
            Self::DuplicateId => "Stop the server that should not have this id, and correct its myid file.",
            Self::DeposedLeader => {
                "Nothing, if it passes within tickTime times syncLimit. Then look for the pause or partition behind it."
            }
            Self::ConfigDivergent => {
                "With reconfig on, send a reconfig that changes nothing, or let zk-autopilot do so; a restart may not \
                 help. With it off, give every member the same server lines and restart them one at a time."
            }
            Self::MemberNotVoting => {
                "Give it a vote: by a reconfig where that is on, and otherwise by a line in every member's config file \
                 and a restart of each. A member that is absent from a dynamic config may refuse to start again."
            }
            Self::MemberDown => {
                "Read the end of its log, to learn why it stopped. After `No space left on device`, free its disk. \
                 After an error in a log, snapshot or epoch file, move its data aside while a quorum serves. After \
                 `not in the peer list`, correct its myid or its server lines. Then start it."
            }
            Self::MemberStranded => {
                "Read its log and the leader's, unless it has just started. Check that its disk is not full, that it \
                 resolves the voters' names and reaches their election and quorum ports, that its myid is right, and \
                 that a sync can finish within initLimit and jute.maxbuffer."
            }
            Self::NoFailureTolerance => "Stop or restart no voter until more of them are healthy. Three tolerate one.",
            Self::ViewIncomplete => {
                "Nothing, if it passes within tickTime times syncLimit. Otherwise list every member, and check the \
                 path from this host to their client ports."
            }
            Self::DuplicateAddress => "List each member once.",
            Self::AmbiguousAddress => "List each member by an address of its own, not by a load balancer or a Service.",
            Self::DigestMismatch => {
                "Copy its dataDir and dataLogDir, and find the cause in its log: the leader may be the one that is \
                 wrong. If not, stop it, move its version-2 directories aside and let it sync again. The finding stays \
                 until the member restarts."
            }
            Self::SharedFailureDomain => {
                "Spread the pods with anti-affinity or topologySpreadConstraints. It takes three nodes or zones to \
                 survive the loss of any one."
            }
            Self::EvenVoters => "Add a voter, or make one an observer. Nothing, if the ensemble is being resized.",
            Self::MixedVersions => "Finish the upgrade. Nothing, if it is under way.",
            Self::CommandRefused => {
                "Set 4lw.commands.whitelist=srvr,ruok,mntr,conf on every member, or give the AdminServer's port."
            }
            Self::MembershipUnknown => {
                "Add conf to 4lw.commands.whitelist, give the AdminServer's port, or let sessions read the config. If \
                 the list is exactly the voters, say so with --members-are-voters. ZooKeeper 3.4 needs that."
            }
        }
    }
}
