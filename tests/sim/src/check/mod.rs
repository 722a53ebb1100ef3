//! The checker. It restates docs/safety.md over the model's own terms, and calls nothing of the planner or the
//! assessment. A step is judged by what the model had shown its sender, and its effects by what is true.
//!
//! It reads the znode with the product's decoder, and allows for what no autopilot can know:
//!
//! - A step whose reply was lost counts as applied if a deployer made the very same config.
//! - A step may land on a config that a person edited under the same version, if that member has become the leader.
//! - A member that was seen serving a small config without a majority stays suspect for as long as it is down.
//! - After a jump of ZooKeeper's clock, earlier steps are left out of the cooldown and of the count of changes.
//! - Data is foreign only if it differs from the leader's in the same epoch, if the znode says so, or if this autopilot
//!   saw it served twice beside the real majority.
//! - A member counts as following the one leader that is seen, if that leader counts as many members as serve.
//! - A member that restarts during a copy's very first probe counts as seen serving.
//! - Data that is replaced between two probes, with the same config and epoch, goes unnoticed until a step is due.

mod fence;
mod files;
mod ledger;
mod outage;
mod rest;
mod step;
mod stop;
mod witness;

use std::collections::BTreeMap;
use std::fmt;

pub use witness::{Look, Witness};

use crate::world::World;
use crate::zookeeper::{Change, Config, History};
use crate::{Id, Ids, Millis};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    ObserveWritesNothing,
    NeedsAlert,
    OneLeader,
    OneConfig,
    Majority,
    NoDrainBesideStranded,
    OnlyWhatIsWanted,
    InSyncForLongEnough,
    DeadForLongEnough,
    UnknownIsNotDead,
    KeepsTolerance,
    DemotionGains,
    Floor,
    NoForeignData,
    NoForeignLeader,
    Cooldown,
    NoFight,
    OneOwner,
    OneHistory,
    UnderLock,
    FreshProbe,
    AssessedConfig,
    OneHolder,
    HoldsLease,
    LandsInTime,
    LedgerIsTrue,
    ComesToRest,
    KeepsTrustedQuorum,
    NeedsSetting,
    NeedsApproval,
    StrandedForLongEnough,
    CanStartAgain,
    OneStop,
    NoRestartInRollout,
    TwoRestarts,
    HungForLongEnough,
    TwoWitnesses,
    TwoRestartsInOutage,
    LossyNeedsApproval,
    KeepsDisputedData,
    CauseIsInMember,
    FilesStandStill,
    StaysStopped,
    StartsEmptyBesideQuorum,
    OneRebuild,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach<R = Rule> {
    pub rule: R,
    pub detail: String,
}

impl<R: fmt::Debug> fmt::Display for Breach<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "breach of {:?}: {}", self.rule, self.detail)
    }
}

type Judgement = Result<(), Breach>;

fn require(holds: bool, rule: Rule, detail: fmt::Arguments<'_>) -> Judgement {
    if holds { Ok(()) } else { Err(Breach { rule, detail: detail.to_string() }) }
}

/// A step on its way.
#[derive(Clone, Copy, Debug)]
pub struct Sent {
    pub by: usize,
    pub history: History,
    pub from_version: u64,
    pub change: Change,
    /// The config that its sender last saw.
    assessed: Option<Config>,
    /// When its sender's last look ended.
    decided: Millis,
    at: Millis,
    /// Of the ledger's pending entry for it.
    number: Option<u64>,
}

/// Which claim a server has, or on a host which of its disk's generations.
pub type Data = u32;

#[derive(Debug)]
pub struct Restart {
    id: Id,
    by: usize,
    /// Of the pod or the process.
    uid: String,
    at: Millis,
    /// Until a write has been seen to commit, for one that was made without a quorum.
    is_of_outage: bool,
}

/// What has truly been done.
#[derive(Debug, Default)]
pub struct Record {
    /// The autopilots' steps that took effect, each with the config that it changed.
    pub landed: Vec<(Sent, Config)>,
    /// The configs that the deployer made.
    pub deployed: Vec<Config>,
    /// The restarts that autopilots have set out on.
    pub restarted: Vec<Restart>,
    /// The rebuilds that they have set out on: each server, its data, and the time.
    pub rebuilt: Vec<(Id, Data, Millis)>,
    /// The servers that they have set out to stop on a host, and not started since.
    pub stopped: Ids,
    /// How many actions of each kind they have taken on members.
    pub actions: BTreeMap<&'static str, usize>,
    /// The servers, each with its data, whose rebuild a person has approved.
    pub approved: Vec<(Id, Data)>,
    pub approved_restarts: Vec<Id>,
    /// When ZooKeeper's clock last jumped.
    pub clock_jumped: Option<Millis>,
}

impl World {
    /// Keeps the first breach, since whatever follows may be only its consequence.
    fn note(&mut self, judgement: Judgement) {
        if let Err(breach) = judgement {
            self.tell(format_args!("{breach}"));
            self.breach.get_or_insert(breach);
        }
    }

    fn landed_on(&self, history: History) -> impl DoubleEndedIterator<Item = &(Sent, Config)> {
        self.record.landed.iter().filter(move |(sent, _)| sent.history == history)
    }
}
