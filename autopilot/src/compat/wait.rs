//! Why no step is taken.

use std::time::Instant;

use strum::IntoEnumIterator;

use crate::layers::model::{self, WaitKind};

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Wait {
    pub reason: WaitReason,
    /// Holds no countdown, so that waiting causes no status writes.
    pub message: String,
    /// When it ends by itself.
    #[serde(skip)]
    pub due: Option<Instant>,
}

impl Wait {
    pub fn until(self, due: Instant) -> Self {
        Self { due: Some(due), ..self }
    }
}

/// The `reason` label of `zookeeper_autopilot_waiting`. A later reason shows as a released one of its kind.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumIter,
    strum::EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WaitReason {
    /// The pods belong to a deployer that would undo a repair, or that needs another kind of source.
    ForeignDeployer,
    /// The server runs alone, without a dynamic config.
    Standalone,
    /// The servers are ClickHouse Keepers.
    NotZookeeper,
    /// The leader does not answer both `conf` and `mntr`.
    LeaderUnreadable,
    /// `reconfigEnabled` is off.
    ReconfigDisabled,
    /// The quorum is weighted, so the tolerance of a step cannot be judged by counting.
    WeightedQuorum,
    /// The server does not let us reconfigure.
    Unauthorized,

    /// The resource cannot be used as written.
    InvalidResource,
    /// A Secret that the resource names is missing, unlabelled or not valid.
    CredentialsUnusable,
    /// The resource or its StatefulSet cannot be read from the API server.
    ApiUnavailable,
    /// No member says whether it serves.
    QuorumUnknown,
    /// No member serves writes. A new quorum is never forced.
    QuorumLost,
    /// Some member serves another ensemble.
    SecondEnsemble,
    /// Two members have one id, two addresses reach one server, or one address reaches several.
    DuplicateMember,
    /// No leader is seen, or a deposed one still says that it leads.
    NoSingleLeader,
    /// A member that serves holds another config than the leader.
    ConfigsDiffer,
    /// Too few of the wanted members serve this ensemble to be sure that it is the real one.
    NoMajority,
    /// `/zk-autopilot` names another owner.
    OtherOwner,
    /// A newer copy of `run` with the same owner declares other members.
    OtherList,
    /// The history id in `/zk-autopilot` has gone or changed, so this is other data.
    HistoryChanged,
    /// `/zk-autopilot` is damaged, or was written by a later release.
    LedgerUnreadable,
    /// A member has served another history or shown other data than the leader, and has not shown this one's since.
    ForeignData,
    /// A member has been changed more than four times in an hour.
    Flapping,
    /// The leader's count differs from what we see.
    ViewIncomplete,
    /// A wanted member's id is unknown, so an unlisted server may be that member.
    MemberUnidentified,
    /// No server line can safely be made from the member's declared address.
    UnusableAddress,
    /// The step would leave no healthy quorum or lower the failure tolerance, or cannot be fenced.
    Unsafe,
    /// The last step failed, and is tried again after a growing pause.
    StepFailed,
    /// A rebuild is proposed, and needs a person's approval.
    Approval,
    /// The step needs a grant that the controller does not have in this namespace.
    Forbidden,
    /// A member needs a restart or a rebuild, and its data is not on a volume that allows it.
    EphemeralVolume,
    /// pravega's `CLUSTER_SIZE` is stale, so stopping a pod could remove its member.
    StaleClusterSize,

    /// A member has not yet been in sync for `stableFor`.
    Stabilizing,
    /// A member is out of the quorum, but not yet for long enough.
    NotDeadYet,
    /// The config changed less than `cooldown` ago.
    Cooldown,
    /// Another autopilot holds the lock in ZooKeeper.
    Locked,
    /// The result of the last step, or of someone else's reconfig, has not been seen yet.
    Unsettled,
    /// An eviction waits for a rollout, or for another pod.
    RollingOut,
    /// A PodDisruptionBudget does not allow the eviction now.
    DisruptionBudget,
    /// A step is due, and this replica may not act.
    Standby,

    /// A person has paused the autopilot.
    Paused,
    /// A step is due, and the mode is `Observe`.
    ObserveMode,
    /// A step is due, the mode is `OnAlert`, and no alert is firing.
    NoAlert,
    /// A member runs and does not join, and `repairs.restart` is off.
    RestartOff,
    /// The step would take the voters below the floor.
    VoterFloor,
    /// Taking a dead voter's vote would not raise the failure tolerance.
    NoGain,
    /// A member that is not wanted is still running, or its pod still exists.
    UnwantedMember,
    /// A wanted member is not in sync, so it cannot be given its place.
    MemberNotReady,
    /// There is no StatefulSet, or it has no replicas.
    Stopped,
    /// The config is as wanted.
    NothingToDo,
}

impl WaitReason {
    pub fn because(self, message: impl Into<String>) -> Wait {
        Wait { reason: self, message: message.into(), due: None }
    }

    pub fn kind(self) -> WaitKind {
        use WaitReason::*;
        match self {
            ForeignDeployer | Standalone | NotZookeeper | LeaderUnreadable | ReconfigDisabled | WeightedQuorum
            | Unauthorized => WaitKind::Unrepairable,
            InvalidResource | CredentialsUnusable | ApiUnavailable | QuorumUnknown | QuorumLost | SecondEnsemble
            | DuplicateMember | NoSingleLeader | ConfigsDiffer | NoMajority | ViewIncomplete | MemberUnidentified
            | UnusableAddress | Unsafe | StepFailed | OtherOwner | OtherList | HistoryChanged | LedgerUnreadable
            | ForeignData | Flapping | Approval | Forbidden | EphemeralVolume | StaleClusterSize => WaitKind::Blocked,
            Stabilizing | NotDeadYet | Cooldown | Locked | Unsettled | RollingOut | DisruptionBudget | Standby => {
                WaitKind::Pending
            }
            Paused | ObserveMode | NoAlert | RestartOff | VoterFloor | NoGain | UnwantedMember | MemberNotReady
            | Stopped | NothingToDo => WaitKind::Idle,
        }
    }
}

impl From<model::Wait> for Wait {
    fn from(model::Wait { reason, message, due }: model::Wait) -> Self {
        let reason = WaitReason::iter().find(|&it| <&str>::from(it) == reason.name).unwrap_or(match reason.kind {
            WaitKind::Unrepairable | WaitKind::Blocked => WaitReason::Unsafe,
            WaitKind::Pending => WaitReason::Unsettled,
            WaitKind::Idle => WaitReason::MemberNotReady,
        });
        Self { reason, message, due }
    }
}

impl From<Wait> for model::Wait {
    fn from(Wait { reason, message, due }: Wait) -> Self {
        let (name, kind) = (reason.into(), reason.kind());
        let current = inventory::iter::<model::WaitReason>().find(|it| it.name == name).copied();
        Self { reason: current.unwrap_or(model::WaitReason { kind, name, rank: 0, meaning: "" }), message, due }
    }
}
