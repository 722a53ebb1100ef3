//! One run of the command, whose calls take time, and which may be killed at any of them.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::time::Duration;

use tokio::sync::Notify;
use zk_autopilot::layers::recovery::{Change, Changed, Comparison, Conclusion, Declared, Disk, Record, Site, State};
use zk_exporter::membership::{Seat, Server};

use super::files::{host_in, host_of};
use super::world::{Late, World};
use crate::{Id, Ids, Millis};

pub struct Command<'a> {
    pub world: &'a RefCell<World>,
    pub person: &'static str,
    pub members: Vec<Declared>,
    /// It is killed once it has begun and ended so many calls.
    pub life: Cell<u32>,
    pub killed: Notify,
}

pub async fn pass(world: &RefCell<World>, millis: Millis) {
    let until = world.borrow().now + millis;
    tokio::time::sleep(Duration::from_millis(millis)).await;
    let world = &mut *world.borrow_mut();
    world.now = world.now.max(until);
    world.moment();
}

impl Command<'_> {
    async fn age(&self, last_act: impl FnOnce(&mut World)) {
        if self.life.replace(self.life.get().wrapping_sub(1)) == 0 {
            self.life.set(0);
            last_act(&mut self.world.borrow_mut());
            self.killed.notify_one();
            std::future::pending().await
        }
    }

    /// `lose` is what becomes of a request that is on its way at the kill.
    async fn send<T>(&self, lose: impl FnOnce(&mut World), effect: impl FnOnce(&mut World) -> T) -> T {
        let latency = self.world.borrow_mut().rng.u64(1..600);
        pass(self.world, latency).await;
        self.age(lose).await;
        let reply = effect(&mut self.world.borrow_mut());
        self.age(|_| ()).await;
        reply
    }

    async fn call<T>(&self, effect: impl FnOnce(&mut World) -> T) -> T {
        self.send(|_| (), effect).await
    }
}

impl World {
    /// Their leaders, that of the most members first.
    fn ensembles(&self) -> Vec<Id> {
        let mut leaders = Vec::from_iter(self.leaders().iter());
        leaders.sort_by_key(|&leader| Reverse(self.followers(leader).len()));
        leaders
    }

    fn state(&self, host: Id) -> State {
        let server = &self.servers[host];
        match self.ensembles().iter().position(|&leader| server.leader == Some(leader)) {
            Some(ensemble) => {
                let znodes = Some(5 + server.data.writes().count() as u64);
                State::Serving { ensemble, leads: server.leader == Some(host), znodes }
            }
            None if server.is_running => State::NotServing,
            None => State::Silent,
        }
    }

    fn leader_of(&self, members: &[String]) -> Result<Id, String> {
        let leader = members.iter().find_map(|name| self.servers[host_of(name)].leader);
        leader.ok_or_else(|| "No member serves.".to_owned())
    }
}

impl Site for Command<'_> {
    fn members(&self) -> &[Declared] {
        &self.members
    }

    async fn probe(&self) -> Result<Vec<State>, String> {
        let states = |world: &mut World| {
            world.checker.note_probe(self.person, world.is_healthy());
            Ok(self.members.iter().map(|it| world.state(host_of(&it.name))).collect())
        };
        self.call(states).await
    }

    async fn inspect(&self, member: &str) -> Result<Disk, String> {
        let read = |world: &mut World| {
            let host = host_of(member);
            let disk = world.inspect(host)?;
            world.checker.note_disk(self.person, host, &world.servers[host].data);
            Ok(disk)
        };
        self.call(read).await
    }

    async fn change(&self, member: &str, record: &Record, change: Change) -> Result<Changed, String> {
        let host = host_of(member);
        let lose = |world: &mut World| {
            if world.chance(60) {
                let due = world.now + world.rng.u64(0..30_000);
                world.late.push(Late { due, host, record: record.clone(), change: change.clone() });
            }
        };
        self.send(lose, |world| world.change(host, record, &change)).await
    }

    async fn write_through(&self, members: &[String]) -> Result<(), String> {
        self.call(|world| world.leader_of(members).map(|leader| _ = world.commit(leader, false))).await
    }

    async fn add(&self, line: &str) -> Result<(), String> {
        let line = Server::parse(line).ok_or("The server line cannot be read.")?;
        let add = |world: &mut World| {
            let (leader, host) = (*world.ensembles().first().ok_or("No member serves.")?, host_in(&line));
            let old = world.servers[leader].config;
            let mut new = old.without(world.hosts.such_that(|other| world.id(other) == world.id(host)));
            let seats = if line.seat == Seat::Voter { &mut new.voters } else { &mut new.observers };
            *seats = *seats | Ids::one(host);
            if new == old { Ok(()) } else { world.reconfigure(leader, new) }
        };
        self.call(add).await
    }

    async fn conclude(&self, members: &[String], record: &Record) -> Result<Conclusion, String> {
        let conclude = |world: &mut World| {
            let leader = world.leader_of(members)?;
            if world.entries(leader, &record.id) == 0 {
                let write = world.commit(leader, true).write.expect("a write");
                world.writes[write].entry = Some(record.id.clone());
            }
            Ok(Conclusion { comparison: Comparison::Same, unrecorded: None })
        };
        self.call(conclude).await
    }

    async fn scale(&self, up_to: &str) -> Result<(), String> {
        self.call(|world| world.scaled_away = world.scaled_away - Ids::up_to(host_of(up_to))).await;
        Ok(())
    }

    fn say(&self, text: &str) {
        self.world.borrow_mut().tell(format_args!("{}: {text}", self.person));
    }
}
