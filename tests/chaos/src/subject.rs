//! One ensemble with its clients, and the faults that strike its members.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use zk_lab::{Config, Ensemble, Writer};

use crate::schedule::{Fault, MEMBERS};

const UNLISTED: &str = "not in the peer list";
const HALF_SYNCED: &str = "is older than the last zxid";
const WRITE_PACE: Duration = Duration::from_millis(200);

pub struct Subject {
    /// One for each member, so that a write succeeds whenever any member could take it.
    writers: Vec<Writer>,
    pub ensemble: Ensemble,
    /// The members that are meant to be down, each with the writes that had been acknowledged when it stopped.
    stopped: RefCell<BTreeMap<u32, Vec<usize>>>,
}

impl Subject {
    /// Its members are named as the pods of this StatefulSet.
    pub async fn start(set: &str) -> Self {
        // 3.9.3 loses writes by itself in a DIFF sync (ZOOKEEPER-4925), which would hide a loss of our making.
        let pods = Ensemble::builder().pods_of(set);
        let ensemble = pods.voters(5).on_hosts().setting("syncLimit", "4").setting("initLimit", "8").start().await;
        let writers = Vec::from(MEMBERS.map(|id| Writer::paced(&ensemble, &[id], WRITE_PACE)));
        for writer in &writers {
            writer.await_progress().await;
        }
        Self { writers, ensemble, stopped: RefCell::default() }
    }

    pub fn acknowledged(&self) -> usize {
        self.writers.iter().map(Writer::acknowledged).sum()
    }

    /// `tag` tells partitions apart.
    pub fn begin(&self, fault: &Fault, tag: u16) {
        match *fault {
            Fault::Kill(id) | Fault::Wipe(id) => self.stop(id),
            Fault::Freeze(id) => self.ensemble.freeze(id),
            Fault::Scale(replicas) => MEMBERS[replicas as usize..].iter().for_each(|&id| self.stop(id)),
            _ => self.part(fault, tag, true),
        }
    }

    /// Says whether a disk was wiped.
    pub fn end(&self, fault: &Fault, tag: u16) -> bool {
        match *fault {
            Fault::Wipe(id) if self.is_dispensable(id) => {
                self.ensemble.wipe(id);
                self.resume(id);
                return true;
            }
            Fault::Kill(id) | Fault::Wipe(id) => self.resume(id),
            Fault::Freeze(id) => self.ensemble.thaw(id),
            Fault::Scale(replicas) => MEMBERS[replicas as usize..].iter().for_each(|&id| self.resume(id)),
            _ => self.part(fault, tag, false),
        }
        false
    }

    /// Does a deployer's work: starts each member that has exited by itself. One whose own config lacks it gets
    /// `latest`, with itself as an observer. Gives the cause of each exit.
    pub fn revive(&self, latest: Option<&Config>) -> Vec<&'static str> {
        let has_exited = |id: &u32| !self.stopped.borrow().contains_key(id) && !self.ensemble.is_running(*id);
        let exited: Vec<_> = MEMBERS.into_iter().filter(has_exited).collect();
        let mut causes = Vec::new();
        for &id in &exited {
            let log = self.ensemble.log(id);
            let has_said = |text| log.lines().rev().take(20).any(|line| line.contains(text));
            causes.push([UNLISTED, HALF_SYNCED].into_iter().find(|&cause| has_said(cause)).unwrap_or("something else"));
            if has_said(HALF_SYNCED) {
                self.ensemble.finish_sync(id);
            }
            match latest {
                Some(Config { voters, observers, .. }) if has_said(UNLISTED) => {
                    let itself = Some(id).filter(|id| !voters.contains(id) && !observers.contains(id));
                    self.ensemble.start_with(id, voters, &observers.iter().copied().chain(itself).collect::<Vec<_>>());
                }
                _ => self.ensemble.restart(id),
            }
        }
        causes
    }

    /// Panics unless every member holds every acknowledged write, and says how many there were.
    pub async fn finish(self) -> usize {
        let mut total = 0;
        for writer in self.writers {
            total += writer.finish(&self.ensemble, &MEMBERS).await;
        }
        total
    }

    fn stop(&self, id: u32) {
        self.ensemble.kill(id);
        self.stopped.borrow_mut().insert(id, self.writers.iter().map(Writer::acknowledged).collect());
    }

    fn resume(&self, id: u32) {
        self.ensemble.restart(id);
        self.stopped.borrow_mut().remove(&id);
    }

    /// Whether a write that was sent after it stopped has been acknowledged, so that a quorum without it has all that
    /// it had. Otherwise ZooKeeper promises nothing once its disk is gone.
    fn is_dispensable(&self, id: u32) -> bool {
        self.writers.iter().zip(&self.stopped.borrow()[&id]).any(|(writer, before)| writer.acknowledged() >= before + 2)
    }

    fn part(&self, fault: &Fault, tag: u16, is_on: bool) {
        let network = self.ensemble.network();
        match fault {
            Fault::Hide(id) => network.hide(*id, is_on),
            Fault::Partition { members, both_ways } => {
                let others: Vec<_> = MEMBERS.into_iter().filter(|id| !members.contains(id)).collect();
                network.cut(tag, members, &others, is_on);
                if *both_ways {
                    network.cut(tag, &others, members, is_on);
                }
            }
            _ => {}
        }
    }
}
