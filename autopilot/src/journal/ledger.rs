//! The owner, the history id and the latest steps.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zk_exporter::membership::{Membership, Server, ServerId};

use super::entry::Entry;
use super::format::{ADD_STEP, DETACH_STEP, LATEST_FORMAT, UnknownFields, format_for};
use super::owner::Owner;
use super::pods::PodRecords;
use super::stops::{HostStop, RollRecord};
use crate::layers::model::{Draft, Wait, wait_reasons};

pub const PATH: &str = "/zk-autopilot";
/// The ephemeral node of whoever is at work.
pub const LOCK_PATH: &str = "/zk-autopilot/lock";

/// A member that has been changed more often than this within an hour is left alone.
pub const MAX_CHANGES: usize = 4;

const KEPT_STEPS: usize = 20;
const KEPT_LISTS: usize = 8;

wait_reasons! {
    /// `/zk-autopilot` is damaged, or was written by a later release.
    pub LEDGER_UNREADABLE: Blocked = "ledger_unreadable";
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Ledger {
    pub(crate) format: u64,
    /// Empty in a ledger that only a roll has used.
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
    #[serde(default, skip_serializing_if = "PodRecords::is_empty")]
    pub pods: PodRecords,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<HostStop>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rolls: Vec<RollRecord>,
    /// The addresses that a person has called gone in a recovery, until each is seen serving this history.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub gone: BTreeSet<String>,
    /// Oldest first.
    pub steps: Vec<Entry>,
    /// What the copies of `run` have seen. It has a format of its own and no step rests on it, so damage to it does not
    /// make the ledger unreadable. Release 0.1 drops it, at no harm.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub timeline: serde_json::Value,
    #[serde(flatten)]
    pub(crate) unknown: UnknownFields,
}

impl Ledger {
    pub fn new(owner: &Owner, history: String) -> Self {
        Self { owner: owner.name.clone(), list: owner.list.clone(), ..Self::unowned(history) }
    }

    /// The first autopilot that finds it takes it over.
    pub fn unowned(history: String) -> Self {
        Self { format: 1, history, ..Self::default() }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Wait> {
        let unreadable = |why: String| LEDGER_UNREADABLE.because(format!("Cannot use {PATH}: {why}."));
        let damaged = || unreadable("it is not as we write it; restore it, or delete it to start afresh".to_owned());
        let json: serde_json::Value = serde_json::from_slice(bytes).map_err(|_| damaged())?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > LATEST_FORMAT) {
            return Err(unreadable(format!("it has format {format}, and this release reads {LATEST_FORMAT}; upgrade")));
        }
        serde_json::from_value(json).ok().filter(Self::is_sound).ok_or_else(damaged)
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// Without ACLs any client can write the znode, and its text ends up in logs, statuses and commands.
    fn is_sound(&self) -> bool {
        let printable = |text: &String| text.len() <= 16 << 10 && !text.contains(char::is_control);
        let is_name = |name: &String| {
            (1..=32).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_')
        };
        let texts = self.steps.iter().flat_map(|step| [&step.member, &step.message, &step.by]);
        let texts = texts.chain(self.stops.iter().flat_map(|stop| [&stop.record.member, &stop.record.by]));
        let proposal = self.pods.rebuild.as_ref().map(|rebuild| &rebuild.proposal);
        (1..=64).contains(&self.history.len())
            && self.history.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && self.steps.iter().all(|entry| is_name(&entry.step))
            && texts.chain([&self.owner]).chain(&self.list).chain(&self.gone).chain(proposal).all(printable)
    }

    /// Names the state that a hand-over overrides.
    pub fn adopt_token(&self) -> String {
        format!("{}-{}", self.history, self.term)
    }

    /// Makes this owner and list the ones in force.
    pub fn transfer_to(&mut self, owner: &Owner, now: Timestamp) {
        let replaced = std::mem::replace(&mut self.list, owner.list.clone());
        self.replaced_lists.extend(replaced.map(|list| (list, now)));
        self.replaced_lists.retain(|(list, _)| Some(list) != owner.list.as_ref());
        self.replaced_lists.drain(..self.replaced_lists.len().saturating_sub(KEPT_LISTS));
        self.owner.clone_from(&owner.name);
        self.term = self.term.wrapping_add(1);
    }

    /// Notes a step before it is sent, so that whoever comes next knows of it whatever becomes of us.
    pub fn begin(&mut self, step: &Draft, before: &Membership, by: &str, now: Timestamp) {
        self.append(Entry::pending(0, step, before, by, now));
        self.taken.extend(&before.voters() - &step.action.result(before).voters());
        if step.kind.name == DETACH_STEP {
            self.detached = before.servers.get(&step.id).map(ToString::to_string);
        }
        self.pods.begin(step);
    }

    /// Takes in how a step of our own ended, which could not be written then.
    pub fn amend(&mut self, concluded: &Entry) {
        match self.steps.iter_mut().find(|entry| entry.is_same_attempt(concluded)) {
            Some(entry) => (entry.outcome, entry.message) = (concluded.outcome, concluded.message.clone()),
            None => self.append(concluded.clone()),
        }
    }

    /// Does nothing if the ledger has this recovery. `gone` are addresses.
    pub fn record_recovery(&mut self, entry: Entry, gone: &[String]) {
        if !self.steps.iter().any(|earlier| earlier.step == entry.step && earlier.message == entry.message) {
            self.gone.extend(gone.iter().cloned());
            self.append(entry);
        }
    }

    /// Release 0.1 would drop the stops, and act beside them. It leaves a format 2 alone, so that is used while there
    /// are any, and no longer.
    pub fn fit_format_to_stops(&mut self, earlier: &Self) {
        if !self.stops.is_empty() {
            self.format = LATEST_FORMAT;
        } else if !earlier.stops.is_empty() {
            self.format = self.steps.iter().map(|entry| format_for(&entry.step)).max().unwrap_or(1);
        }
    }

    fn append(&mut self, entry: Entry) {
        let number = self.steps.last().map_or(1, |last| last.number.wrapping_add(1));
        self.format = self.format.max(format_for(&entry.step));
        self.steps.push(Entry { number, ..entry });
        self.trim();
    }

    /// Brings the votes that are owed up to `config`. Pending reconfigs must have been settled first.
    pub fn follow_config(&mut self, config: &Membership) {
        // An add that may have landed ends the promotion. If the member is out again, someone else has done that.
        let last_change = |id| self.steps.iter().rfind(|entry| entry.changed().any(|changed| changed == id));
        let is_over = |id| config.seat(id).is_some() || last_change(id).is_some_and(|entry| entry.step == ADD_STEP);
        self.detached.take_if(|line| Server::parse(line).is_none_or(|server| is_over(server.id)));
        self.taken = &self.taken - &config.voters();
    }

    /// Keeps the latest steps, and for each member as many of its changes as it takes to see that it is fought over.
    fn trim(&mut self) {
        let mut changes = BTreeMap::<ServerId, usize>::new();
        let mut keep = |(age, entry): &(usize, Entry)| {
            let needed = entry.changed().filter(|&id| {
                let count = changes.entry(id).or_default();
                *count += 1;
                *count <= MAX_CHANGES + 1
            });
            needed.count() > 0 || *age < KEPT_STEPS
        };
        let newest_first = std::mem::take(&mut self.steps).into_iter().rev().enumerate();
        self.steps = newest_first.filter(|aged| keep(aged)).map(|(_, entry)| entry).take(20 * KEPT_STEPS).collect();
        self.steps.reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::journal::StepOutcome;

    /// Every later release must still read this.
    const FORMAT_1: &str = include_str!("format-1.json");

    #[test]
    fn format_1_reads_whole_and_is_written_back_the_same() {
        let ledger = Ledger::decode(FORMAT_1.as_bytes()).unwrap();
        assert_eq!((ledger.owner.as_str(), ledger.steps[0].outcome), ("prod/orders", StepOutcome::Applied));
        let json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
        assert_eq!(json(&ledger.encode()), json(FORMAT_1.as_bytes()));
    }

    #[test]
    fn a_newer_or_damaged_znode_is_refused_without_being_quoted() {
        for (from, to, cause) in [
            ("\"format\": 1", "\"format\": 3", "upgrade"),
            ("demote", "reboot now", "not as we write it"),
            ("5d41402abc4b2a76", "x; reboot", "not as we write it"),
            ("prod/orders", "a\\u001b[2J", "not as we write it"),
            ("{", "", "not as we write it"),
        ] {
            let message = Ledger::decode(FORMAT_1.replacen(from, to, 1).as_bytes()).unwrap_err().message;
            assert!(message.contains(cause) && !message.contains("reboot"), "{message}");
        }
    }

    #[test]
    fn a_refusal_of_several_lines_leaves_the_ledger_readable() {
        let mut ledger = Ledger::decode(FORMAT_1.as_bytes()).unwrap();
        ledger.steps[0].conclude(StepOutcome::Failed, Some("Not done: denied:\nby one rule\nand another"));
        assert_eq!(Ledger::decode(&ledger.encode()), Ok(ledger));
    }

    #[test]
    fn failures_do_not_crowd_out_the_changes_that_show_a_fight() {
        let mut ledger = Ledger::decode(FORMAT_1.as_bytes()).unwrap();
        let applied = ledger.steps[0].clone();
        ledger.steps = vec![applied.clone(); 9];
        ledger.steps.extend(vec![Entry { outcome: StepOutcome::Failed, ..applied }; 50]);
        ledger.trim();
        assert_eq!(ledger.steps.len(), KEPT_STEPS + MAX_CHANGES + 1);
    }
}
