//! A client that writes throughout a scenario, to show that no acknowledged write is lost.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use zookeeper_client::{Acls, Client, CreateMode, CreateOptions, Error};

use crate::ensemble::connect;
use crate::{Ensemble, eventually, eventually_ok};

const PACE: Duration = Duration::from_millis(20);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
/// A member whose disk is full serves for moments only, and is then not read.
const READS: u32 = 5;
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const PERSISTENT: CreateOptions<'static> = CreateMode::Persistent.with_acls(Acls::anyone_all());

/// Creates up to 50 znodes a second, as a task on the caller's runtime, until it is finished or dropped.
pub struct Writer {
    parent: String,
    acknowledged: watch::Receiver<Vec<(String, Instant)>>,
    task: JoinHandle<()>,
}

impl Writer {
    /// Writes through any live member, including those that are started later.
    pub fn start(ensemble: &Ensemble) -> Self {
        Self::spawn(ensemble.live_addresses(), PACE)
    }

    /// Writes through these members only, for scenarios in which another member serves a second ensemble.
    pub fn start_on(ensemble: &Ensemble, ids: &[u32]) -> Self {
        Self::paced(ensemble, ids, PACE)
    }

    /// Has all these members in its connect string, as applications do, and so moves on when its own stops.
    pub fn moving(ensemble: &Ensemble, ids: &[u32]) -> Self {
        Self::spawn(watch::channel(vec![ensemble.addresses(ids)]).1, PACE)
    }

    /// Like [`Writer::start_on`], with this pause between two writes.
    pub fn paced(ensemble: &Ensemble, ids: &[u32], pace: Duration) -> Self {
        Self::spawn(watch::channel(ids.iter().map(|&id| ensemble.address(id)).collect()).1, pace)
    }

    fn spawn(addresses: watch::Receiver<Vec<String>>, pace: Duration) -> Self {
        static WRITERS: AtomicU32 = AtomicU32::new(0);
        let parent = format!("/lab-writer-{}", WRITERS.fetch_add(1, Ordering::Relaxed));
        let (record, acknowledged) = watch::channel(Vec::new());
        let task = tokio::spawn(Task { parent: parent.clone(), pace, attempts: 0, record }.run(addresses));
        Self { parent, acknowledged, task }
    }

    pub fn acknowledged(&self) -> usize {
        self.acknowledged.borrow().len()
    }

    pub(crate) fn acknowledged_at(&self) -> Vec<Instant> {
        self.acknowledged.borrow().iter().map(|(_, time)| *time).collect()
    }

    /// The longest time between two acknowledgements, of which the later came after `since`.
    pub fn longest_gap(&self, since: Instant) -> Duration {
        let acknowledged = self.acknowledged.borrow();
        let pairs = acknowledged.windows(2).filter(|pair| pair[1].1 >= since);
        pairs.map(|pair| pair[1].1 - pair[0].1).max().unwrap_or_default()
    }

    /// Waits until a write that was sent after this call is acknowledged.
    pub async fn await_progress(&self) {
        // The next acknowledgement may be of a write that was already under way.
        let target = self.acknowledged() + 2;
        eventually("more writes to be acknowledged", async || (self.acknowledged() >= target).then_some(())).await;
    }

    /// Writes no more, and keeps what was acknowledged.
    pub fn stop(&self) {
        self.task.abort();
    }

    /// Stops, asserts that each of these members holds every acknowledged write, and says how many there were.
    pub async fn finish(self, ensemble: &Ensemble, ids: &[u32]) -> usize {
        self.task.abort();
        let written: Vec<_> = self.acknowledged.borrow().iter().map(|(name, _)| name.clone()).collect();
        assert!(!written.is_empty(), "no write was ever acknowledged");
        for &id in ids {
            // Only a failure to read is retried: after a sync, a write that is absent is lost.
            let held = eventually_ok(&format!("member {id} to list the writes"), async || {
                children(&ensemble.address(id), &self.parent).await.map_err(|error| error.to_string())
            })
            .await;
            let lost: Vec<_> = written.iter().filter(|name| !held.contains(*name)).collect();
            let (some, total) = (&lost[..lost.len().min(10)], written.len());
            assert!(lost.is_empty(), "member {id} lacks {} of {total} acknowledged writes: {some:?}", lost.len());
        }
        written.len()
    }

    /// How many acknowledged writes one of these members lacks. `None` if none of them can be read.
    pub(crate) async fn count_lost(&self, ensemble: &Ensemble, ids: &[u32]) -> Option<usize> {
        let mut trees = Vec::new();
        for &id in ids {
            for _ in 0..READS {
                if let Ok(Ok(held)) = timeout(READ_TIMEOUT, children(&ensemble.address(id), &self.parent)).await {
                    trees.push(held);
                    break;
                }
                sleep(Duration::from_secs(1)).await;
            }
        }
        let is_lost = |(name, _): &&(String, Instant)| trees.iter().any(|held| !held.contains(name));
        (!trees.is_empty()).then(|| self.acknowledged.borrow().iter().filter(is_lost).count())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Task {
    parent: String,
    pace: Duration,
    attempts: u64,
    record: watch::Sender<Vec<(String, Instant)>>,
}

impl Task {
    async fn run(mut self, addresses: watch::Receiver<Vec<String>>) {
        for turn in 0.. {
            let address = {
                let addresses = addresses.borrow();
                addresses.get(turn % addresses.len().max(1)).cloned()
            };
            if let Some(address) = address {
                // Whatever went wrong, the cure is a new session with the next member.
                let _ = self.write_through(&address).await;
            }
            sleep(PAUSE_AFTER_FAILURE.max(self.pace)).await;
        }
    }

    async fn write_through(&mut self, address: &str) -> Result<(), Error> {
        let client = connect(address).await?;
        match create(&client, &self.parent).await {
            Ok(()) | Err(Error::NodeExists) => {}
            Err(error) => return Err(error),
        }
        loop {
            // A name is never tried twice, since a write with no reply may or may not have happened.
            self.attempts += 1;
            let name = self.attempts.to_string();
            create(&client, &format!("{}/{name}", self.parent)).await?;
            self.record.send_modify(|names| names.push((name, Instant::now())));
            sleep(self.pace).await;
        }
    }
}

async fn create(client: &Client, path: &str) -> Result<(), Error> {
    timeout(REQUEST_TIMEOUT, client.create(path, b"", &PERSISTENT)).await.unwrap_or(Err(Error::Timeout)).map(drop)
}

async fn children(address: &str, parent: &str) -> Result<HashSet<String>, Error> {
    let client = connect(address).await?;
    client.sync("/").await?;
    match client.list_children(parent).await {
        Err(Error::NoNode) => Ok(HashSet::new()),
        listed => listed.map(HashSet::from_iter),
    }
}
