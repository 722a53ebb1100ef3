//! Starts, elections, syncs and commits.

use std::cmp::Reverse;

use zk_autopilot::layers::recovery::ConfigForm;

use super::server::{Config, Data, Txn};
use super::world::{World, Write};
use crate::{Id, Ids};

impl World {
    pub fn leaders(&self) -> Ids {
        self.hosts.such_that(|host| self.servers[host].leader == Some(host))
    }

    /// With itself.
    pub fn followers(&self, leader: Id) -> Ids {
        self.those(|it| it.leader == Some(leader))
    }

    pub fn start(&mut self, host: Id) {
        let is_wanted = self.wanted().has(host);
        let server = &mut self.servers[host];
        if server.is_running || !is_wanted {
            return;
        }
        server.is_absent = false;
        server.lacks_myid &= self.form != ConfigForm::Generated;
        if server.lacks_myid || !server.config.hosts().has(host) {
            return;
        }
        let is_initialized = std::mem::take(&mut server.may_vote_empty) || self.autocreates;
        if (server.is_held && !self.flaws.ignores_hold) || server.data.is_damaged || server.data.has_lost_epochs {
            return;
        }
        server.data.snapshot = server.data.snapshot.or(is_initialized.then_some(0));
        server.is_running = true;
    }

    pub fn stop(&mut self, host: Id) {
        self.servers[host].is_running = false;
        if let Some(leader) = self.servers[host].leader.take() {
            self.require_quorum(leader);
        }
    }

    fn require_quorum(&mut self, leader: Id) {
        let followers = self.followers(leader);
        if !followers.has(leader) || !self.servers[leader].config.voters.has_majority_in(followers) {
            followers.iter().for_each(|host| self.servers[host].leader = None);
        }
    }

    fn looking(&self) -> Ids {
        self.those(|it| it.is_running && it.leader.is_none())
    }

    fn voters_of(&self, host: Id) -> Ids {
        self.servers[host].config.voters
    }

    /// Only the `quick` take part, so a quorum may form without the member that is furthest.
    pub fn elect(&mut self, quick: Ids) {
        for host in (self.looking() & quick).iter() {
            let is_heard = |other| {
                self.voters_of(host).has(other) || (self.looking().has(other) && self.voters_of(other).has(host))
            };
            let heard = self.those(|it| it.is_running).such_that(is_heard).iter().map(|it| self.servers[it].config);
            if let Some(config) = heard.max_by_key(|it| it.version) {
                self.adopt(host, config);
            }
        }
        for leader in self.leaders().iter() {
            for host in (self.looking() & quick).iter() {
                let voters = self.voters_of(host);
                if voters.has(leader) && voters.has_majority_in(self.followers(leader)) {
                    self.sync(host, leader);
                }
            }
        }
        // Without a snapshot its zxid is -1, and its vote is ignored.
        let mut left = (self.looking() & quick).such_that(|it| self.servers[it].data.snapshot.is_some());
        let mut candidates = Vec::from_iter(left.iter());
        candidates.sort_by_key(|&host| {
            let data = &self.servers[host].data;
            Reverse((data.current_epoch, data.zxid(), self.id(host)))
        });
        for candidate in candidates {
            let is_mutual = |host| self.voters_of(host).has(candidate) && self.voters_of(candidate).has(host);
            let backers = left.such_that(is_mutual);
            let quorum = backers.such_that(|host| self.voters_of(host).has_majority_in(backers));
            if quorum.has(candidate) && self.voters_of(candidate).has_majority_in(quorum) {
                self.lead(candidate, quorum);
                left = left - quorum;
            }
            left = left - Ids::one(candidate);
        }
    }

    fn lead(&mut self, leader: Id, quorum: Ids) {
        let epoch = 1 + quorum.iter().map(|host| self.servers[host].data.accepted_epoch).max().unwrap_or(0);
        self.tell(format_args!("zk{leader} leads {quorum:?} in epoch {epoch}"));
        let server = &mut self.servers[leader];
        (server.data.current_epoch, server.data.accepted_epoch, server.leader) = (epoch, epoch, Some(leader));
        if self.form == ConfigForm::Dynamic && server.config.version == 0 {
            server.config.version = epoch << 32;
        }
        if quorum.len() > 1 || !server.data.log.is_empty() {
            let acknowledged = self.writes.iter_mut().enumerate().filter(|(_, it)| it.is_acknowledged);
            acknowledged.for_each(|(write, it)| it.was_passed_over |= !server.data.has(write));
        }
        (quorum - Ids::one(leader)).iter().for_each(|host| self.sync(host, leader));
    }

    fn sync(&mut self, host: Id, leader: Id) {
        let Data { log, current_epoch: epoch, .. } = &self.servers[leader].data;
        let old = &self.servers[host].data;
        if *epoch < old.accepted_epoch {
            return;
        }
        let is_diff = !old.log.is_empty() && log.starts_with(&old.log);
        let snapshot = if is_diff { old.snapshot } else { Some(log.len()) };
        let new = Data { log: log.clone(), snapshot, current_epoch: *epoch, accepted_epoch: *epoch, ..Data::default() };
        let old = std::mem::replace(&mut self.servers[host].data, new);
        self.servers[host].leader = Some(leader);
        self.tell(format_args!("zk{host} follows zk{leader}"));
        self.judge_sync(host, leader, &old);
        self.adopt(host, self.servers[leader].config);
    }

    fn adopt(&mut self, host: Id, config: Config) {
        if config.version > self.servers[host].config.version {
            self.servers[host].config = config;
            // It cannot bind the address that its id now has.
            if config.hosts().iter().any(|other| other != host && self.id(other) == self.id(host)) {
                self.stop(host);
            }
        }
    }

    /// Only `hosts` log it.
    pub fn propose(&mut self, leader: Id, hosts: Ids, is_write: bool) -> Txn {
        self.now += 1;
        let server = &self.servers[leader];
        let zxid = server.data.zxid().max(server.data.current_epoch << 32) + 1;
        let write = is_write.then_some(self.writes.len());
        let txn = Txn { zxid, millis: self.now as i64 + server.skew, write };
        let (parent, is_acknowledged) = (server.data.writes().last(), server.config.voters.has_majority_in(hosts));
        self.writes.extend(is_write.then_some(Write { parent, is_acknowledged, was_passed_over: false, entry: None }));
        hosts.iter().for_each(|host| self.servers[host].data.log.push(txn));
        txn
    }

    pub fn commit(&mut self, leader: Id, is_write: bool) -> Txn {
        self.propose(leader, self.followers(leader), is_write)
    }

    /// An observer's connection does not count towards the new quorum.
    pub fn reconfigure(&mut self, leader: Id, config: Config) -> Result<(), String> {
        let (old, followers) = (self.servers[leader].config, self.followers(leader));
        if self.form != ConfigForm::Dynamic || !config.voters.has_majority_in(followers - old.observers) {
            return Err("The reconfig is refused.".to_owned());
        }
        let version = self.commit(leader, false).zxid;
        self.tell(format_args!("zk{leader} commits {config:?}"));
        followers.iter().for_each(|host| self.adopt(host, Config { version, ..config }));
        Ok(())
    }
}
