//! A sketch of an ensemble that answers the four-letter words as a real one in that state does.

use std::collections::BTreeMap;
use std::time::Instant;

use zk_exporter::assess::{Assessment, Observations, Recollection, Verdict};
use zk_exporter::discover::{Address, Target};
use zk_exporter::probe::{Probe, ProbeError, Reason, Word};

pub const NOT_SERVING: &str = "This ZooKeeper instance is not currently serving requests\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Serving,
    Down,
    /// It runs and has not joined.
    Stranded,
    /// It serves and the leader counts it, but we cannot reach it.
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Sketch {
    /// Whether each server of the config votes.
    pub config: BTreeMap<i64, bool>,
    pub version: u64,
    /// Further lines of the config.
    pub extra: &'static str,
    /// Lines that only one member holds, until the next reconfig.
    pub edited: BTreeMap<i64, &'static str>,
    pub leader: i64,
    pub epoch: u64,
    /// Members that are not listed here are down.
    pub states: BTreeMap<i64, State>,
    pub lag: BTreeMap<i64, u64>,
    pub whitelist: Vec<Word>,
}

pub fn address(id: i64) -> Address {
    format!("zk{id}").parse().unwrap()
}

impl Sketch {
    /// Every member serves, and the first voter leads.
    pub fn new(voters: &[i64], observers: &[i64]) -> Self {
        Self {
            config: voters.iter().map(|&id| (id, true)).chain(observers.iter().map(|&id| (id, false))).collect(),
            version: 0x1_0000_0000,
            extra: "",
            edited: BTreeMap::new(),
            leader: voters[0],
            epoch: 1,
            states: voters.iter().chain(observers).map(|&id| (id, State::Serving)).collect(),
            lag: BTreeMap::new(),
            whitelist: vec![Word::Ruok, Word::Mntr, Word::Conf, Word::Srvr],
        }
    }

    pub fn with(mut self, state: State, ids: &[i64]) -> Self {
        self.set(state, ids);
        self
    }

    pub fn set(&mut self, state: State, ids: &[i64]) {
        self.states.extend(ids.iter().map(|&id| (id, state)));
    }

    pub fn is_connected(&self, id: i64) -> bool {
        matches!(self.states.get(&id), Some(State::Serving | State::Hidden))
    }

    pub fn voters(&self) -> Vec<i64> {
        self.config.iter().filter(|(_, votes)| **votes).map(|(&id, _)| id).collect()
    }

    /// Connected members whose place in the config is `seat`.
    fn count(&self, seat: Option<bool>) -> usize {
        self.states.keys().filter(|&&id| self.is_connected(id) && self.config.get(&id).copied() == seat).count()
    }

    /// Negative without a quorum.
    pub fn spare_voters(&self) -> i64 {
        self.count(Some(true)) as i64 - (self.voters().len() / 2 + 1) as i64
    }

    pub fn reply(&self, id: i64, word: Word) -> Result<String, ProbeError> {
        match self.states.get(&id).unwrap_or(&State::Down) {
            State::Down => return Err(ProbeError::new(Reason::Refused, "connection refused")),
            State::Hidden => return Err(ProbeError::new(Reason::Timeout, "no connection in time")),
            _ if !self.whitelist.contains(&word) => {
                return Ok(format!("{word} is not executed because it is not in the whitelist.\n"));
            }
            _ if word == Word::Ruok => return Ok("imok".into()),
            state if *state == State::Stranded || self.spare_voters() < 0 => return Ok(NOT_SERVING.into()),
            _ => {}
        }
        let role = match self.config.get(&id) {
            _ if id == self.leader => "leader",
            Some(false) => "observer",
            _ => "follower",
        };
        let zxid = (self.epoch << 32) + 50_000 - self.lag.get(&id).unwrap_or(&0);
        Ok(match word {
            Word::Srvr => format!("Zookeeper version: 3.9.3-c26634f\nZxid: {zxid:#x}\nMode: {role}\nNode count: 5\n"),
            Word::Mntr if id == self.leader => format!(
                "zk_server_state\tleader\nzk_synced_followers\t{}\nzk_synced_non_voting_followers\t{}\nzk_synced_observers\t{}\n",
                self.count(Some(true)) + self.count(None) - 1,
                self.count(None),
                self.count(Some(false)),
            ),
            Word::Mntr => format!("zk_server_state\t{role}\n"),
            _ => {
                let line = |(id, votes): (&i64, &bool)| {
                    format!(
                        "server.{id}=zk{id}:2888:3888:{};0.0.0.0:2181\n",
                        if *votes { "participant" } else { "observer" }
                    )
                };
                let (servers, Self { extra, version, .. }) = (self.config.iter().map(line).collect::<String>(), self);
                let edited = self.edited.get(&id).unwrap_or(&"");
                format!(
                    "clientPort=2181\ndataDir=/data/version-2\nserverId={id}\nelectionPort=3888\nquorumPort=2888\nmembership: \n{servers}{extra}{edited}version={version:x}"
                )
            }
        })
    }

    /// The member with this id, declared as `name`.
    pub fn probe_as(&self, id: i64, name: &str) -> Probe {
        Probe::from_replies(Target::declared(name.parse().unwrap()), |word| self.reply(id, word))
    }

    pub fn probes(&self, ids: &[i64]) -> Vec<Probe> {
        ids.iter().map(|id| self.probe_as(*id, &format!("zk{id}"))).collect()
    }

    /// A first look at all its members.
    pub fn assess(&self) -> Verdict {
        first_look([self.probes(&self.states.keys().copied().collect::<Vec<_>>())])
    }
}

pub fn first_look(probes: impl IntoIterator<Item = Vec<Probe>>) -> Verdict {
    look(probes.into_iter().flatten().collect(), &Recollection::default())
}

pub fn look(probes: Vec<Probe>, recollection: &Recollection) -> Verdict {
    let (members, now) = (probes.into_iter().map(Into::into).collect(), Instant::now());
    Verdict::new(Observations::new(members, now, now), recollection)
}

/// `held 2/3 tolerance 0 [member_down no_failure_tolerance]`, with the released kinds first.
pub fn verdict(verdict: &Verdict) -> String {
    let Assessment { quorum, healthy_voters, voters, failure_tolerance, findings, .. } = &**verdict;
    let mut kinds: Vec<&str> = findings.iter().map(|finding| finding.kind.into()).collect();
    let later: Vec<_> = verdict.all_findings().iter().map(|it| it.kind.name).filter(|it| !kinds.contains(it)).collect();
    kinds.extend(later);
    format!("{quorum} {healthy_voters}/{voters} tolerance {failure_tolerance} [{}]", kinds.join(" "))
}
