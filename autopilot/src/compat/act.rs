//! All that a pilot does to ZooKeeper.

use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::access::Access;
use zk_exporter::assess::{Assessment, Member, Verdict};
use zk_exporter::discover::{Address, Target};
use zk_exporter::membership::Membership;
use zk_exporter::session::Session;

use super::step::Step;
use super::wait::Wait;
pub use crate::layers::engine::Stored;
use crate::layers::engine::{self, ZkClient, ZkSession};
use crate::layers::zookeeper::{self, LiveClient, LiveSession};
use crate::layers::{model, planner};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The config was read back, and is what the step should have made; or the eviction was accepted.
    Applied,
    /// Someone else changed the config or the pod first, and nothing was done.
    Stale,
    /// Nothing was done, for a reason that trying again at once would not mend.
    Failed(Wait),
    /// It was sent, and may or may not have been committed. It is never sent again: the next plan starts afresh.
    Unknown,
}

impl From<Outcome> for engine::Outcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Applied => Self::Applied,
            Outcome::Stale => Self::Stale,
            Outcome::Failed(wait) => Self::Failed(wait.into()),
            Outcome::Unknown => Self::Unknown,
        }
    }
}

impl From<engine::Outcome> for Outcome {
    fn from(outcome: engine::Outcome) -> Self {
        match outcome {
            engine::Outcome::Applied => Self::Applied,
            engine::Outcome::Stale => Self::Stale,
            engine::Outcome::Failed(wait) => Self::Failed(wait.into()),
            engine::Outcome::Unknown => Self::Unknown,
        }
    }
}

pub async fn reconfigure(session: &Session, step: &Step) -> Outcome {
    let planner::Step { draft, before } = step.clone().into();
    zookeeper::reconfigure(session, &draft.action, &before).await.into()
}

/// The way to one ensemble.
pub trait Link {
    type Desk: Desk;

    fn probe(
        &mut self,
        targets: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool + Send,
    ) -> impl Future<Output = Assessment>;

    /// The config as it was last probed.
    fn config(&self) -> Option<&Membership>;

    /// Drops what it remembers of the ensemble.
    fn forget(&mut self);

    /// Opens a session with `member`, asking for `timeout`.
    fn open(
        &self,
        member: &Member,
        access: &Access,
        timeout: Duration,
    ) -> impl Future<Output = Result<Self::Desk, Wait>>;

    /// For a history id, and for jitter.
    fn random(&mut self) -> u64;

    /// Only for the record of a step that failed before ZooKeeper told its time.
    fn wall_time(&self) -> Timestamp;
}

/// One short session. Once it has expired, nothing that is sent on it takes effect.
pub trait Desk {
    /// The timeout that the server granted.
    fn timeout(&self) -> Duration;

    fn read(&self) -> impl Future<Output = Result<Option<Stored>, Wait>>;

    /// Reads a znode that is someone else's. `None` if it is not there, or not for us to read.
    fn peek(&self, _path: &str) -> impl Future<Output = Result<Option<Vec<u8>>, Wait>> {
        async { Ok(None) }
    }

    /// Makes the znode. It is no failure if someone else has just done so.
    fn create(&self, ledger: Vec<u8>) -> impl Future<Output = Result<(), Wait>>;

    /// Replaces exactly `version`, and gives the new one.
    fn write(&self, ledger: Vec<u8>, version: i32) -> impl Future<Output = Result<i32, Wait>>;

    /// Takes the lock until the session ends, and gives ZooKeeper's time. `None` if someone else has it.
    fn lock(&self, identity: &str) -> impl Future<Output = Result<Option<Timestamp>, Wait>>;

    fn reconfigure(&self, step: &Step) -> impl Future<Output = Outcome>;

    fn close(self) -> impl Future<Output = ()>;
}

#[derive(Default)]
pub struct Zookeeper(LiveClient);

pub struct SessionDesk(LiveSession);

impl SessionDesk {
    pub async fn erase(&self, version: i32) -> Result<(), Wait> {
        Ok(self.0.erase(version).await?)
    }
}

/// Gives the engine a released [`Link`] or [`Desk`] as its port.
pub(super) struct AsPort<T>(pub T);

impl Link for Zookeeper {
    type Desk = SessionDesk;

    async fn probe(
        &mut self,
        targets: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool + Send,
    ) -> Assessment {
        self.0.probe(targets, access, timeout, may_probe).await.into()
    }

    fn config(&self) -> Option<&Membership> {
        self.0.config()
    }

    fn forget(&mut self) {
        self.0.forget();
    }

    async fn open(&self, member: &Member, access: &Access, timeout: Duration) -> Result<Self::Desk, Wait> {
        Ok(SessionDesk(self.0.open(member, access, timeout).await?))
    }

    fn random(&mut self) -> u64 {
        self.0.random()
    }

    fn wall_time(&self) -> Timestamp {
        self.0.wall_time()
    }
}

impl Desk for SessionDesk {
    fn timeout(&self) -> Duration {
        self.0.timeout()
    }

    async fn read(&self) -> Result<Option<Stored>, Wait> {
        Ok(self.0.read().await?)
    }

    async fn peek(&self, path: &str) -> Result<Option<Vec<u8>>, Wait> {
        Ok(self.0.read_other(path).await?)
    }

    async fn create(&self, ledger: Vec<u8>) -> Result<(), Wait> {
        Ok(self.0.create(ledger).await?)
    }

    async fn write(&self, ledger: Vec<u8>, version: i32) -> Result<i32, Wait> {
        Ok(self.0.write(ledger, version).await?)
    }

    async fn lock(&self, identity: &str) -> Result<Option<Timestamp>, Wait> {
        Ok(self.0.lock(identity).await?)
    }

    async fn reconfigure(&self, step: &Step) -> Outcome {
        self.0.reconfigure(&step.clone().into()).await.into()
    }

    async fn close(self) {
        self.0.close().await;
    }
}

impl<L: Link> ZkClient for AsPort<L> {
    type Session = AsPort<L::Desk>;

    async fn probe(
        &mut self,
        targets: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool + Send,
    ) -> Verdict {
        self.0.probe(targets, access, timeout, may_probe).await.into()
    }

    fn config(&self) -> Option<&Membership> {
        self.0.config()
    }

    fn forget(&mut self) {
        self.0.forget();
    }

    async fn open(&self, member: &Member, access: &Access, timeout: Duration) -> Result<Self::Session, model::Wait> {
        Ok(AsPort(self.0.open(member, access, timeout).await?))
    }

    fn random(&mut self) -> u64 {
        self.0.random()
    }

    fn wall_time(&self) -> Timestamp {
        self.0.wall_time()
    }
}

impl<D: Desk> ZkSession for AsPort<D> {
    fn timeout(&self) -> Duration {
        self.0.timeout()
    }

    async fn read(&self) -> Result<Option<Stored>, model::Wait> {
        Ok(self.0.read().await?)
    }

    async fn read_other(&self, path: &str) -> Result<Option<Vec<u8>>, model::Wait> {
        Ok(self.0.peek(path).await?)
    }

    async fn create(&self, ledger: Vec<u8>) -> Result<(), model::Wait> {
        Ok(self.0.create(ledger).await?)
    }

    async fn write(&self, ledger: Vec<u8>, version: i32) -> Result<i32, model::Wait> {
        Ok(self.0.write(ledger, version).await?)
    }

    async fn lock(&self, identity: &str) -> Result<Option<Timestamp>, model::Wait> {
        Ok(self.0.lock(identity).await?)
    }

    async fn reconfigure(&self, step: &planner::Step) -> engine::Outcome {
        self.0.reconfigure(&step.clone().into()).await.into()
    }

    async fn close(self) {
        self.0.close().await;
    }
}
