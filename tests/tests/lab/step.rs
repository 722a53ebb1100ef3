//! What stands between a step that is due and its reconfig.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use zk_autopilot::act::{Outcome, Zookeeper, reconfigure};
use zk_autopilot::ledger::Charter;
use zk_autopilot::orders::{Mode, Orders, Policy, Roster};
use zk_autopilot::pilot::{Brief, Host, Pilot, Timing};
use zk_autopilot::plan::{Memory, Situation, Wait, WaitReason, forecast};
use zk_exporter::access::Access;
use zk_exporter::discover::{Address, AddressList};
use zk_exporter::membership::Membership;
use zk_exporter::session::Session;
use zk_exporter::survey::Survey;
use zk_lab::{Ensemble, Role};

const PATIENCE: Duration = Duration::from_secs(20);

fn orders(ensemble: &Ensemble) -> Orders {
    let members: AddressList = ensemble.addresses(&[1, 2, 3]).parse().unwrap();
    let (roster, policy) = (Roster::from_lists(&members, &[], &[]).unwrap(), Policy::default());
    let policy = Policy { stable_for: Duration::ZERO, ..policy };
    Orders { mode: Mode::Repair, policy, roster, access: Access::default(), hold: None }
}

#[tokio::test]
async fn a_step_that_was_planned_from_an_older_config_does_not_land() {
    let ensemble = Ensemble::divergent().await;
    let Orders { roster, policy, access, .. } = &orders(&ensemble);
    let assessment = &Survey::default().look(&roster.targets(), access, PATIENCE, |_| true).await;
    let (mut memory, now) = (Memory::default(), Instant::now());
    memory.observe(assessment, roster, now, PATIENCE);
    let step = forecast(Situation { assessment, roster, policy, memory: &memory, awaits_alert: false, now }).unwrap();

    ensemble.reconfig(&[ensemble.server_line(3, Role::Voter)], &[]).await.unwrap();
    let session =
        Session::open(ensemble.address(1).parse().unwrap(), &step.member.host, access, PATIENCE).await.unwrap();
    assert_eq!(reconfigure(&session, &step).await, Outcome::Stale);
    assert_eq!(ensemble.committed().await.voters, [1, 3]);
}

/// A host whose mode or Lease changes just as the source is asked for the n-th time, while its cache never does.
struct Fickle {
    orders: Orders,
    confirmations: usize,
    changes_at: usize,
    loses_lease: bool,
    stop: CancellationToken,
}

impl Host for Fickle {
    fn brief(&mut self, _: Option<&Membership>) -> Option<Brief> {
        Some(Brief { generation: None, orders: Ok(self.orders.clone()) })
    }

    async fn confirm(&mut self, _: Option<&Membership>) -> Brief {
        self.confirmations += 1;
        let mut orders = self.orders.clone();
        if self.confirmations >= self.changes_at {
            self.stop.cancel();
            orders.mode = if self.loses_lease { orders.mode } else { Mode::Observe };
        }
        Brief { generation: None, orders: Ok(orders) }
    }

    async fn changed(&mut self) {
        std::future::pending().await
    }

    fn may_probe(&self, _: &Address) -> bool {
        false
    }

    fn charter(&self) -> Charter {
        Charter::default()
    }

    fn permit(&self) -> Result<(), Wait> {
        if self.loses_lease && self.stop.is_cancelled() { Err(WaitReason::Standby.because("")) } else { Ok(()) }
    }
}

#[tokio::test]
async fn a_change_of_mode_or_lease_at_the_last_moment_stops_the_step() {
    let ensemble = Ensemble::divergent().await;
    // The first visit that gets as far as a session only makes the znode.
    for (changes_at, loses_lease, opens_session) in [(1, false, false), (3, false, true), (2, true, true)] {
        let (zxid, stop) = (ensemble.zxid(1).await, CancellationToken::new());
        let host = Fickle { orders: orders(&ensemble), confirmations: 0, changes_at, loses_lease, stop: stop.clone() };
        let timing = Timing {
            interval: Duration::from_millis(200),
            probe_timeout: PATIENCE,
            session_timeout: PATIENCE,
            lease_duration: None,
        };
        tokio::time::timeout(3 * PATIENCE, Pilot::new(host, Zookeeper::default(), timing).fly(stop)).await.unwrap();
        assert_eq!(ensemble.committed().await.voters, [1]);
        assert_eq!(ensemble.zxid(1).await != zxid, opens_session);
    }
}
