//! What stands between a step that is due and its reconfig.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use zk_autopilot::layers::engine::{Engine, Outcome, Platform, STANDBY, Timing};
use zk_autopilot::layers::journal::{AdoptCommand, Owner};
use zk_autopilot::layers::model::{DesiredState, MemberList, Mode, Policy, SpecSnapshot, Wait, WaitKind};
use zk_autopilot::layers::planner::Planner;
use zk_autopilot::layers::track::{Situation, Tracker};
use zk_autopilot::layers::zookeeper::{LiveClient, reconfigure};
use zk_exporter::access::Access;
use zk_exporter::discover::{Address, AddressList};
use zk_exporter::membership::Membership;
use zk_exporter::session::Session;
use zk_exporter::survey::Survey;
use zk_lab::{Ensemble, Role, eventually};

const PATIENCE: Duration = Duration::from_secs(20);

const TIMING: Timing = Timing {
    interval: Duration::from_millis(200),
    probe_timeout: PATIENCE,
    session_timeout: PATIENCE,
    lease_duration: None,
};

fn owner() -> Owner {
    Owner::new(String::new(), String::new(), AdoptCommand::Separate(String::new()))
}

fn desired(ensemble: &Ensemble) -> DesiredState {
    let members: AddressList = ensemble.addresses(&[1, 2, 3]).parse().unwrap();
    let mut policy = Policy::default();
    policy.stable_for = Duration::ZERO;
    DesiredState::new(Mode::Repair, policy, MemberList::from_lists(&members, &[], &[]).unwrap(), Access::default())
}

#[tokio::test]
async fn a_step_that_was_planned_from_an_older_config_does_not_land() {
    let ensemble = Ensemble::divergent().await;
    let desired @ DesiredState { members, access, .. } = &desired(&ensemble);
    let assessment = &Survey::default().verdict(&members.targets(), access, PATIENCE, |_| true).await;
    let (mut tracker, now) = (Tracker::default(), Instant::now());
    tracker.observe(assessment, members, now, PATIENCE);
    let step = Planner::default().forecast(Situation::new(assessment, desired, &tracker, now)).unwrap();

    ensemble.reconfig(&[ensemble.server_line(3, Role::Voter)], &[]).await.unwrap();
    let session =
        Session::open(ensemble.address(1).parse().unwrap(), &step.member.host, access, PATIENCE).await.unwrap();
    assert_eq!(reconfigure(&session, &step.action, &step.before).await, Outcome::Stale);
    assert_eq!(ensemble.committed().await.voters, [1, 3]);
}

/// A platform whose mode or Lease changes just as the source is asked for the n-th time, while its cache never does.
struct Fickle {
    desired: DesiredState,
    confirmations: usize,
    changes_at: usize,
    loses_lease: bool,
    stop: CancellationToken,
}

impl Platform for Fickle {
    fn cached_spec(&mut self, _: Option<&Membership>) -> Option<SpecSnapshot> {
        Some(SpecSnapshot::new(None, Ok(self.desired.clone())))
    }

    async fn read_spec(&mut self, _: Option<&Membership>) -> SpecSnapshot {
        self.confirmations += 1;
        let mut desired = self.desired.clone();
        if self.confirmations >= self.changes_at {
            self.stop.cancel();
            desired.mode = if self.loses_lease { desired.mode } else { Mode::Observe };
        }
        SpecSnapshot::new(None, Ok(desired))
    }

    async fn changed(&mut self) {
        std::future::pending().await
    }

    fn may_probe(&self, _: &Address) -> bool {
        false
    }

    fn owner(&self) -> Owner {
        owner()
    }

    fn is_alerting(&self) -> bool {
        false
    }

    fn may_act(&self) -> Result<(), Wait> {
        if self.loses_lease && self.stop.is_cancelled() { Err(STANDBY.because("")) } else { Ok(()) }
    }
}

#[tokio::test]
async fn a_change_of_mode_or_lease_at_the_last_moment_stops_the_step() {
    let ensemble = Ensemble::divergent().await;
    // The first visit that gets as far as a session only makes the znode.
    for (changes_at, loses_lease, opens_session) in [(1, false, false), (3, false, true), (2, true, true)] {
        let (zxid, stop) = (ensemble.zxid(1).await, CancellationToken::new());
        let platform =
            Fickle { desired: desired(&ensemble), confirmations: 0, changes_at, loses_lease, stop: stop.clone() };

        tokio::time::timeout(3 * PATIENCE, Engine::new(platform, LiveClient::default(), TIMING).run(stop))
            .await
            .unwrap();
        assert_eq!(ensemble.committed().await.voters, [1]);
        assert_eq!(ensemble.zxid(1).await != zxid, opens_session);
    }
}

/// A platform whose source never agrees with its cache, or that panics, until it is mended.
struct Faulty {
    desired: DesiredState,
    panics: bool,
    is_mended: Arc<AtomicBool>,
}

impl Platform for Faulty {
    fn cached_spec(&mut self, _: Option<&Membership>) -> Option<SpecSnapshot> {
        Some(SpecSnapshot::new(Some(1), Ok(self.desired.clone())))
    }

    async fn read_spec(&mut self, _: Option<&Membership>) -> SpecSnapshot {
        let is_mended = self.is_mended.load(Ordering::Relaxed);
        assert!(is_mended || !self.panics, "the panic that this scenario asks for");
        SpecSnapshot::new(Some(if is_mended { 1 } else { 2 }), Ok(self.desired.clone()))
    }

    async fn changed(&mut self) {
        std::future::pending().await
    }

    fn may_probe(&self, _: &Address) -> bool {
        false
    }

    fn may_act(&self) -> Result<(), Wait> {
        Ok(())
    }

    fn owner(&self) -> Owner {
        owner()
    }

    fn is_alerting(&self) -> bool {
        false
    }
}

#[tokio::test]
async fn a_step_that_is_always_overtaken_and_a_loop_that_panics_each_give_a_reason_back_off_and_recover() {
    let ensemble = Ensemble::divergent().await;
    for (panics, reason, voters) in [(false, "overtaken", 2), (true, "internal_error", 3)] {
        let (is_mended, stop) = (Arc::<AtomicBool>::default(), CancellationToken::new());
        let engine = Engine::new(
            Faulty { desired: desired(&ensemble), panics, is_mended: is_mended.clone() },
            LiveClient::default(),
            TIMING,
        );
        let reports = engine.reports();
        let watch = async {
            let waits =
                async || reports.borrow().as_ref()?.decision.wait().filter(|wait| wait.reason.name == reason).cloned();
            let wait = eventually(reason, waits).await;
            assert!(wait.reason.kind == WaitKind::Blocked && (panics || wait.due.is_some()), "{wait:?}");
            assert_eq!(ensemble.committed().await.voters.len(), voters - 1);
            is_mended.store(true, Ordering::Relaxed);
            eventually("a step", async || (ensemble.committed().await.voters.len() == voters).then_some(())).await;
            stop.cancel();
        };
        tokio::join!(engine.run(stop.clone()), watch);
    }
}
