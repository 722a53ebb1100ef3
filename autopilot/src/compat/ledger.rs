//! What the znode `/zk-autopilot` holds.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zk_exporter::membership::{Membership, ServerId};

use super::convert;
use super::orders::Deployment;
use super::step::{Step, StepKind};
use super::wait::Wait;
use crate::layers::journal::{self, AdoptCommand, Owner, PodRecords, RebuildRecord, UnknownFields};
pub use crate::layers::journal::{Adopt, LOCK_PATH, Ownership as Title, PATH, StepOutcome as Verdict};
use crate::layers::planner;

const TOKEN: &str = "{token}";

/// Who we are to an ensemble.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Charter {
    pub owner: String,
    /// This process, in the record of its steps.
    pub identity: String,
    /// The declared members, where copies with one owner may differ in them.
    pub list: Option<String>,
    /// The history id that the status mirrors.
    pub history: Option<String>,
    pub adopt: Option<Adopt>,
    /// What a person runs to hand the ensemble to us. `{token}` stands for the state that it overrides.
    pub hand_over: String,
}

impl From<Charter> for Owner {
    fn from(Charter { owner, identity, list, history, adopt, hand_over }: Charter) -> Self {
        let adopt_command = match hand_over.split_once(TOKEN) {
            Some((before, after)) => AdoptCommand::AroundToken(before.to_owned(), after.to_owned()),
            None => AdoptCommand::Separate(hand_over),
        };
        Self { name: owner, identity, list, history, adopt, adopt_command }
    }
}

impl From<Owner> for Charter {
    fn from(Owner { name, identity, list, history, adopt, adopt_command }: Owner) -> Self {
        let hand_over = match adopt_command {
            AdoptCommand::AroundToken(before, after) => format!("{before}{TOKEN}{after}"),
            AdoptCommand::Separate(command) => command,
        };
        Self { owner: name, identity, list, history, adopt, hand_over }
    }
}

pub fn judge(
    found: Option<&Ledger>,
    charter: &Charter,
    known: Option<&str>,
    newcomer: bool,
    now: Option<Timestamp>,
) -> Result<Title, Wait> {
    let found = found.cloned().map(journal::Ledger::from);
    Ok(journal::ownership(found.as_ref(), &charter.clone().into(), known, newcomer, now)?)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Care {
    /// The UIDs of the pods that we set out to restart since their member last served. One counts once it has gone.
    pub restarts: BTreeMap<ServerId, BTreeSet<String>>,
    /// Servers that were absent from their own config when they last served, and so would not start again.
    pub unlisted: BTreeSet<ServerId>,
    pub rebuild: Option<Rebuild>,
}

/// A rebuild that has begun. Once one of its claims is deleted, it is finished whatever becomes of the approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rebuild {
    pub proposal: String,
    pub id: ServerId,
    /// The UIDs of the claims that it replaces.
    pub claims: BTreeSet<String>,
}

impl Care {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Counts up within one history.
    pub number: u64,
    /// By ZooKeeper's clock, which is the one that all replicas share.
    pub time: Timestamp,
    pub step: StepKind,
    pub member: String,
    /// The servers that it changes: the member's first.
    pub ids: Vec<ServerId>,
    /// What it does, and why it did not if it did not.
    pub message: String,
    pub by: String,
    pub outcome: Verdict,
    pub from_version: u64,
    /// The config that it should leave.
    pub voters: BTreeSet<ServerId>,
    pub observers: BTreeSet<ServerId>,
    /// The UID of the pod that it evicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
}

impl Entry {
    pub fn pending(number: u64, step: &Step, by: &str, time: Timestamp) -> Self {
        let planner::Step { draft, before } = step.clone().into();
        journal::Entry::pending(number, &draft, &before, by, time).into()
    }

    pub fn conclude(&mut self, outcome: Verdict, remark: Option<&str>) {
        self.change(|entry| entry.conclude(outcome, remark));
    }

    pub fn settle_eviction(&mut self, deployment: Option<&Deployment>) {
        if self.outcome == Verdict::Pending && self.pod.is_some() {
            self.change(|entry| entry.settle_by_pod(deployment.map(Deployment::state).as_ref()));
        }
    }

    pub fn changed(&self) -> impl Iterator<Item = ServerId> {
        Vec::from_iter(journal::Entry::from(self.clone()).changed()).into_iter()
    }

    fn change(&mut self, change: impl FnOnce(&mut journal::Entry)) {
        let mut entry = self.clone().into();
        change(&mut entry);
        *self = entry.into();
    }
}

impl From<journal::Entry> for Entry {
    fn from(entry: journal::Entry) -> Self {
        let journal::Entry {
            number,
            time,
            step,
            member,
            ids,
            message,
            by,
            outcome,
            from_version,
            voters,
            observers,
            pod,
            ..
        } = entry;
        let step = StepKind::named(&step, pod.is_some());
        Self { number, time, step, member, ids, message, by, outcome, from_version, voters, observers, pod }
    }
}

impl From<Entry> for journal::Entry {
    fn from(entry: Entry) -> Self {
        let Entry { number, time, step, member, ids, message, by, outcome, from_version, voters, observers, pod } =
            entry;
        let (step, unknown) = (step.to_string(), UnknownFields::new());
        Self {
            number,
            time,
            step,
            member,
            ids,
            message,
            by,
            outcome,
            from_version,
            voters,
            observers,
            pod,
            removed: None,
            unknown,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "journal::Ledger", into = "journal::Ledger")]
pub struct Ledger {
    /// What the released fields cannot hold, so that it is written back.
    later: journal::Ledger,
    pub owner: String,
    /// Random, and never changed. Data without it, or with another, is not the data that we knew.
    pub history: String,
    /// Raised by each hand-over, so that a permission to take over works once.
    pub term: u64,
    /// The members that the owner's newest copy of `run` declares.
    pub list: Option<String>,
    /// Lists that a newer one has replaced, the latest last.
    pub replaced_lists: Vec<(String, Timestamp)>,
    /// Servers whose vote we took and have not given back.
    pub taken: BTreeSet<ServerId>,
    /// The line of a member that was detached, until it is in the config again.
    pub detached: Option<String>,
    /// Servers that were seen serving another history, and have not been seen with this one's data since.
    pub foreign: BTreeSet<ServerId>,
    pub pods: Care,
    /// Oldest first.
    pub steps: Vec<Entry>,
}

impl From<journal::Ledger> for Ledger {
    fn from(mut later: journal::Ledger) -> Self {
        let (steps, pods) = (convert(later.steps.clone()), &mut later.pods);
        later.steps.retain(|entry| *entry != Entry::from(entry.clone()).into());
        let rebuild = pods.rebuild.clone().map(|it| Rebuild { proposal: it.proposal, id: it.id, claims: it.claims });
        pods.rebuild.take_if(|it| it.unknown.is_empty());
        Self {
            pods: Care { restarts: take(&mut pods.restarts), unlisted: take(&mut pods.unlisted), rebuild },
            owner: take(&mut later.owner),
            history: take(&mut later.history),
            term: take(&mut later.term),
            list: take(&mut later.list),
            replaced_lists: take(&mut later.replaced_lists),
            taken: take(&mut later.taken),
            detached: take(&mut later.detached),
            foreign: take(&mut later.foreign),
            steps,
            later,
        }
    }
}

impl From<Ledger> for journal::Ledger {
    fn from(ledger: Ledger) -> Self {
        let Ledger { later, owner, history, term, list, replaced_lists, taken, detached, foreign, pods, steps } =
            ledger;
        let unknown = later.pods.rebuild.map(|it| it.unknown).unwrap_or_default();
        let rebuild =
            pods.rebuild.map(|Rebuild { proposal, id, claims }| RebuildRecord { proposal, id, claims, unknown });
        let pods = PodRecords { restarts: pods.restarts, unlisted: pods.unlisted, rebuild, ..later.pods };
        let restore = |entry: Entry| match later.steps.iter().find(|later| later.number == entry.number) {
            Some(later) => journal::Entry { outcome: entry.outcome, message: entry.message, ..later.clone() },
            None => entry.into(),
        };
        let steps = steps.into_iter().map(restore).collect();
        Self { owner, history, term, list, replaced_lists, taken, detached, foreign, pods, steps, ..later }
    }
}

impl Ledger {
    pub fn new(charter: &Charter, history: String) -> Self {
        journal::Ledger::new(&charter.clone().into(), history).into()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Wait> {
        Ok(journal::Ledger::decode(bytes)?.into())
    }

    pub fn encode(&self) -> Vec<u8> {
        journal::Ledger::from(self.clone()).encode()
    }

    pub fn hand_to(&mut self, charter: &Charter, now: Timestamp) {
        self.change(|ledger| ledger.transfer_to(&charter.clone().into(), now));
    }

    pub fn begin(&mut self, step: &Step, before: &Membership, by: &str, now: Timestamp) {
        self.change(|ledger| ledger.begin(&planner::Step::from(step.clone()), before, by, now));
    }

    pub fn settle(&mut self, config: &Membership) {
        self.change(|ledger| {
            let pending =
                ledger.steps.iter_mut().filter(|entry| entry.outcome == Verdict::Pending && entry.pod.is_none());
            pending.for_each(|entry| entry.settle_by_config(config));
            ledger.follow_config(config);
        });
    }

    pub(super) fn change(&mut self, change: impl FnOnce(&mut journal::Ledger)) {
        let mut ledger = self.clone().into();
        change(&mut ledger);
        *self = ledger.into();
    }
}
