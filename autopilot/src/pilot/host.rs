//! Where a pilot runs: under the controller, or by itself.

use std::collections::BTreeSet;
use std::path::PathBuf;

use zk_exporter::access::AccessSource;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;

use crate::act::Outcome;
use crate::alerts::Alarm;
use crate::ledger::Charter;
use crate::orders::{Orders, pause};
use crate::plan::{Eviction, Wait, WaitReason};

/// The orders as they stand, or why there are none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Brief {
    /// The generation of the resource that they come from.
    pub generation: Option<i64>,
    pub orders: Result<Orders, Wait>,
}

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
        async { Err(no_pods()) }
    }

    fn evict(&self, _eviction: &Eviction) -> impl Future<Output = Outcome> {
        async { Outcome::Failed(no_pods()) }
    }
}

fn no_pods() -> Wait {
    WaitReason::StepFailed.because("Only the controller can evict a pod.")
}

/// The host of `zk-autopilot run`, whose orders change only when credentials are rotated or it is paused.
pub struct Standalone {
    orders: Orders,
    access: AccessSource,
    charter: Charter,
    alarm: Alarm,
    pause_file: Option<PathBuf>,
}

impl Standalone {
    pub fn new(orders: Orders, access: AccessSource, charter: Charter) -> Self {
        Self { orders, access, charter, alarm: Alarm::default(), pause_file: None }
    }

    pub fn with_alarm(self, alarm: Alarm) -> Self {
        Self { alarm, ..self }
    }

    pub fn with_pause_file(self, pause_file: Option<PathBuf>) -> Self {
        Self { pause_file, ..self }
    }

    fn fixed_brief(&self) -> Brief {
        let hold = self.pause_file.as_deref().and_then(pause::by_file).or_else(|| self.orders.hold.clone());
        Brief { generation: None, orders: Ok(Orders { hold, ..self.orders.clone() }) }
    }
}

impl Host for Standalone {
    fn brief(&mut self, _: Option<&Membership>) -> Option<Brief> {
        self.orders.access = self.access.refresh().clone();
        Some(self.fixed_brief())
    }

    async fn confirm(&mut self, _: Option<&Membership>) -> Brief {
        self.fixed_brief()
    }

    async fn changed(&mut self) {
        if self.alarm.changed().await.is_none() {
            std::future::pending().await
        }
    }

    fn may_probe(&self, _: &Address) -> bool {
        true
    }

    fn permit(&self) -> Result<(), Wait> {
        Ok(())
    }

    fn charter(&self) -> Charter {
        self.charter.clone()
    }

    fn is_alerting(&self) -> bool {
        self.alarm.is_firing()
    }
}
