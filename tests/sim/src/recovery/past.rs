//! How the ensemble came to need a recovery.

use zk_autopilot::layers::recovery::ConfigForm;

use super::server::{Config, Data, NEW_HOST};
use super::world::World;
use crate::{Id, Ids};

impl World {
    pub fn live_through_past(&mut self) {
        let founded = self.found();
        for _ in 0..self.rng.u8(0..5) {
            self.live();
        }
        if self.chance(7) {
            return self.run(self.hosts, 3);
        }
        let is_scaled = self.form == ConfigForm::Dynamic && self.chance(20);
        if is_scaled {
            self.scale_down(founded);
        }
        let (left, harm) = (self.some(self.hosts, 15), self.rng.u8(10..90));
        (self.hosts - left).iter().for_each(|host| self.stop(host));
        let hurt = self.some(self.hosts, harm);
        self.tell(format_args!("the outage begins, and {hurt:?} are hurt"));
        hurt.iter().for_each(|host| self.hurt(host, founded, is_scaled));
        if self.chance(45) {
            let lucky = self.some(self.hosts, 25);
            self.run(hurt | lucky, 6);
        }
        if !is_scaled && self.form != ConfigForm::Generated && self.chance(35) {
            self.add_new_host(founded);
        }
    }

    fn found(&mut self) -> Config {
        let forms = [ConfigForm::Static, ConfigForm::Static, ConfigForm::Dynamic, ConfigForm::Dynamic];
        self.form = forms.get(self.rng.usize(0..5)).copied().unwrap_or(ConfigForm::Generated);
        let voters = Ids::up_to(if self.chance(55) { 3 } else { 5 });
        self.observers = self.some(Ids::one(voters.len() + 1), 25);
        (self.hosts, self.autocreates) = (voters | self.observers, self.chance(70));
        let (config, form, autocreates) =
            (Config { voters, observers: self.observers, version: 0 }, self.form, self.autocreates);
        self.tell(format_args!("{form:?} {config:?}, with db.autocreate={autocreates}"));
        for host in self.hosts.iter() {
            let server = &mut self.servers[host];
            (server.config, server.may_vote_empty, server.skew) = (config, true, self.rng.i64(0..200));
        }
        self.run(self.hosts, 6);
        config
    }

    /// Starts `hosts` after a pause, and lets clients write wherever they can.
    fn run(&mut self, hosts: Ids, writes: u8) {
        self.now += [500, 5000, 100_000][self.rng.usize(0..3)];
        hosts.iter().for_each(|host| self.start(host));
        (0..3).for_each(|_| self.elect(Ids::ALL));
        for leader in self.leaders().iter() {
            for _ in 0..self.rng.u8(0..=writes) {
                self.now += self.rng.u64(0..3000);
                let is_write = self.chance(80);
                self.commit(leader, is_write);
            }
        }
    }

    /// Something that an ensemble survives.
    fn live(&mut self) {
        let (Some(leader), Some(host)) = (self.any(self.leaders()), self.any(self.hosts)) else {
            return self.run(self.hosts, 3);
        };
        let config = self.servers[leader].config;
        match self.rng.u8(0..7) {
            0 | 1 => self.stop(host),
            2 => self.depose(leader),
            3 => self.servers[host].data.snapshot = Some(self.servers[host].data.log.len()),
            4 if host != leader && config.voters.len() > 2 => self.remove(leader, Ids::one(host)),
            _ => self.stop(leader),
        }
        let returning = self.some(self.hosts, 30);
        self.run(returning, 4);
    }

    /// It logs on for a while, although the others may have elected another.
    fn depose(&mut self, leader: Id) {
        self.tell(format_args!("zk{leader} is cut off"));
        self.stop(leader);
        if self.chance(50) {
            self.now += 1000;
            self.elect(Ids::ALL);
            self.leaders().iter().for_each(|next| _ = self.commit(next, true));
        }
        for _ in 0..self.rng.u8(1..4) {
            self.now += self.rng.u64(0..3000);
            self.propose(leader, Ids::one(leader), true);
        }
    }

    fn remove(&mut self, leader: Id, hosts: Ids) {
        let (config, followers) = (self.servers[leader].config.without(hosts), self.followers(leader));
        match self.form {
            ConfigForm::Dynamic => _ = self.reconfigure(leader, config),
            ConfigForm::Static if config.voters.has_majority_in(followers) => {
                self.tell(format_args!("{hosts:?} are struck from the others' lists"));
                (self.hosts - hosts).iter().for_each(|host| self.servers[host].config = config);
            }
            _ => {}
        }
        hosts.iter().for_each(|host| self.stop(host));
    }

    /// The pods may leave the config first. Their volumes may go, and the replicas may then rise again.
    fn scale_down(&mut self, founded: Config) {
        let away = self.hosts - Ids::up_to(self.rng.usize(1..=2));
        for host in away.iter() {
            if let Some(leader) = self.any(self.leaders() - away).filter(|_| self.chance(50)) {
                self.remove(leader, Ids::one(host));
                self.run(Ids::NONE, 2);
            }
        }
        away.iter().for_each(|host| self.stop(host));
        let (deletes, returns) = (self.chance(30), self.chance(35));
        self.scaled_away = if returns { Ids::NONE } else { away };
        for host in away.iter().filter(|_| deletes) {
            self.wipe(host, founded);
            (self.servers[host].is_absent, self.servers[host].is_gone) = (returns, !returns);
        }
        self.tell(format_args!("{away:?} are scaled away; their volumes go: {deletes}; they return: {returns}"));
    }

    fn wipe(&mut self, host: Id, config: Config) {
        let server = &mut self.servers[host];
        (server.data, server.config) = (Data::default(), config);
    }

    fn hurt(&mut self, host: Id, founded: Config, is_pod: bool) {
        self.stop(host);
        let (is_editable, server) = (self.form != ConfigForm::Generated, &mut self.servers[host]);
        let (own, data) = (server.config, &mut server.data);
        match self.rng.u8(0..20) {
            _ if data.snapshot.is_none() => {}
            0..5 if !is_pod => server.is_gone = true,
            5 | 6 => data.is_damaged = true,
            7 => (data.has_lost_epochs, data.current_epoch, data.accepted_epoch) = (true, 0, 0),
            8 => {
                data.log.truncate(data.snapshot.unwrap_or(0));
                data.has_lost_logs = true;
            }
            // Someone has forced a quorum of one.
            9 if is_editable => server.config = Config::of(Ids::one(host)),
            10 if is_editable => self.wipe(host, Config::of(Ids::one(host))),
            11 | 12 => {
                server.lacks_myid = true;
                self.wipe(host, founded);
            }
            13..16 => self.wipe(host, founded),
            _ => self.wipe(host, own),
        }
    }

    /// It takes the place of one that is gone, under that one's id or a new one.
    fn add_new_host(&mut self, founded: Config) {
        let Some(old) = self.any(self.those(|it| it.is_gone) & founded.voters) else { return };
        self.id_of_new_host = if self.chance(50) { old } else { NEW_HOST };
        self.hosts = self.hosts | Ids::one(NEW_HOST);
        let config = founded.without(Ids::one(old));
        self.wipe(NEW_HOST, Config { voters: config.voters | Ids::one(NEW_HOST), ..config });
        let id = self.id_of_new_host;
        self.tell(format_args!("zk{NEW_HOST} replaces zk{old}, as server {id}"));
    }
}
