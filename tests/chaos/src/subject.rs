//! One ensemble with its clients and the baseline, and the faults that strike its members.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::time::{sleep, sleep_until};
use zk_lab::{Aftermath, Baseline, Ensemble, LIGHT_PACE, Writer, without_writes};

use crate::host::Host;
use crate::schedule::{Fault, Kind, Schedule};
use crate::timers;

/// A member that has not answered by then is not taken for the leader.
const ANSWER_TIME: Duration = Duration::from_secs(1);
/// For a thread to hang: its member may be starting, or an election under way.
const SEARCHING_TIME: Duration = Duration::from_secs(15);

pub struct Subject {
    baseline: Baseline,
    /// Empty without copies of `run`.
    pub hosts: Vec<Host>,
    /// One for each member, so that a write succeeds whenever any member could take it.
    writers: Vec<Writer>,
    pub ensemble: Arc<Ensemble>,
    members: Vec<u32>,
    /// The members whose hosts are down, each with the writes that had been acknowledged when it stopped.
    down: RefCell<BTreeMap<u32, Vec<usize>>>,
}

impl Subject {
    pub async fn start(schedule: &Schedule, has_copies: bool) -> Self {
        let members = schedule.members.clone();
        let builder = Ensemble::builder().voters(members.len() as u32).on_hosts();
        let builder = match (schedule.kind, schedule.is_static) {
            (Kind::ShortOnPods, _) => builder.pods_of(&schedule.name()),
            (_, true) => builder.debuggable().static_list(),
            (_, false) => builder.debuggable(),
        };
        let ensemble =
            Arc::new(timers::SERVER.iter().fold(builder, |it, (key, value)| it.setting(key, value)).start().await);
        let writers = Vec::from_iter(members.iter().map(|&id| Writer::paced(&ensemble, &[id], LIGHT_PACE)));
        join_all(writers.iter().map(Writer::await_progress)).await;
        let hosts = members.iter().filter(|_| has_copies).map(|&id| Host::new(id)).collect();
        let (baseline, down) = (Baseline::start(&ensemble, &members, timers::RUOK), Default::default());
        Self { baseline, hosts, writers, ensemble, members, down }
    }

    /// Says whether it struck: a member may be down already, or the budget may refuse. `tag` tells partitions apart.
    pub fn begin(&self, fault: &Fault, tag: u16) -> bool {
        let ensemble = &self.ensemble;
        match *fault {
            Fault::Crash(id) => return ensemble.pid(id).map(|pid| ensemble.crash(id, pid)).is_some(),
            Fault::Drain(id) if !self.baseline.admits_stop(id) => return false,
            Fault::Down(id) | Fault::Drain(id) | Fault::Damage(id, _) => self.stop(id),
            Fault::Freeze(id) => return ensemble.try_freeze(id, true),
            Fault::Scale(replicas) => self.members[replicas as usize..].iter().for_each(|&id| self.stop(id)),
            _ => self.part(fault, tag, true),
        }
        true
    }

    /// False if the member came back without its damage.
    pub fn end(&self, fault: &Fault, tag: u16) -> bool {
        match *fault {
            Fault::Damage(id, damage) => {
                let is_dispensable = self.is_dispensable(id);
                if is_dispensable {
                    self.ensemble.damage(id, damage);
                }
                self.resume(id);
                return is_dispensable;
            }
            Fault::Down(id) | Fault::Drain(id) => self.resume(id),
            Fault::Freeze(id) => _ = self.ensemble.try_freeze(id, false),
            Fault::Scale(replicas) => self.members[replicas as usize..].iter().for_each(|&id| self.resume(id)),
            _ => self.part(fault, tag, false),
        }
        true
    }

    /// Hangs the thread of this member or else of the leader, as soon as there is one. Says whether it did.
    pub async fn hang(&self, member: Option<u32>, thread: &str, end: Option<Instant>) -> bool {
        let deadline = end.unwrap_or(Instant::now() + SEARCHING_TIME);
        while Instant::now() < deadline {
            if let Some(id) = if member.is_some() { member } else { self.leader().await }
                && self.ensemble.try_suspend(id, thread).await
            {
                if let Some(end) = end {
                    sleep_until(end.into()).await;
                    self.ensemble.resume(id);
                }
                return true;
            }
            sleep(ANSWER_TIME).await;
        }
        false
    }

    /// Approves what is proposed, and ends the hangs that no repair may end.
    pub fn call_person(&self) {
        self.hosts.iter().for_each(Host::approve);
        self.members.iter().for_each(|&id| self.ensemble.resume(id));
    }

    /// How many have been acknowledged, for each member's client.
    pub fn writes(&self) -> Vec<usize> {
        self.writers.iter().map(Writer::acknowledged).collect()
    }

    /// For each member's client, whether a write that was sent after `writes` were counted has been acknowledged.
    pub fn have_written_since(&self, writes: &[usize]) -> Vec<bool> {
        // The next acknowledgement may be of a write that was already under way.
        self.writes().into_iter().zip(writes).map(|(now, before)| now >= before + 2).collect()
    }

    pub fn without_writes(&self, during: &Range<Instant>) -> Duration {
        without_writes(&self.writers, during)
    }

    /// Ends the copies and the supervision first.
    pub async fn aftermath(self) -> Aftermath {
        drop((self.hosts, self.baseline));
        Aftermath::of(&self.ensemble, &self.members, &Vec::from_iter(&self.writers)).await
    }

    async fn leader(&self) -> Option<u32> {
        let replies = join_all(self.members.iter().map(|&id| self.ensemble.word_within(id, "srvr", ANSWER_TIME))).await;
        let leads = |reply: &Option<String>| reply.as_ref().is_some_and(|reply| reply.contains("Mode: leader"));
        replies.iter().position(leads).map(|index| self.members[index])
    }

    fn stop(&self, id: u32) {
        self.hosts.iter().filter(|host| host.id == id).for_each(|host| host.set_up(false));
        self.ensemble.kill(id);
        self.down.borrow_mut().insert(id, self.writes());
    }

    fn resume(&self, id: u32) {
        if self.down.borrow_mut().remove(&id).is_some() {
            self.ensemble.restart(id);
            self.hosts.iter().filter(|host| host.id == id).for_each(|host| host.set_up(true));
        }
    }

    /// Whether a write that was sent after it stopped has been acknowledged, so that a quorum without it has all that
    /// it had. Otherwise ZooKeeper promises nothing once its disk is gone.
    fn is_dispensable(&self, id: u32) -> bool {
        self.have_written_since(&self.down.borrow()[&id]).contains(&true)
    }

    fn part(&self, fault: &Fault, tag: u16, is_on: bool) {
        let network = self.ensemble.network();
        match fault {
            Fault::Hide(id) => network.hide(*id, is_on),
            Fault::Partition { members, both_ways } => {
                let others: Vec<_> = self.members.iter().copied().filter(|id| !members.contains(id)).collect();
                network.cut(tag, members, &others, is_on);
                if *both_ways {
                    network.cut(tag, &others, members, is_on);
                }
            }
            _ => {}
        }
    }
}
