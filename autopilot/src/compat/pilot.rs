//! The loop that looks after one ensemble.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use zk_exporter::access::AccessSource;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;

use super::act::{AsPort, Link, Outcome, Zookeeper};
use super::convert_result;
pub use super::decision::{Brief, Decision};
use super::ledger::Charter;
use super::orders::Orders;
use super::report::Report;
use super::step::{Eviction, RELEASED_REPAIRS};
use super::wait::Wait;
use crate::layers::alerts::AlertState as Alarm;
pub use crate::layers::engine::Timing;
use crate::layers::engine::{self, Engine, Platform, no_pods};
use crate::layers::journal::Owner;
use crate::layers::local::LocalPlatform;
use crate::layers::model::{self, Action, SpecSnapshot};
use crate::layers::report;

pub trait Host: Sync {
    /// From caches. `config` is the ensemble's as last seen, which may name members that the host has let go of.
    /// `None` until the caches are filled.
    fn brief(&mut self, config: Option<&Membership>) -> Option<Brief>;

    /// From the source, since a step must not rest on a cache that has gone stale.
    fn confirm(&mut self, config: Option<&Membership>) -> impl Future<Output = Brief>;

    /// Resolves when the brief, the right to act or the alerts may have changed.
    fn changed(&mut self) -> impl Future<Output = ()>;

    /// Whether an address that only the ensemble's config names may be probed.
    fn may_probe(&self, address: &Address) -> bool;

    /// Whether this process may act at this instant.
    fn permit(&self) -> Result<(), Wait>;

    /// The earliest that another replica can take the Lease, where there is one.
    fn lease_expiry(&self) -> Option<std::time::Instant> {
        None
    }

    fn charter(&self) -> Charter;

    /// Whether an alert for the ensemble is firing at this instant.
    fn is_alerting(&self) -> bool {
        false
    }

    /// The steps that a predecessor has recorded as due in `Observe` mode.
    fn due_steps(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// Whether the eviction would be allowed. It changes nothing.
    fn rehearse(&self, _eviction: &Eviction) -> impl Future<Output = Result<(), Wait>> {
        async { Err(no_pods().into()) }
    }

    fn evict(&self, _eviction: &Eviction) -> impl Future<Output = Outcome> {
        async { Outcome::Failed(no_pods().into()) }
    }
}

impl<H: Host> Platform for AsPort<H> {
    fn cached_spec(&mut self, config: Option<&Membership>) -> Option<SpecSnapshot> {
        self.0.brief(config).map(Into::into)
    }

    async fn read_spec(&mut self, config: Option<&Membership>) -> SpecSnapshot {
        self.0.confirm(config).await.into()
    }

    async fn changed(&mut self) {
        self.0.changed().await;
    }

    fn may_probe(&self, address: &Address) -> bool {
        self.0.may_probe(address)
    }

    fn may_act(&self) -> Result<(), model::Wait> {
        convert_result(self.0.permit())
    }

    fn lease_expiry(&self) -> Option<Instant> {
        self.0.lease_expiry()
    }

    fn owner(&self) -> Owner {
        self.0.charter().into()
    }

    fn is_alerting(&self) -> bool {
        self.0.is_alerting()
    }

    fn due_steps(&self) -> BTreeSet<String> {
        self.0.due_steps()
    }

    async fn dry_run(&self, action: &Action) -> Result<(), model::Wait> {
        convert_result(self.0.rehearse(&Eviction::of(action).ok_or_else(no_pods)?).await)
    }

    async fn execute(&self, action: &Action) -> engine::Outcome {
        match Eviction::of(action) {
            Some(eviction) => self.0.evict(&eviction).await.into(),
            None => engine::Outcome::Failed(no_pods()),
        }
    }
}

/// The host of `zk-autopilot run`.
pub struct Standalone(LocalPlatform);

impl Standalone {
    pub fn new(orders: Orders, access: AccessSource, charter: Charter) -> Self {
        Self(LocalPlatform::new(orders.into(), access, charter.into()))
    }

    pub fn with_alarm(self, alarm: Alarm) -> Self {
        Self(self.0.with_alerts(alarm))
    }

    pub fn with_pause_file(self, pause_file: Option<PathBuf>) -> Self {
        Self(self.0.with_pause_file(pause_file))
    }
}

impl Host for Standalone {
    fn brief(&mut self, config: Option<&Membership>) -> Option<Brief> {
        self.0.cached_spec(config).map(Into::into)
    }

    async fn confirm(&mut self, config: Option<&Membership>) -> Brief {
        self.0.read_spec(config).await.into()
    }

    async fn changed(&mut self) {
        self.0.changed().await;
    }

    fn may_probe(&self, address: &Address) -> bool {
        self.0.may_probe(address)
    }

    fn permit(&self) -> Result<(), Wait> {
        convert_result(self.0.may_act())
    }

    fn charter(&self) -> Charter {
        self.0.owner().into()
    }

    fn is_alerting(&self) -> bool {
        self.0.is_alerting()
    }
}

pub struct Pilot<H, L = Zookeeper> {
    engine: Engine<AsPort<H>, AsPort<L>>,
    reports: watch::Sender<Option<Report>>,
}

impl<H: Host, L: Link> Pilot<H, L> {
    pub fn new(host: H, link: L, timing: Timing) -> Self {
        let engine = Engine::new(AsPort(host), AsPort(link), timing).with_planner(RELEASED_REPAIRS);
        Self { engine, reports: watch::Sender::default() }
    }

    pub fn without_steps(self) -> Self {
        Self { engine: self.engine.without_steps(), ..self }
    }

    pub fn reports(&self) -> watch::Receiver<Option<Report>> {
        self.reports.subscribe()
    }

    pub async fn fly(self, stop: CancellationToken) {
        relay(self.engine.reports(), &self.reports, self.engine.run(stop)).await;
    }

    pub async fn cycle(&mut self, stop: &CancellationToken) -> Option<Instant> {
        relay(self.engine.reports(), &self.reports, self.engine.reconcile(stop)).await
    }
}

/// Passes on each report that is published while `work` runs.
async fn relay<T>(
    mut from: watch::Receiver<Option<report::Report>>,
    to: &watch::Sender<Option<Report>>,
    work: impl Future<Output = T>,
) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        let result = tokio::select! {
            biased;
            result = &mut work => Some(result),
            Ok(()) = from.changed() => None,
        };
        to.send_replace(from.borrow_and_update().clone().map(Into::into));
        if let Some(result) = result {
            return result;
        }
    }
}
