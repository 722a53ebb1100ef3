//! What a healthy ensemble goes through while it is watched.

use std::fs;
use std::ops::Range;
use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::time::{self, sleep};
use zk_lab::Ensemble;

use super::load::{Load, PARENT, READS_PER_WRITE};
use crate::scene::THREE;
use crate::setup::Words;
use crate::tree::{self, epoch};
use crate::watch::INTERVAL;

const POLL: Duration = Duration::from_millis(100);
const KEPT_FILES: usize = 5;
const PURGE_EVERY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// No copy runs either, since copies write.
    Idle,
    OnlyCopies,
    Busy,
    Snapshotting,
    Restarting,
}

/// What was really done, so that a workload that failed to run cannot pass for a quiet one.
#[derive(Default)]
pub struct Work {
    pub summary: String,
    /// From each stop of a leader until all members served again, and each other restart in which the epoch rose.
    pub elections: Vec<Range<Instant>>,
}

impl Workload {
    pub const ALL: [Self; 5] = [Self::Idle, Self::OnlyCopies, Self::Busy, Self::Snapshotting, Self::Restarting];

    pub async fn start(self, words: Words) -> Ensemble {
        let (snap_count, znodes) = if self == Self::Snapshotting { ("200", 20_000) } else { ("100000", 100) };
        // Most deployers that keep the stock whitelist keep a static list too.
        let builder = if words == Words::Srvr { words.builder().static_list() } else { words.builder() };
        let ensemble = builder.setting("snapCount", snap_count).start().await;
        tree::fill(&ensemble, PARENT, znodes).await;
        ensemble
    }

    pub async fn run(self, ensemble: &Ensemble, end: time::Instant) -> Work {
        let (began, first_epoch) = (Instant::now(), epoch(ensemble).await);
        let has_clients = !matches!(self, Self::Idle | Self::OnlyCopies);
        let load = has_clients.then(|| Load::start(ensemble, if self == Self::Busy { 100 } else { 2 }));
        let mut work = if self == Self::Restarting { restart(ensemble, end).await } else { purge(ensemble, end).await };
        if let Some(load) = load {
            assert!(load.writes() > 0, "{self:?}: no write was acknowledged");
            let rate = load.writes() / began.elapsed().as_secs().max(1) as usize;
            work.summary += &format!(", {rate} writes and {} reads a second", rate * READS_PER_WRITE);
        }
        // A machine that is too busy causes elections, and findings about those are not the product's fault.
        work.summary += &format!(", {} elections", epoch(ensemble).await - first_epoch);
        work
    }
}

/// ZooKeeper's own purge runs once an hour at most, which would let a long run fill the disk.
async fn purge(ensemble: &Ensemble, end: time::Instant) -> Work {
    let snapshots = || THREE.iter().map(|&id| ensemble.data_files(id, "snapshot").len()).sum::<usize>();
    let (at_first, mut purged) = (snapshots(), 0);
    while time::Instant::now() < end {
        time::sleep_until(end.min(time::Instant::now() + PURGE_EVERY)).await;
        for (id, kind) in THREE.into_iter().flat_map(|id| [(id, "log"), (id, "snapshot")]) {
            for file in ensemble.data_files(id, kind).iter().rev().skip(KEPT_FILES) {
                fs::remove_file(file).expect("cannot remove an old file");
                purged += usize::from(kind == "snapshot");
            }
        }
    }
    Work { summary: format!("{} snapshots", snapshots() + purged - at_first), ..Work::default() }
}

async fn restart(ensemble: &Ensemble, end: time::Instant) -> Work {
    let (mut restarts, mut unplanned, mut elections) = (0, 0, Vec::new());
    // The highest id usually leads at first, so even a short run has an election.
    for id in THREE.into_iter().rev().cycle().take_while(|_| time::Instant::now() < end) {
        let (before, is_leader, stopped) = (epoch(ensemble).await, ensemble.leader().await == id, Instant::now());
        ensemble.restart(id);
        // The lab's own wait panics after a minute, which would cost a long run on a busy machine all its results.
        while time::Instant::now() < end && join_all(THREE.map(|id| ensemble.mode(id))).await.contains(&None) {
            sleep(POLL).await;
        }
        assert!(ensemble.is_running(id), "member {id} has exited");
        elections.extend(is_leader.then(|| stopped..Instant::now()));
        restarts += 1;
        // Some probes are to see a member that has just come back.
        sleep(INTERVAL).await;
        if epoch(ensemble).await > before + u64::from(is_leader) {
            elections.push(stopped..Instant::now());
            unplanned += 1;
        }
    }
    Work { summary: format!("{restarts} restarts ({unplanned} with an unplanned election)"), elections }
}
