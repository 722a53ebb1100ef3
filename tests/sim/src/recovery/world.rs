//! All that is true in a run.

use std::fmt;

use fastrand::Rng;
use zk_autopilot::layers::recovery::{Change, ConfigForm, Record};

use super::check::Checker;
use super::run::Flaws;
use super::server::{NEW_HOST, Server};
use crate::{Id, Ids, Millis};

pub struct Write {
    /// The write before it in its leader's log.
    pub parent: Option<usize>,
    pub is_acknowledged: bool,
    /// Whether ZooKeeper has since elected a leader that lacked it.
    pub was_passed_over: bool,
    /// The recovery, if it is an entry of the ledger.
    pub entry: Option<String>,
}

/// A request whose sender was killed.
pub struct Late {
    pub due: Millis,
    pub host: Id,
    pub record: Record,
    pub change: Change,
}

#[derive(Default)]
pub struct World {
    pub rng: Rng,
    pub now: Millis,
    pub servers: [Server; Ids::LAST + 1],
    pub hosts: Ids,
    pub observers: Ids,
    pub scaled_away: Ids,
    pub id_of_new_host: Id,
    pub form: ConfigForm,
    pub autocreates: bool,
    pub writes: Vec<Write>,
    pub late: Vec<Late>,
    /// The chances, in each moment, that the deployer acts and that a client writes.
    pub meddling: u8,
    pub load: u8,
    pub flaws: Flaws,
    pub checker: Checker,
    pub story: Option<Vec<String>>,
}

impl World {
    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(0..100) < percent
    }

    pub fn any(&mut self, hosts: Ids) -> Option<Id> {
        self.rng.choice(Vec::from_iter(hosts.iter()))
    }

    pub fn some(&mut self, hosts: Ids, percent: u8) -> Ids {
        hosts.such_that(|_| self.chance(percent))
    }

    pub fn those(&self, test: impl Fn(&Server) -> bool) -> Ids {
        self.hosts.such_that(|host| test(&self.servers[host]))
    }

    pub fn id(&self, host: Id) -> Id {
        if host == NEW_HOST { self.id_of_new_host } else { host }
    }

    /// Those that are meant to run.
    pub fn wanted(&self) -> Ids {
        self.those(|it| !it.is_gone) - self.scaled_away
    }

    pub fn tell(&mut self, text: fmt::Arguments<'_>) {
        if let Some(story) = &mut self.story {
            story.push(format!("{:>9.3} {text}", self.now as f64 / 1000.0));
        }
    }

    pub fn describe(&mut self) {
        for host in self.hosts.iter().filter(|_| self.story.is_some()).collect::<Vec<_>>() {
            let Server { data, config, is_held, is_gone, is_running, leader, .. } = self.servers[host].clone();
            let (epochs, zxid, writes) = ([data.current_epoch, data.accepted_epoch], data.zxid(), data.writes());
            let flags = [("gone", is_gone), ("held", is_held), ("runs", is_running), ("damaged", data.is_damaged)];
            let flags = Vec::from_iter(flags.iter().filter(|it| it.1).map(|it| it.0));
            let writes = Vec::from_iter(writes);
            self.tell(format_args!(
                "  zk{host} {flags:?} led by {leader:?}, {epochs:?} {zxid:#x} {writes:?} {config:?}"
            ));
        }
    }

    /// What everyone else does while `recover` is between two calls.
    pub fn moment(&mut self) {
        while let Some(at) = self.late.iter().position(|it| it.due <= self.now) {
            let Late { host, record, change, .. } = self.late.remove(at);
            self.tell(format_args!("a late request lands"));
            _ = self.change(host, &record, &change);
        }
        if let Some(host) = self.chance(self.meddling).then(|| self.any(self.wanted())).flatten() {
            self.tell(format_args!("the deployer restarts zk{host}"));
            self.stop(host);
            self.start(host);
        }
        let quick = self.some(self.hosts, 70);
        self.elect(quick);
        if let Some(leader) = self.chance(self.load).then(|| self.any(self.leaders())).flatten() {
            self.commit(leader, true);
        }
    }
}
