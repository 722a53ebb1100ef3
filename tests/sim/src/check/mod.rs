//! The checker. It restates docs/safety.md over the model's own terms, and calls nothing of the planner or the
//! assessment. A step is judged by what the model had shown its sender, and its effects by what is true.

mod fence;
mod ledger;
mod rest;
mod step;
mod stop;
mod witness;

use std::fmt;

pub use witness::{Look, Witness};

use crate::world::World;
use crate::zookeeper::{Change, Config, History};
use crate::{Id, Millis};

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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    pub rule: Rule,
    pub detail: String,
}

impl fmt::Display for Breach {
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

/// What has truly been done.
#[derive(Debug, Default)]
pub struct Record {
    /// The autopilots' steps that took effect, each with the config that it changed.
    pub landed: Vec<(Sent, Config)>,
    /// The configs that the deployer made.
    pub deployed: Vec<Config>,
    /// The pods that autopilots have set out to restart: each server, generation and time.
    pub restarted: Vec<(Id, u32, Millis)>,
    /// How many restarts, rebuilds and dismissals they have asked for.
    pub stops: [usize; 3],
    /// The servers, each with its claim, whose rebuild a person has approved.
    pub approved: Vec<(Id, u32)>,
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
