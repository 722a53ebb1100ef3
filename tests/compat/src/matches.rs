//! Released enums, matched without a wildcard.

use zk_autopilot::{act, cli, ledger, orders, plan, switch};
use zk_exporter::{assess, probe};

/// Each binding builds only while the enum has exactly these variants.
pub fn check() {
    _ = |it: plan::WaitReason| {
        use plan::WaitReason::*;
        let (ForeignDeployer | Standalone | NotZookeeper | LeaderUnreadable | ReconfigDisabled | WeightedQuorum
        | Unauthorized | InvalidResource | CredentialsUnusable | ApiUnavailable | QuorumUnknown | QuorumLost
        | SecondEnsemble | DuplicateMember | NoSingleLeader | ConfigsDiffer | NoMajority | OtherOwner | OtherList
        | HistoryChanged | LedgerUnreadable | ForeignData | Flapping | ViewIncomplete | MemberUnidentified
        | UnusableAddress | Unsafe | StepFailed | Approval | Forbidden | EphemeralVolume | StaleClusterSize
        | Stabilizing | NotDeadYet | Cooldown | Locked | Unsettled | RollingOut | DisruptionBudget | Standby
        | Paused | ObserveMode | NoAlert | RestartOff | VoterFloor | NoGain | UnwantedMember | MemberNotReady
        | Stopped | NothingToDo) = it;
    };
    _ = |it: plan::WaitKind| {
        use plan::WaitKind::*;
        let (Unrepairable | Blocked | Pending | Idle) = it;
    };
    _ = |it: plan::StepKind| {
        use plan::StepKind::*;
        let (Add | Promote | Swap | Detach | Move | Demote | Drain | Remove | Restart | Rebuild | Dismiss) = it;
    };
    _ = |it: plan::Cause| {
        use plan::Cause::*;
        let (SecondEnsemble | CrashLoop | Stranded) = it;
    };
    _ = |it: act::Outcome| {
        use act::Outcome::*;
        let (Applied | Stale | Failed(..) | Unknown) = it;
    };
    _ = |it: ledger::Verdict| {
        use ledger::Verdict::*;
        let (Pending | Applied | Stale | Failed | Unknown | Would) = it;
    };
    _ = |it: ledger::Title| {
        use ledger::Title::*;
        let (Held | Vacant | Transferable) = it;
    };
    _ = |it: orders::Mode| {
        use orders::Mode::*;
        let (Observe | OnAlert | Repair) = it;
    };
    _ = |it: orders::Intent| {
        use orders::Intent::*;
        let (Voter | Observer | Retired | Unwanted) = it;
    };
    _ = |it: switch::Guard| {
        use switch::Guard::*;
        let (ObserveMode | Alert | OneLeader | OneConfig | Claim | ClaimMajority | DrainMajority | StrandedVoter
        | InSync | StableFor | DeadAfter | CompleteView | LeaderCount | Gap | Tolerance | Gain | Floor
        | ForeignData | ForeignLeader | Cooldown | Flapping | Owner | List | History | Lock | FreshProbe
        | FreshOrders | WriteAhead | ConfigVersion | ShortSession | LastPermit | LeaseWait | ActingTime
        | RemadeLease) = it;
    };
    _ = |it: cli::Cli| {
        use cli::Cli::*;
        let (Plan(..) | Run(..) | Controller(..) | Adopt(..) | Release(..) | Discover(..) | Status(..) | Pause(..)
        | Resume(..) | Scale(..) | Approve(..) | Crd | Completions(..)) = it;
    };
    _ = |it: assess::FindingKind| {
        use assess::FindingKind::*;
        let (QuorumLost | SplitBrain | QuorumUnknown | DuplicateId | DigestMismatch | DeposedLeader | ConfigDivergent
        | MemberNotVoting | MemberDown | MemberStranded | NoFailureTolerance | ViewIncomplete | DuplicateAddress
        | AmbiguousAddress | SharedFailureDomain | EvenVoters | MixedVersions | CommandRefused
        | MembershipUnknown) = it;
    };
    _ = |it: assess::Standing| {
        use assess::Standing::*;
        let (InQuorum | Deposed | SecondEnsemble | NotServing | Unclear | Down | NotProbed | Alias | Ambiguous) = it;
    };
    _ = |it: probe::Reason| {
        use probe::Reason::*;
        let (Dns | NoAddress | PeerPort | Refused | Unreachable | Timeout | Tls | Empty | NotWhitelisted | NotServing
        | Malformed | TooLarge) = it;
    };
    assert_eq!(
        (plan::WaitReason::NoGain.to_string(), plan::WaitReason::NoGain.kind()),
        ("no_gain".into(), plan::WaitKind::Idle)
    );
}
