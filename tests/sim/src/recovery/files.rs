//! What `local/recovery` reads and does on a member.

use zk_autopilot::layers::model::{History, Lines, Transaction};
use zk_autopilot::layers::recovery::{Change, Changed, Condition, Disk, Preparation, Record};
use zk_exporter::membership::{ConfigVersion, Membership, Seat, Server, ServerId};

use super::server::Config;
use super::world::World;
use crate::Id;

/// Of a name, an address or a host.
pub fn host_of(name: &str) -> Id {
    name[2..3].parse().expect("a name such as zk1")
}

pub fn host_in(line: &Server) -> Id {
    host_of(&line.peers[0].host.to_string())
}

impl World {
    fn lines(&self, config: Config) -> Lines {
        let line = |host| {
            let role = if config.voters.has(host) { "participant" } else { "observer" };
            let line = Server::parse(&format!("server.{}=zk{host}:2888:3888:{role}", self.id(host))).expect("a line");
            (line.id, line)
        };
        let servers = config.hosts().iter().map(line).collect();
        Lines(Membership { version: ConfigVersion(config.version), servers, ..Membership::default() })
    }

    pub fn inspect(&self, host: Id) -> Result<Disk, String> {
        let (server, data) = (&self.servers[host], &self.servers[host].data);
        if server.is_gone {
            return Err("No route to the host.".to_owned());
        }
        if server.is_absent {
            return Ok(Disk { is_absent: true, ..Disk::default() });
        }
        let mut history = History::default();
        // A snapshot shows only the transactions that changed a znode.
        for (_, txn) in data.log.iter().enumerate().filter(|(at, it)| it.write.is_some() || Some(*at) >= data.snapshot)
        {
            history.note(Transaction::new(txn.zxid as i64, txn.millis), txn.write.is_some());
        }
        let epoch = |file: u64| file.max(data.zxid() >> 32);
        Ok(Disk {
            id: (!server.lacks_myid).then(|| ServerId(self.id(host) as i64)),
            is_running: server.is_running,
            is_held: server.is_held,
            form: self.form,
            config: Some(self.lines(server.config)),
            lines_fault: (!server.config.hosts().has(host)).then(|| "It is not in its config.".to_owned()),
            condition: match data.snapshot {
                None => Condition::Empty,
                _ if data.is_damaged => Condition::Damaged("A checksum is wrong.".to_owned()),
                _ if data.has_lost_epochs => Condition::Mendable("An epoch file is empty.".to_owned()),
                _ => Condition::Intact,
            },
            may_have_forgotten: data.has_lost_logs || data.log.is_empty(),
            current_epoch: epoch(data.current_epoch),
            accepted_epoch: epoch(data.accepted_epoch),
            last_zxid: data.zxid(),
            history,
            znodes: 5 + data.writes().count() as u64,
            record: server.record.clone(),
            ..Disk::default()
        })
    }

    pub fn change(&mut self, host: Id, record: &Record, change: &Change) -> Result<Changed, String> {
        let server = &self.servers[host];
        let (is_held, is_repeated) = (server.is_held, server.record.as_ref() == Some(record));
        let is_scaled_away = self.scaled_away.has(host);
        if server.is_gone || (is_scaled_away && (server.is_absent || *change == Change::Start)) {
            return Err("It cannot run.".to_owned());
        }
        if !record.may_follow(server.record.as_ref()) {
            return Err("Another run of recover has got further.".to_owned());
        }
        if !is_held && !is_repeated && matches!(change, Change::Prepare(_)) {
            return Err("The hold is gone.".to_owned());
        }
        self.judge_change(host, record, change);
        let server = &mut self.servers[host];
        server.is_absent = false;
        if !is_repeated {
            server.record = Some(record.clone());
        }
        match change {
            Change::Copy if server.data.zxid() < record.zxid => return Err("The copy does not load.".to_owned()),
            Change::Copy => server.kept.push(server.data.clone()),
            Change::Hold => server.is_held = true,
            Change::Stop if is_held => self.stop(host),
            Change::Prepare(preparation) if is_held => self.prepare(host, preparation),
            Change::Release(preparation) if is_held => {
                self.prepare(host, preparation);
                self.servers[host].is_held = false;
            }
            Change::Start => self.start(host),
            _ => {}
        }
        Ok(Changed { is_held: self.servers[host].is_held, set_aside: Vec::new() })
    }

    fn prepare(&mut self, host: Id, Preparation { sets_data_aside, id, lines, epochs, votes_empty }: &Preparation) {
        let server = &mut self.servers[host];
        if *sets_data_aside {
            server.kept.push(std::mem::take(&mut server.data));
        }
        if let Some(epochs) = *epochs {
            server.data.current_epoch = server.data.current_epoch.max(epochs[0]);
            server.data.accepted_epoch = server.data.accepted_epoch.max(epochs[1]);
            server.data.has_lost_epochs = false;
        }
        if let Some(Lines(config)) = lines {
            let seated = |seat| config.servers.values().filter(|it| it.seat == seat).map(host_in).collect();
            server.config = Config { voters: seated(Seat::Voter), observers: seated(Seat::Observer), version: 0 };
        }
        server.lacks_myid &= id.is_none();
        server.may_vote_empty |= votes_empty;
    }
}
