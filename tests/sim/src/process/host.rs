//! A pilot's host: flags, or a resource behind a cache and a Lease.

use std::time::Duration;

use tokio::time::Instant;
use zk_autopilot::ledger::{Adopt, Charter};
use zk_autopilot::orders::{Entry, Intent, Orders, PodState, Policy, Roster};
use zk_autopilot::pilot::{Brief, Host};
use zk_autopilot::plan::{Wait, WaitReason};
use zk_exporter::access::Access;
use zk_exporter::discover::{Address, Dial};
use zk_exporter::membership::{Membership, ServerId};

use super::link::{address, listed};
use crate::Ids;
use crate::install::{COOLDOWN, DEAD_AFTER, MIN_VOTERS, REMOVE_AFTER, STABLE_FOR, Spec};
use crate::world::{Shared, pass};

pub struct ModelHost {
    shared: Shared,
    me: usize,
    /// A cache lags, but never goes back.
    generation: usize,
    cached_at: u64,
}

impl ModelHost {
    pub fn new(shared: Shared, me: usize) -> Self {
        Self { shared, me, generation: 0, cached_at: 0 }
    }

    fn read(&mut self, cached: bool, config: Option<&Membership>) -> Brief {
        let world = &mut *self.shared.get();
        let process = &mut world.processes[self.me];
        let install = &world.installs[process.install];
        self.cached_at = self.cached_at.max(world.now.saturating_sub(process.cache_lag));
        self.generation = self.generation.max(install.generation_at(if cached { self.cached_at } else { world.now }));
        let spec = process.flags.unwrap_or(install.specs[self.generation].1);
        process.witness.brief = Some(spec);
        let generation = process.flags.is_none().then_some(self.generation as i64);
        Brief { generation, orders: Ok(orders(spec, config)) }
    }
}

fn orders(spec: Spec, config: Option<&Membership>) -> Orders {
    let former = config.filter(|_| spec.stateful_set).map_or(Ids::NONE, listed);
    let entry = |id| {
        let intent = match spec.members.has(id) {
            _ if spec.retired.has(id) => Intent::Retired,
            false => Intent::Unwanted,
            true if spec.observers.has(id) => Intent::Observer,
            true => Intent::Voter,
        };
        let pod = match spec.leaving.has(id) {
            _ if spec.members.has(id) => PodState::Replica,
            true => PodState::Leaving,
            false => PodState::Gone(ServerId(id as i64)),
        };
        Entry { address: address(id), dial: Dial::ByName, intent, pod: spec.stateful_set.then_some(pod) }
    };
    let roster = Roster::new((spec.members | spec.leaving | former).iter().map(entry).collect());
    let [stable_for, dead_after, remove_after, cooldown] =
        [STABLE_FOR, DEAD_AFTER, REMOVE_AFTER, COOLDOWN].map(Duration::from_millis);
    let remove_after = spec.removes.then_some(remove_after);
    let policy = Policy { stable_for, dead_after, remove_after, cooldown, min_voters: MIN_VOTERS };
    let roster = roster.expect("every spec wants a voter");
    Orders { mode: spec.mode, policy, roster, access: Access::default(), hold: None }
}

impl Host for ModelHost {
    fn brief(&mut self, config: Option<&Membership>) -> Option<Brief> {
        Some(self.read(true, config))
    }

    async fn confirm(&mut self, config: Option<&Membership>) -> Brief {
        let (has_api, down) = {
            let world = self.shared.get();
            (world.processes[self.me].flags.is_none(), world.processes[self.me].api_down)
        };
        if has_api && down {
            pass(2000).await;
            return Brief { generation: None, orders: Err(WaitReason::ApiUnavailable.because("No reply.")) };
        }
        let brief = self.read(false, config);
        if has_api {
            self.shared.get().waylay(self.me);
            pass(5).await;
        }
        brief
    }

    async fn changed(&mut self) {
        let changed = self.shared.get().processes[self.me].changed.clone();
        changed.notified().await;
    }

    fn may_probe(&self, _: &Address) -> bool {
        true
    }

    fn permit(&self) -> Result<(), Wait> {
        let (world, now) = (self.shared.get(), Instant::now().into_std());
        let process = &world.processes[self.me];
        let standby = || WaitReason::Standby.because("Not the holder.");
        match process.tenure.filter(|tenure| tenure.holds(now)) {
            _ if process.flags.is_some() => Ok(()),
            None => Err(standby()),
            Some(tenure) if now < tenure.acts_from => Err(standby().until(tenure.acts_from)),
            Some(_) => Ok(()),
        }
    }

    fn lease_expiry(&self) -> Option<std::time::Instant> {
        self.shared.get().processes[self.me].tenure.map(|tenure| tenure.expires)
    }

    fn charter(&self) -> Charter {
        let world = &mut *self.shared.get();
        let process = &mut world.processes[self.me];
        let install = &world.installs[process.install];
        let history = install.history_at(self.cached_at).cloned();
        process.witness.histories.extend(history.clone());
        Charter {
            owner: process.install.to_string(),
            identity: self.me.to_string(),
            list: process.list(),
            history,
            adopt: install.adopt.clone().map(Adopt::Token),
            hand_over: "{token}".into(),
        }
    }

    fn is_alerting(&self) -> bool {
        let world = self.shared.get();
        world.now < world.installs[world.processes[self.me].install].alert_until
    }
}

impl super::Process {
    /// What tells copies of `run` with one owner apart.
    pub fn list(&self) -> Option<String> {
        self.flags.map(|spec| format!("{:?} {:?} {:?}", spec.members, spec.observers, spec.retired))
    }
}
