//! Runs the planner against a sketch on a simulated clock, and tells what it did.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use zk_autopilot::ledger::{Charter, Ledger, Verdict};
use zk_autopilot::orders::{Deployment, Entry, Intent, PodState, Policy, Roster};
use zk_autopilot::plan::{
    Eviction, Memory, Notes, Plan, Situation, SizeReading, Step, WaitReason, forecast, notes, plan, settled_config,
    tidy,
};
use zk_exporter::assess::{Assessment, Recollection, assess};
use zk_exporter::discover::{Dial, Origin, Target};
use zk_exporter::membership::{Seat, ServerId};
use zk_exporter::probe::Probe;

use crate::sketch::{Sketch, address};

const INTERVAL: u64 = 5;

pub struct Story {
    pub world: Sketch,
    pub roster: Roster,
    pub policy: Policy,
    pub awaits_alert: bool,
    pub ledger: Ledger,
    /// Alters the probes of each look.
    pub distort: fn(&mut Vec<Probe>),
    assessment: Assessment,
    recollection: Recollection,
    memory: Memory,
    start: Instant,
    second: u64,
}

pub fn listed(members: &[i64], observers: &[i64], retired: &[i64]) -> Roster {
    let addresses = |ids: &[i64]| ids.iter().copied().map(address).collect::<Vec<_>>();
    Roster::from_lists(&addresses(members), &addresses(observers), &addresses(retired)).unwrap()
}

/// Members 1 to `replicas`, and pods beyond them.
pub fn stateful_set(replicas: i64, beyond: &[(i64, PodState)]) -> Roster {
    let entry = |(id, pod)| {
        let intent = if pod == PodState::Replica { Intent::Voter } else { Intent::Unwanted };
        Entry { address: address(id), dial: Dial::ByName, intent, pod: Some(pod) }
    };
    Roster::new((1..=replicas).map(|id| (id, PodState::Replica)).chain(beyond.iter().copied()).map(entry).collect())
        .unwrap()
}

impl Story {
    pub fn new(world: Sketch, roster: Roster) -> Self {
        let (policy, assessment, recollection, memory) = Default::default();
        Self {
            world,
            roster,
            policy,
            awaits_alert: false,
            ledger: Ledger::new(&Charter::default(), "h".into()),
            distort: |_| {},
            assessment,
            recollection,
            memory,
            start: Instant::now(),
            second: 0,
        }
    }

    fn now(&self) -> Instant {
        self.start + Duration::from_secs(self.second)
    }

    /// As if ZooKeeper had refused `step`.
    pub fn refuse(&mut self, step: &Step, seconds: u64) {
        let wait = WaitReason::StepFailed.because("refused").until(self.now() + Duration::from_secs(seconds));
        self.memory.set_back(Some(step), wait);
    }

    fn their_now(&self) -> Timestamp {
        Timestamp::from_second(self.second as i64).unwrap()
    }

    /// A new process, which knows only the ledger.
    pub fn restart(&mut self) {
        (self.memory, self.recollection) = Default::default();
    }

    pub fn skip(&mut self, seconds: u64) {
        self.second += seconds;
    }

    pub fn look(&mut self) -> Plan {
        let declared = self.roster.targets();
        let undeclared = self.world.config.keys().filter(|&&id| self.roster.entry(&address(id)).is_none());
        let found =
            undeclared.map(|&id| Target { origin: Origin::Config(ServerId(id)), ..Target::declared(address(id)) });
        let probe = |target: Target| {
            let id = target.address.host.to_string()[2..].parse().unwrap_or(-1);
            Probe::from_replies(target, |word| self.world.reply(id, word))
        };
        let mut probes = declared.into_iter().chain(found).map(probe).collect();
        (self.distort)(&mut probes);
        self.assessment = assess(probes, &self.recollection);
        self.recollection.update(&self.assessment);
        self.memory.observe(&self.assessment, &self.roster, self.now(), Duration::from_secs(4 * INTERVAL));
        settled_config(&self.assessment).into_iter().for_each(|config| self.ledger.settle(config));
        self.memory.reconcile_strays(&mut self.ledger.foreign);
        let mut ledger = self.ledger.clone();
        tidy(self.situation(), &mut ledger);
        self.ledger = ledger;
        self.memory.custody.learn(self.ledger.clone(), (self.their_now(), self.now()));
        plan(self.situation())
    }

    fn situation(&self) -> Situation<'_> {
        let Self { assessment, roster, policy, memory, .. } = self;
        Situation { assessment, roster, policy, memory, awaits_alert: self.awaits_alert, now: self.now() }
    }

    pub fn notes(&self) -> Notes {
        notes(self.situation())
    }

    pub fn redeploy(&mut self, change: impl FnOnce(&mut Deployment)) {
        let mut deployment = self.roster.deployment().unwrap().clone();
        change(&mut deployment);
        self.roster = self.roster.clone().deployed_as(deployment);
    }

    /// As if pravega's znode had just been read.
    pub fn read_size(&mut self, znode: &str) {
        self.memory.size =
            Some(SizeReading::new(Some(znode.as_bytes()), self.roster.deployment().unwrap(), self.now()));
    }

    /// Records the step, as is done before it is sent.
    pub fn begin(&mut self, step: &Step) {
        self.ledger.begin(step, self.assessment.config.as_ref().unwrap(), "test", self.their_now());
    }

    /// A pod within the replicas is made again at once, and its member is in the state that it was in.
    fn evict(&mut self, Eviction { uid, set_aside, .. }: &Eviction) {
        self.redeploy(|deployment| {
            let replicas = deployment.ordinals.clone();
            deployment.pods.retain(|_, pod| pod.uid != *uid || replicas.contains(&pod.ordinal));
            deployment.pods.values_mut().filter(|pod| pod.uid == *uid).for_each(|pod| pod.uid.push('+'));
            let old = set_aside.iter().flat_map(|aside| &aside.claims);
            for claim in deployment.claims.values_mut().flatten().filter(|it| old.clone().any(|old| old.uid == it.uid))
            {
                (claim.uid, claim.terminating) = (format!("{}+", claim.uid), false);
            }
        });
    }

    pub fn forecast(&self) -> Option<Step> {
        forecast(self.situation())
    }

    /// The steps of the next `seconds` with their times, and then the reason for waiting: `10s add 2, nothing_to_do`.
    pub fn run(&mut self, seconds: u64) -> String {
        self.run_checked(seconds, |_, _, _| {})
    }

    /// `check` is given the world before and after each step.
    pub fn run_checked(&mut self, seconds: u64, mut check: impl FnMut(&Sketch, &Step, &Sketch)) -> String {
        let (from, mut told) = (self.second, Vec::new());
        loop {
            assert!(told.len() < 50, "it does not settle: {told:?}");
            match self.look() {
                Ok(step) => {
                    told.push(format!("{}s {} {}", self.second - from, step.kind, step.id));
                    let before = self.world.clone();
                    self.apply(&step);
                    check(&before, &step, &self.world);
                }
                Err(wait) if self.second >= from + seconds => {
                    return [told, vec![wait.reason.to_string()]].concat().join(", ");
                }
                Err(_) => self.second += INTERVAL,
            }
        }
    }

    fn apply(&mut self, step: &Step) {
        match &step.eviction {
            Some(eviction) => self.evict(eviction),
            None => self.reconfigure(step),
        }
        self.begin(step);
        self.ledger.steps.last_mut().unwrap().conclude(Verdict::Applied, None);
        self.ledger.settle(&step.result);
        self.memory.applied(step);
    }

    fn reconfigure(&mut self, step: &Step) {
        let world = &mut self.world;
        assert_eq!(step.from_version.0, world.version);
        let before = world.config.clone();
        world.config.retain(|id, _| !step.leaving.contains(&ServerId(*id)));
        world.config.extend(step.joining.iter().map(|server| (server.id.0, server.seat == Seat::Voter)));
        world.version += 1;

        let voters = world.voters();
        let acking: Vec<_> =
            voters.iter().filter(|&id| world.is_connected(*id) && before.get(id) != Some(&false)).collect();
        assert!(acking.len() > voters.len() / 2, "ZooKeeper would answer NewConfigNoQuorum to {step:?}");
        if !voters.contains(&world.leader) {
            (world.leader, world.epoch) = (*acking[0], world.epoch + 1);
        }
    }
}
