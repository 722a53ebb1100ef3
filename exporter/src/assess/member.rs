//! One member, as its replies describe it.

use std::collections::BTreeMap;

use crate::discover::{Address, Origin, Target};
use crate::membership::{Membership, Seat, ServerId};
use crate::probe::{Conf, Mntr, Probe, ProbeError, Product, Reason, Role, Word, Zxid};

/// Members are probed at different instants, so under load some lag always shows.
pub const TOLERATED_LAG: u64 = 1000;

/// A new tree has five znodes. The ledger and an operator add a few.
const NEARLY_EMPTY: u64 = 10;

/// How a member relates to the ensemble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It serves this ensemble, with or without a vote.
    #[strum(to_string = "serving")]
    InQuorum,
    /// It says `leader`, and has not yet noticed that another was elected.
    #[strum(to_string = "deposed")]
    Deposed,
    #[strum(to_string = "second ensemble")]
    SecondEnsemble,
    /// It runs, and takes no writes.
    #[strum(to_string = "not serving")]
    NotServing,
    /// It answers as ZooKeeper, but not to any word that says whether it serves.
    #[strum(to_string = "unclear")]
    Unclear,
    #[strum(to_string = "down")]
    Down,
    /// It is in the config, at an address that we may not or cannot probe.
    #[strum(to_string = "not probed")]
    NotProbed,
    /// The address reaches the same server as an earlier one, so it is left out of every count.
    #[strum(to_string = "same server")]
    Alias,
    /// The address reaches several servers, so it is left out of every count, and only helps to find them.
    #[strum(to_string = "several servers")]
    Ambiguous,
}

impl Standing {
    /// What one server's replies show by themselves.
    pub(super) fn by_replies(role: Option<Role>, errors: &BTreeMap<Word, ProbeError>) -> Self {
        match role {
            Some(Role::ReadOnly) => Self::NotServing,
            Some(_) => Self::InQuorum,
            None if errors.values().any(|error| error.reason == Reason::NotServing) => Self::NotServing,
            None if errors.len() < 4 || errors.values().any(ProbeError::is_from_zookeeper) => Self::Unclear,
            None => Self::Down,
        }
    }
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Member {
    pub address: Address,
    /// False for a member that is known only from the config.
    pub declared: bool,
    pub id: Option<ServerId>,
    pub standing: Standing,
    pub role: Option<Role>,
    /// Its place in the committed config.
    pub seat: Option<Seat>,
    pub ruok: bool,
    pub version: Option<String>,
    pub zxid: Option<Zxid>,
    /// Transactions behind the leader.
    pub lag: Option<u64>,
    pub znodes: Option<u64>,
    /// The config that this member holds.
    pub config: Option<Membership>,
    pub errors: BTreeMap<Word, ProbeError>,
    #[serde(skip)]
    pub probe: Option<Probe>,
}

impl Member {
    /// Every member that serves starts as [`Standing::InQuorum`], until it is compared with the others.
    pub(super) fn from_probe(probe: Probe) -> Self {
        let (srvr, mntr, conf) = (probe.srvr.as_ref().ok(), probe.mntr.as_ref().ok(), probe.conf.as_ref().ok());
        let errors: BTreeMap<_, _> = probe.errors().map(|(word, error)| (word, error.clone())).collect();
        let role = srvr.map(|srvr| srvr.role).or(mntr.map(|mntr| mntr.role));
        let standing = match Standing::by_replies(role, &errors) {
            standing if probe.reaches_several && standing != Standing::Down => Standing::Ambiguous,
            standing => standing,
        };
        let Target { address, origin, .. } = &probe.target;
        let member = Self {
            declared: *origin == Origin::Declared,
            standing,
            role,
            ruok: probe.ruok.is_ok(),
            version: srvr.and_then(|srvr| srvr.version.clone()).or_else(|| mntr?.version.clone()),
            zxid: srvr.and_then(|srvr| srvr.zxid),
            znodes: srvr.and_then(|srvr| srvr.znodes),
            config: conf.and_then(|conf| conf.membership.clone()),
            errors,
            ..Self::not_probed(address.clone(), None)
        };
        let member = Self { probe: Some(probe), ..member };
        Self { id: if member.is_counted() { member.reported_id() } else { None }, ..member }
    }

    pub(super) fn not_probed(address: Address, id: Option<ServerId>) -> Self {
        Self {
            address,
            declared: false,
            id,
            standing: Standing::NotProbed,
            role: None,
            seat: None,
            ruok: false,
            version: None,
            zxid: None,
            lag: None,
            znodes: None,
            config: None,
            errors: BTreeMap::new(),
            probe: None,
        }
    }

    /// The id that it gave in this probe. A standalone server has none, and reports 0.
    pub(super) fn reported_id(&self) -> Option<ServerId> {
        (self.role != Some(Role::Standalone)).then_some(self.conf()?.id)
    }

    /// Whether it stands for one server of its own.
    pub fn is_counted(&self) -> bool {
        !matches!(self.standing, Standing::Alias | Standing::Ambiguous)
    }

    pub fn is_keeper(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.srvr.as_ref().is_ok_and(|srvr| srvr.product == Product::Keeper))
    }

    /// Whether it answers as ZooKeeper at all.
    pub fn is_up(&self) -> bool {
        !matches!(self.standing, Standing::Down | Standing::NotProbed)
    }

    /// Whether it accepts clients, for whichever ensemble, and if only to read.
    pub fn serves_clients(&self) -> bool {
        // `mntr` may have come from the AdminServer, which also answers on a leader with `leaderServes=no`.
        let declines = self.errors.get(&Word::Srvr).is_some_and(|error| error.reason == Reason::NotServing);
        !declines && self.probe.as_ref().is_some_and(|probe| probe.srvr.is_ok() || probe.mntr.is_ok())
    }

    /// Whether we cannot tell if it serves.
    pub fn is_unseen(&self) -> bool {
        matches!(self.standing, Standing::Down | Standing::Unclear | Standing::NotProbed)
    }

    /// Whether it serves this ensemble in a role that acknowledges proposals.
    pub fn is_following(&self) -> bool {
        self.standing == Standing::InQuorum && self.role != Some(Role::Observer)
    }

    /// As far as one probe tells: see [`super::Verdict::trusts`]. One whose data differs still acknowledges, but it
    /// could win an election and pass that data on.
    pub(super) fn is_trusted(&self) -> bool {
        self.is_following() && self.lag.is_none_or(|lag| lag <= TOLERATED_LAG) && !self.has_digest_mismatch()
    }

    pub fn is_healthy_voter(&self) -> bool {
        self.is_following() && self.seat == Some(Seat::Voter)
    }

    pub fn claims_to_lead(&self) -> bool {
        self.is_counted() && self.role.is_some_and(Role::leads)
    }

    /// Whether it takes connections and answers none, as a JVM does that is paused or is loading a large tree.
    pub fn is_frozen(&self) -> bool {
        let has_accepted = self.probe.as_ref().is_some_and(|probe| probe.reached.is_some());
        self.standing == Standing::Down && has_accepted && self.errors.values().all(|it| it.reason == Reason::Timeout)
    }

    /// Whether it serves a tree with next to no znodes.
    pub fn is_nearly_empty(&self) -> bool {
        self.znodes.is_some_and(|znodes| znodes <= NEARLY_EMPTY)
    }

    /// 9 for ZooKeeper 3.9.3.
    pub(super) fn minor_version(&self) -> Option<u32> {
        self.version.as_ref()?.strip_prefix("3.")?.split('.').next()?.parse().ok()
    }

    pub fn conf(&self) -> Option<&Conf> {
        self.probe.as_ref()?.conf.as_ref().ok()
    }

    pub fn mntr(&self) -> Option<&Mntr> {
        self.probe.as_ref()?.mntr.as_ref().ok()
    }

    /// Whether it has found, since it started, that its data differs from the leader's.
    pub fn has_digest_mismatch(&self) -> bool {
        self.mntr().is_some_and(|mntr| mntr.digest_mismatch)
    }

    /// `server 2 (zk-1:2181)`, or the address alone where the id is unknown.
    pub fn label(&self) -> String {
        match self.id {
            Some(id) => format!("server {id} ({})", self.address),
            None => self.address.to_string(),
        }
    }
}
