//! Judges a recovery by what is true in the model. Of a proposal it reads only what a person would.
//!
//! - Nothing changes before the approval or before the survivor's copy, and no files change under a running server.
//! - Nothing is proposed for a healthy ensemble.
//! - No sync with a member that a recovery has started drops the last copy of an acknowledged write.
//! - Every member ends with each acknowledged write of each intact disk that was inspected, unless the proposal gave
//!   that disk up. Where it promised no loss, none is lost, except writes that no inspected disk had and that went to
//!   another ensemble or were already dropped by an election.
//! - In the end one ensemble serves, no member is held, and the ledger has the recovery once.
//! - Within 40 runs the command succeeds, or refuses for a true reason.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use zk_autopilot::layers::recovery::{Change, Preparation, Proposal, Record};

use super::files::host_of;
use super::server::{Data, Server};
use super::world::World;
use crate::{Id, Ids};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Approval,
    HealthyIsRefused,
    CopyFirst,
    StoppedFirst,
    NothingVanishes,
    WritesSurvive,
    CertainlyNothing,
    OneEnsemble,
    NoHoldLeft,
    OneEntry,
    Ends,
}

pub type Breach = crate::Breach<Rule>;

/// What a person's latest inspection came upon.
#[derive(Default)]
struct Sight {
    disks: BTreeMap<Id, Data>,
    was_healthy: bool,
}

/// The writes that an approved proposal must keep.
struct Promise {
    held: BTreeSet<usize>,
    /// Empty unless it said that certainly nothing is lost.
    certain: BTreeSet<usize>,
    /// Where it said so, the survivor's last write. Those that follow count until the survivor is prepared.
    open_after: Option<usize>,
}

#[derive(Default)]
pub struct Checker {
    pub breach: Option<Breach>,
    /// Of the recoveries that have ended.
    pub ways: Vec<String>,
    sights: BTreeMap<&'static str, Sight>,
    approved: BTreeMap<String, (String, Promise)>,
    copied: BTreeSet<String>,
    released: Ids,
    last: Option<Record>,
}

impl Checker {
    pub fn forget(&mut self, person: &'static str) {
        self.sights.remove(person);
    }

    pub fn note_disk(&mut self, person: &'static str, host: Id, data: &Data) {
        self.sights.entry(person).or_default().disks.insert(host, data.clone());
    }

    pub fn note_probe(&mut self, person: &'static str, is_healthy: bool) {
        self.sights.entry(person).or_default().was_healthy = is_healthy;
    }
}

impl World {
    pub fn breach(&mut self, rule: Rule, detail: String) {
        if self.checker.breach.is_none() {
            self.describe();
            self.tell(format_args!("BREACH {rule:?}: {detail}"));
            self.checker.breach = Some(Breach { rule, detail });
        }
    }

    fn require(&mut self, rule: Rule, holds: bool, detail: fmt::Arguments<'_>) {
        if !holds {
            self.breach(rule, detail.to_string());
        }
    }

    fn acknowledged(&self, data: &Data) -> Vec<usize> {
        data.writes().filter(|&write| self.writes[write].is_acknowledged).collect()
    }

    /// Whether it comes after `last` in one history, and no election has dropped it.
    fn carries_on(&self, write: usize, last: Option<usize>) -> bool {
        let mut ancestry = std::iter::successors(Some(write), |&it| self.writes[it].parent);
        !self.writes[write].was_passed_over && ancestry.any(|it| Some(it) == last)
    }

    pub fn entries(&self, host: Id, id: &str) -> usize {
        self.servers[host].data.writes().filter(|&write| self.writes[write].entry.as_deref() == Some(id)).count()
    }

    /// Most members serve one ensemble, which has each disk's first write and all of its acknowledged ones.
    pub fn is_healthy(&self) -> bool {
        let [leader] = Vec::from_iter(self.leaders().iter())[..] else { return false };
        let is_in_order = |host: Id| {
            let Server { data, is_held, .. } = &self.servers[host];
            !is_held && data.writes().take(1).chain(self.acknowledged(data)).all(|it| self.servers[leader].data.has(it))
        };
        (self.hosts - self.scaled_away).has_majority_in(self.followers(leader)) && self.hosts.iter().all(is_in_order)
    }

    pub fn judge_proposal(&mut self, person: &'static str, has_chosen: bool) {
        let is_needless = self.checker.sights[person].was_healthy && !has_chosen && self.checker.released.is_empty();
        self.require(Rule::HealthyIsRefused, !is_needless, format_args!("{person} is offered a recovery"));
    }

    pub fn approve(&mut self, person: &'static str, Proposal { way, loss, record, .. }: &Proposal, has_chosen: bool) {
        let disks = &self.checker.sights[person].disks;
        let last = self.acknowledged(&disks[&host_of(&record.survivor)]).pop();
        let is_due = |write| self.carries_on(write, last);
        let is_given_up = |host: Id| {
            let mut sentences = loss.message.split(". ").filter(|it| it.starts_with("Every write to"));
            sentences.any(|it| it.contains(&format!("zk{host}")))
        };
        let mut held = BTreeSet::new();
        for (&host, data) in disks.iter().filter(|(_, data)| !data.is_damaged) {
            held.extend(
                self.acknowledged(data).into_iter().filter(|&it| !is_given_up(host) || (!has_chosen && is_due(it))),
            );
        }
        // No disk can show a write that ZooKeeper had dropped, or one to another ensemble that has left no trace.
        let is_traceable = |&write: &usize| disks.values().any(|data| data.has(write)) || is_due(write);
        let all = (0..self.writes.len()).filter(|&it| loss.is_certainly_nothing && self.writes[it].is_acknowledged);
        let promise = Promise {
            held,
            certain: all.filter(is_traceable).collect(),
            open_after: last.filter(|_| loss.is_certainly_nothing),
        };
        self.checker.approved.entry(record.id.clone()).or_insert((format!("{way:?}"), promise));
    }

    pub fn judge_change(&mut self, host: Id, record: &Record, change: &Change) {
        let Record { id, survivor, .. } = record;
        self.require(Rule::Approval, self.checker.approved.contains_key(id), format_args!("{change:?} on zk{host}"));
        if *change == Change::Copy && host == host_of(survivor) && self.servers[host].data.zxid() >= record.zxid {
            self.checker.copied.insert(id.clone());
        }
        let is_in_turn = *change == Change::Copy || self.checker.copied.contains(id);
        self.require(Rule::CopyFirst, is_in_turn, format_args!("{change:?} on zk{host}"));
        if let (true, Change::Prepare(preparation) | Change::Release(preparation)) =
            (self.servers[host].is_held, change)
        {
            let is_stopped = !self.servers[host].is_running || *preparation == Preparation::default();
            self.require(Rule::StoppedFirst, is_stopped, format_args!("the files of zk{host} change while it runs"));
            self.checker.released = self.checker.released | Ids::one(host);
            let last = self.checker.approved.get_mut(id).and_then(|it| it.1.open_after.take());
            let is_due = |&write: &usize| self.writes[write].is_acknowledged && self.carries_on(write, last);
            let due = Vec::from_iter((0..self.writes.len()).filter(is_due));
            self.checker.approved.entry(id.clone()).and_modify(|it| it.1.certain.extend(due));
        }
    }

    /// What members that no recovery has started do to each other is not its doing.
    pub fn judge_sync(&mut self, host: Id, leader: Id, old: &Data) {
        if self.checker.released.has(host) || self.checker.released.has(leader) {
            let all = || self.servers.iter().filter(|it| !it.is_gone).flat_map(|it| it.kept.iter().chain([&it.data]));
            let lost = self.acknowledged(old).into_iter().find(|&write| !all().any(|data| data.has(write)));
            self.require(Rule::NothingVanishes, lost.is_none(), format_args!("zk{host} drops write {lost:?}"));
        }
    }

    pub fn judge_success(&mut self, record: &Record) {
        if self.checker.last.as_ref().is_none_or(|last| last.number < record.number) {
            self.checker.ways.extend(self.checker.approved.get(&record.id).map(|it| it.0.clone()));
            self.checker.last = Some(record.clone());
            self.judge_writes(record, Ids::one(host_of(&record.survivor)));
        }
    }

    fn judge_writes(&mut self, record: &Record, hosts: Ids) {
        for host in hosts.iter() {
            let Some((_, Promise { held, certain, .. })) = self.checker.approved.get(&record.id) else { return };
            let lacked = |writes: &BTreeSet<usize>| writes.iter().copied().find(|&it| !self.servers[host].data.has(it));
            for (rule, write) in [(Rule::WritesSurvive, lacked(held)), (Rule::CertainlyNothing, lacked(certain))] {
                self.require(rule, write.is_none(), format_args!("zk{host} lacks write {write:?}"));
            }
        }
    }

    /// Once nobody runs the command any more.
    pub fn judge_end(&mut self) {
        let (held, leaders) = (self.those(|it| it.is_held && !it.is_gone), self.leaders());
        self.require(Rule::NoHoldLeft, held.is_empty(), format_args!("{held:?} are held"));
        let Some(record) = self.checker.last.clone() else { return };
        let (Some(leader), 1) = (leaders.iter().next(), leaders.len()) else {
            return self.breach(Rule::OneEnsemble, format!("the leaders are {leaders:?}"));
        };
        let absent = (self.servers[leader].config.hosts() & self.wanted()) - self.followers(leader);
        self.require(Rule::OneEnsemble, absent.is_empty(), format_args!("{absent:?} do not serve"));
        self.judge_writes(&record, self.followers(leader));
        let entries = self.entries(leader, &record.id);
        self.require(Rule::OneEntry, entries == 1, format_args!("the ledger has {entries} entries"));
    }

    /// Returns a word for its kind.
    pub fn judge_refusal(&mut self, refusal: &str) -> &'static str {
        let has_data = self.those(|it| !it.is_gone && !it.data.is_damaged && it.data.writes().next().is_some());
        let has_voters = (self.hosts - self.observers).has_majority_in(self.wanted());
        let (kind, is_true) = match refusal {
            _ if refusal.contains("nothing to recover") => ("serves", !self.leaders().is_empty()),
            _ if refusal.contains("has data that a server can start on") => ("no data", has_data.is_empty()),
            _ if refusal.contains("the deployer writes their config") => ("generated", !has_voters),
            _ if refusal.contains("the latest data and no vote") => ("generated", self.observers.has(host_of(refusal))),
            _ if refusal.contains("it takes no reconfig") => ("unjoinable", !self.leaders().is_empty()),
            _ => ("other", false),
        };
        self.require(Rule::Ends, is_true, format_args!("{refusal}"));
        kind
    }
}
