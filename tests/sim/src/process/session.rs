//! A session with the model. The process can be killed or frozen before and after each request, and any reply lost.

use std::time::Duration;

use jiff::Timestamp;
use zk_autopilot::layers::engine::{Outcome, STEP_FAILED, Stored, ZkSession};
use zk_autopilot::layers::model::{Check, Wait};
use zk_autopilot::layers::planner::Step;
use zk_exporter::membership::Seat;

use super::LEASE;
use crate::check::Sent;
use crate::world::{Shared, World, pass};
use crate::zookeeper::{Change, History, Refusal};
use crate::{Id, Millis};

#[derive(Clone)]
pub struct ModelSession {
    shared: Shared,
    me: usize,
    server: Id,
    history: History,
    session: usize,
    timeout: Millis,
}

fn failure() -> Wait {
    STEP_FAILED.because("Cannot use a session.")
}

impl ModelSession {
    pub async fn open(shared: Shared, me: usize, server: Id, asked: Duration) -> Result<Self, Wait> {
        let (opened, timeout) = {
            let mut world = shared.get();
            world.check_opening(me);
            let timeout = world.min_session_timeout.max(asked.as_millis() as Millis);
            let unreachable = world.processes[me].mute_to | world.processes[me].deaf_to;
            let leader = if unreachable.has(server) { None } else { world.zk.writer_for(server) };
            let history = leader.and_then(|leader| world.zk.servers[leader].history);
            (history.map(|history| (history, world.zk.trees[history].open(me, timeout))), timeout)
        };
        pass(if opened.is_some() { 5 } else { asked.as_millis() as Millis }).await;
        let (history, session) = opened.ok_or_else(failure)?;
        Ok(Self { shared, me, server, history, session, timeout })
    }

    /// The leader that would take a request on this session now.
    fn leader(&self, world: &World) -> Option<Id> {
        let open = world.zk.trees[self.history].is_alive(self.session, world.now)
            && world.zk.servers[self.server].history == Some(self.history)
            && !world.processes[self.me].mute_to.has(self.server);
        if open { world.zk.writer_for(self.server) } else { None }
    }

    async fn request<T>(&self, serve: impl FnOnce(&mut World, Id) -> Option<T>) -> Result<T, Wait> {
        self.shared.get().waylay(self.me);
        pass(2).await;
        let reply = {
            let world = &mut *self.shared.get();
            let lost = world.chance(world.mishaps);
            let arrives = !lost || world.chance(70);
            let reply = if arrives { self.leader(world).and_then(|leader| serve(world, leader)) } else { None };
            let reply = if lost || world.processes[self.me].deaf_to.has(self.server) { None } else { reply };
            if reply.is_none() {
                world.tell(format_args!("autopilot {} gets no reply", self.me));
            }
            world.waylay(self.me);
            reply
        };
        pass(if reply.is_some() { 2 } else { self.timeout / 2 }).await;
        reply.ok_or_else(failure)
    }

    fn apply(&self, world: &mut World, leader: Id, sent: &Sent) -> Option<Outcome> {
        let before = world.zk.servers[leader].config;
        let version = (!Check::ConfigVersion.passes(false)).then_some(sent.from_version);
        let result = world.zk.reconfig(leader, version, sent.change);
        world.tell(format_args!("the step of autopilot {} arrives: {result:?}", self.me));
        match result {
            Ok(()) => {
                world.check_landing(sent, before);
                (world.zk.leaders().has(leader) || world.chance(50)).then_some(Outcome::Applied)
            }
            Err(Refusal::BadVersion) => Some(Outcome::Stale),
            Err(Refusal::NeverCommitted) => None,
            Err(refusal) => Some(Outcome::Failed(STEP_FAILED.because(format!("Refused: {refusal:?}.")))),
        }
    }

    /// The request outlives its sender, and arrives while a successor may already be at work.
    async fn arrive_late(self, sent: Sent, delay: Millis) {
        pass(delay).await;
        let world = &mut *self.shared.get();
        if let Some(leader) = self.leader(world) {
            self.apply(world, leader, &sent);
        }
    }
}

impl ZkSession for ModelSession {
    fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout)
    }

    async fn read(&self) -> Result<Option<Stored>, Wait> {
        self.request(|world, _| Some(world.zk.trees[self.history].znode.clone())).await
    }

    async fn create(&self, ledger: Vec<u8>) -> Result<(), Wait> {
        self.request(|world, leader| {
            if world.zk.trees[self.history].znode.is_none() {
                world.check_write(self.me, self.history, &ledger);
                world.zk.commit(leader).znode = Some((ledger, 0));
            }
            Some(())
        })
        .await
    }

    async fn write(&self, ledger: Vec<u8>, version: i32) -> Result<i32, Wait> {
        self.request(|world, leader| {
            world.zk.trees[self.history].znode.as_ref().filter(|(_, stored)| *stored == version)?;
            world.check_write(self.me, self.history, &ledger);
            world.zk.commit(leader).znode = Some((ledger, version + 1));
            Some(version + 1)
        })
        .await
    }

    async fn lock(&self, _: &str) -> Result<Option<Timestamp>, Wait> {
        self.request(|world, _| {
            let taken = world.zk.trees[self.history].lock(self.session, world.now);
            world.tell(format_args!("autopilot {} gets the lock: {taken}", self.me));
            world.processes[self.me].witness.locked_at = taken.then_some(world.now);
            Some(taken.then(|| world.wall(world.skew)))
        })
        .await
    }

    async fn reconfigure(&self, step: &Step) -> Outcome {
        let (joining, leaving) = step.action.changes();
        let seated = |seat| joining.iter().filter(move |it| it.seat == seat).map(|it| it.id.0 as Id).collect();
        let leaving = leaving.iter().map(|id| id.0 as Id).collect();
        let change = Change { voters: seated(Seat::Voter), observers: seated(Seat::Observer), leaving };
        let sent = {
            let world = &mut *self.shared.get();
            world.tell(format_args!("autopilot {} sends {change:?}: {}", self.me, step.description));
            let sent = world.check_sending(self.me, self.history, step.before.version.0, change);
            if world.chance(world.mishaps) {
                world.crash(self.me);
                tokio::task::spawn_local(self.clone().arrive_late(sent, world.between(0..=self.timeout)));
            } else if self.timeout >= LEASE {
                // Such sessions are rare, and differ from the others only under a freeze at this very point.
                world.freeze(self.me);
            }
            sent
        };
        self.request(|world, leader| self.apply(world, leader, &sent)).await.unwrap_or(Outcome::Unknown)
    }

    async fn close(self) {
        let world = &mut *self.shared.get();
        let ends = if self.leader(world).is_some() { world.now } else { world.now + self.timeout };
        world.zk.trees[self.history].end(self.session, ends);
        world.processes[self.me].witness.locked_at = None;
    }
}
