//! A program that was written against release 0.1.0. Never change it: if it stops building or passing, so do others.
//!
//! It has what cargo-semver-checks does not see, such as the types of fields and arguments, and what the calls do.

mod literals;
mod matches;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use zk_autopilot::act::{Desk, Link, Outcome, Stored};
use zk_autopilot::ledger::{Ledger, Verdict};
use zk_autopilot::pilot::{Brief, Decision, Host, Pilot, Timing};
use zk_autopilot::plan::{Memory, Situation, Step, StepKind, Wait, WaitReason, forecast, plan};
use zk_exporter::access::Access;
use zk_exporter::assess::{Assessment, FindingKind, Member, Recollection, assess};
use zk_exporter::discover::{Address, Target};
use zk_exporter::membership::Membership;
use zk_exporter::probe::{Probe, Word};

/// zk1 leads alone, and zk2 follows without a vote until a reconfig arrives.
#[derive(Clone)]
struct World {
    config: Rc<RefCell<Membership>>,
    ledger: Rc<RefCell<Option<Stored>>>,
    seen: Option<Membership>,
}

impl World {
    fn assess(&self, targets: &[Target]) -> Assessment {
        let config = self.config.borrow();
        let lines: String = config.servers.values().map(|server| format!("{server}\n")).collect();
        let probe = |(id, target): (usize, &Target)| {
            let role = if id == 1 { "leader" } else { "follower" };
            Probe::from_replies(target.clone(), |word| {
                Ok(match word {
                    Word::Ruok => "imok".to_owned(),
                    Word::Srvr => {
                        format!("Zookeeper version: 3.9.3-0\nZxid: 0x100000009\nMode: {role}\nNode count: 5\n")
                    }
                    Word::Mntr => format!("zk_server_state\t{role}\nzk_synced_followers\t1\n"),
                    Word::Conf => format!(
                        "clientPort=2181\nserverId={id}\nelectionPort=3888\nquorumPort=2888\nmembership: \n{lines}version={}",
                        config.version
                    ),
                })
            })
        };
        assess((1..).zip(targets).map(probe).collect(), &Recollection::default())
    }
}

impl Link for World {
    type Desk = Self;

    async fn probe(
        &mut self,
        targets: &[Target],
        _: &Access,
        _: Duration,
        _: impl Fn(&Address) -> bool + Send,
    ) -> Assessment {
        let assessment = self.assess(targets);
        self.seen.clone_from(&assessment.config);
        assessment
    }

    fn config(&self) -> Option<&Membership> {
        self.seen.as_ref()
    }

    fn forget(&mut self) {}

    async fn open(&self, _: &Member, _: &Access, _: Duration) -> Result<Self, Wait> {
        Ok(self.clone())
    }

    fn random(&mut self) -> u64 {
        7
    }

    fn wall_time(&self) -> Timestamp {
        Timestamp::now()
    }
}

impl Desk for World {
    fn timeout(&self) -> Duration {
        Duration::from_secs(5)
    }

    async fn read(&self) -> Result<Option<Stored>, Wait> {
        Ok(self.ledger.borrow().clone())
    }

    async fn create(&self, ledger: Vec<u8>) -> Result<(), Wait> {
        self.write(ledger, -1).await.map(drop)
    }

    async fn write(&self, ledger: Vec<u8>, version: i32) -> Result<i32, Wait> {
        self.ledger.replace(Some((ledger, version + 1)));
        Ok(version + 1)
    }

    async fn lock(&self, _: &str) -> Result<Option<Timestamp>, Wait> {
        Ok(Some(Timestamp::now()))
    }

    async fn reconfigure(&self, step: &Step) -> Outcome {
        self.config.replace(step.result.clone());
        self.config.borrow_mut().version.0 += 1;
        Outcome::Applied
    }

    async fn close(self) {}
}

struct Flags;

impl Host for Flags {
    fn brief(&mut self, _: Option<&Membership>) -> Option<Brief> {
        Some(literals::brief())
    }

    async fn confirm(&mut self, _: Option<&Membership>) -> Brief {
        literals::brief()
    }

    async fn changed(&mut self) {
        std::future::pending().await
    }

    fn may_probe(&self, _: &Address) -> bool {
        true
    }

    fn permit(&self) -> Result<(), Wait> {
        Ok(())
    }

    fn charter(&self) -> zk_autopilot::ledger::Charter {
        literals::charter()
    }
}

#[tokio::main]
async fn main() {
    let config: Membership = "server.1=zk1:2888:3888;2181\nversion=100000000".parse().unwrap();
    let world = World { config: Rc::new(config.into()), ledger: Rc::default(), seen: None };
    let orders = literals::brief().orders.unwrap();
    let (assessment, mut memory, now) = (&world.assess(&orders.roster.targets()), Memory::default(), Instant::now());
    assert!(assessment.finding(FindingKind::MemberNotVoting).is_some());

    memory.observe(assessment, &orders.roster, now, Duration::MAX);
    let policy = &zk_autopilot::orders::Policy::default();
    let situation = Situation { assessment, roster: &orders.roster, policy, memory: &memory, awaits_alert: false, now };
    assert_eq!(plan(situation).unwrap_err().reason, WaitReason::Stabilizing);
    assert_eq!(forecast(situation).unwrap().joining[0].to_string(), "server.2=zk2:2888:3888:participant;0.0.0.0:2181");

    let second = Duration::from_secs(1);
    let timing = Timing { interval: second, probe_timeout: second, session_timeout: second, lease_duration: None };
    let mut pilot = Pilot::new(Flags, world.clone(), timing);
    for _ in 0..4 {
        pilot.cycle(&CancellationToken::new()).await;
    }
    let report = pilot.reports().borrow().clone().unwrap();
    assert!(matches!(&report.decision, Decision::Wait { wait, next: None } if wait.reason == WaitReason::NothingToDo));
    assert_eq!(report.step_counts, [((StepKind::Add, Verdict::Applied), 1)].into());
    let stored = world.ledger.take().unwrap().0;
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&stored).unwrap()["format"], 1);
    assert_eq!(Ledger::decode(&stored).unwrap().steps, report.steps);

    literals::check(report);
    matches::check();
    println!("The program that was written against release 0.1.0 works.");
}
