//! Runs the planner against a sketch on a simulated clock, and tells what it did.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use zk_autopilot::layers::engine::STEP_FAILED;
use zk_autopilot::layers::journal::{AdoptCommand, HISTORY_CHANGED, Ledger, OTHER_OWNER, Owner, StepOutcome};
use zk_autopilot::layers::model::{
    Action, Consents, DeclaredMember, DesiredState, Intent, LocalMember, MemberList, Mode, PodState, Policy,
    StatefulSetState, Wait,
};
use zk_autopilot::layers::planner::{Decision, Notes, Planner, Step, needs_ledger_sync, notes, update_ledger};
use zk_autopilot::layers::track::{ClusterSize, Situation, Tracker};
use zk_exporter::access::Access;
use zk_exporter::assess::{Observations, Recollection, Verdict};
use zk_exporter::discover::{Dial, Origin, Target};
use zk_exporter::membership::{Seat, ServerId};
use zk_exporter::probe::Probe;

use crate::sketch::{Sketch, address};

const INTERVAL: u64 = 5;

pub struct Story {
    pub world: Sketch,
    pub members: MemberList,
    pub policy: Policy,
    pub consents: Consents,
    pub planner: Planner,
    pub awaits_alert: bool,
    pub ledger: Ledger,
    /// The member that it runs beside, if it does.
    pub local: Option<LocalMember>,
    /// Alters the probes of each look.
    pub distort: fn(&mut Vec<Probe>),
    pub assessment: Verdict,
    recollection: Recollection,
    tracker: Tracker,
    start: Instant,
    second: u64,
}

pub fn listed(members: &[i64], observers: &[i64], retired: &[i64]) -> MemberList {
    let addresses = |ids: &[i64]| ids.iter().copied().map(address).collect::<Vec<_>>();
    MemberList::from_lists(&addresses(members), &addresses(observers), &addresses(retired)).unwrap()
}

/// Members 1 to `replicas`, and pods beyond them.
pub fn stateful_set(replicas: i64, beyond: &[(i64, PodState)]) -> MemberList {
    let entry = |(id, pod)| {
        let intent = if pod == PodState::Replica { Intent::Voter } else { Intent::Unwanted };
        DeclaredMember { address: address(id), dial: Dial::ByName, intent, pod: Some(pod) }
    };
    MemberList::new((1..=replicas).map(|id| (id, PodState::Replica)).chain(beyond.iter().copied()).map(entry).collect())
        .unwrap()
}

impl Story {
    pub fn new(world: Sketch, members: MemberList) -> Self {
        let owner = Owner::new(String::new(), String::new(), AdoptCommand::Separate(String::new()));
        let (policy, consents, planner, assessment, recollection, tracker) = Default::default();
        Self {
            world,
            members,
            policy,
            consents,
            planner,
            awaits_alert: false,
            ledger: Ledger::new(&owner, "h".into()),
            local: None,
            distort: |_| {},
            assessment,
            recollection,
            tracker,
            start: Instant::now(),
            second: 0,
        }
    }

    fn now(&self) -> Instant {
        self.start + Duration::from_secs(self.second)
    }

    /// As if ZooKeeper had refused `step`.
    pub fn refuse(&mut self, step: &Step, seconds: u64) {
        let wait = STEP_FAILED.because("refused").until(self.now() + Duration::from_secs(seconds));
        self.tracker.back_off(Some(step), wait);
    }

    /// As if a session had failed.
    pub fn fail_session(&mut self, seconds: u64) {
        self.tracker.back_off(None, STEP_FAILED.because("no session").until(self.now() + Duration::from_secs(seconds)));
    }

    /// What it plans once a session has found that the ensemble is not its own.
    pub fn disown(&mut self) -> Result<Step, Wait> {
        self.tracker.ledger.block(OTHER_OWNER.because("It is another's."), self.now());
        self.ask(|situation| self.planner.plan(situation))
    }

    /// The next look follows a session that has found no ledger, or another.
    pub fn miss_ledger(&mut self) {
        self.tracker.ledger.block(HISTORY_CHANGED.because("It has gone."), self.now());
    }

    /// What it decides under a hold.
    pub fn held(&self, hold: Wait) -> Decision {
        let mut desired = DesiredState::new(Mode::Repair, self.policy, MemberList::default(), Access::default());
        desired.hold = Some(hold);
        self.ask(|situation| Decision::make(self.planner, situation, &desired, Ok(())))
    }

    pub fn would_open_session(&self) -> bool {
        self.ask(needs_ledger_sync)
    }

    fn their_now(&self) -> Timestamp {
        Timestamp::from_second(self.second as i64).unwrap()
    }

    /// A new process, which knows only the ledger.
    pub fn restart(&mut self) {
        (self.tracker, self.recollection) = Default::default();
    }

    pub fn skip(&mut self, seconds: u64) {
        self.second += seconds;
    }

    pub fn look(&mut self) -> Result<Step, Wait> {
        let declared = self.members.targets();
        let undeclared = self.world.config.keys().filter(|&&id| self.members.entry(&address(id)).is_none());
        let found =
            undeclared.map(|&id| Target { origin: Origin::Config(ServerId(id)), ..Target::declared(address(id)) });
        let probe = |target: Target| {
            let id = target.address.host.to_string()[2..].parse().unwrap_or(-1);
            Probe::from_replies(target, |word| self.world.reply(id, word))
        };
        let mut probes: Vec<_> = declared.into_iter().chain(found).map(probe).collect();
        (self.distort)(&mut probes);
        let observations = Observations::new(probes.into_iter().map(Into::into).collect(), self.now(), self.now());
        self.assessment = Verdict::new(observations, &self.recollection);
        self.recollection.keep(&self.assessment);
        self.tracker.local.observe(self.local.clone().map(Ok), &self.assessment, self.now());
        self.assessment = self.tracker.amend(std::mem::take(&mut self.assessment), &self.members);
        self.tracker.observe(&self.assessment, &self.members, self.now(), Duration::from_secs(4 * INTERVAL));
        let mut ledger = self.ledger.clone();
        self.ask(|situation| update_ledger(situation, &mut ledger));
        self.ledger = ledger;
        self.tracker.ledger.learn(self.ledger.clone(), (self.their_now(), self.now()));
        self.ask(|situation| self.planner.plan(situation))
    }

    fn ask<T>(&self, question: impl FnOnce(Situation<'_>) -> T) -> T {
        let desired = DesiredState::new(Mode::Repair, self.policy, MemberList::default(), Access::default());
        let mut situation = Situation::new(&self.assessment, &desired, &self.tracker, self.now());
        (situation.members, situation.consents, situation.awaits_alert) =
            (&self.members, &self.consents, self.awaits_alert);
        question(situation)
    }

    /// Whether it would open a session if no member were on record as foreign.
    pub fn would_record_foreign(&mut self, has_held_ledger: bool) -> bool {
        self.ledger.foreign.clear();
        self.tracker.ledger.learn(self.ledger.clone(), (self.their_now(), self.now()));
        if !has_held_ledger {
            self.tracker.ledger.expect_new_history();
        }
        self.ask(needs_ledger_sync)
    }

    pub fn notes(&self) -> Notes {
        self.ask(notes)
    }

    pub fn redeploy(&mut self, change: impl FnOnce(&mut StatefulSetState)) {
        let mut set = self.members.stateful_set().unwrap().clone();
        change(&mut set);
        self.members = self.members.clone().with_stateful_set(set);
    }

    /// As if pravega's znode had just been read.
    pub fn read_size(&mut self, znode: &str) {
        self.tracker.cluster_size =
            Some(ClusterSize::new(Some(znode.as_bytes()), self.members.stateful_set().unwrap(), self.now()));
    }

    /// Records the step, as is done before it is sent.
    pub fn begin(&mut self, step: &Step) {
        self.ledger.begin(step, self.assessment.config.as_ref().unwrap(), "test", self.their_now());
    }

    /// A pod within the replicas is made again at once, and its member is in the state that it was in.
    fn evict(&mut self, action: &Action) {
        let uid = &action.instance().unwrap().uid;
        let set_aside = if let Action::SetDataAside(_, aside) = action { Some(aside) } else { None };
        self.redeploy(|set| {
            let replicas = set.ordinals.clone();
            set.pods.retain(|_, pod| pod.uid != *uid || replicas.contains(&pod.ordinal));
            set.pods.iter_mut().map(|(_, it)| it).filter(|pod| pod.uid == *uid).for_each(|pod| pod.uid.push('+'));
            let old = set_aside.iter().flat_map(|aside| &aside.claims);
            for claim in
                set.claims.iter_mut().flat_map(|(_, it)| it).filter(|it| old.clone().any(|old| old.uid == it.uid))
            {
                (claim.uid, claim.terminating) = (format!("{}+", claim.uid), false);
            }
        });
    }

    pub fn forecast(&self) -> Option<Step> {
        self.ask(|situation| self.planner.forecast(situation))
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
                    told.push(format!("{}s {} {}", self.second - from, step.kind.name, step.id));
                    let before = self.world.clone();
                    self.apply(&step);
                    check(&before, &step, &self.world);
                }
                Err(wait) if self.second >= from + seconds => {
                    return [told, vec![wait.reason.name.to_owned()]].concat().join(", ");
                }
                Err(_) => self.second += INTERVAL,
            }
        }
    }

    fn apply(&mut self, step: &Step) {
        match step.action.instance() {
            Some(_) => self.evict(&step.action),
            None => self.reconfigure(step),
        }
        self.begin(step);
        self.ledger.steps.last_mut().unwrap().conclude(StepOutcome::Applied, None);
        self.ledger.follow_config(&step.result());
        self.tracker.applied(step, &step.before);
    }

    fn reconfigure(&mut self, step: &Step) {
        let (world, (joining, leaving)) = (&mut self.world, step.action.changes());
        assert_eq!(step.before.version.0, world.version);
        let before = world.config.clone();
        world.config.retain(|id, _| !leaving.contains(&ServerId(*id)));
        world.config.extend(joining.iter().map(|server| (server.id.0, server.seat == Seat::Voter)));
        world.version += 1;
        world.edited.clear();

        let voters = world.voters();
        let acking: Vec<_> =
            voters.iter().filter(|&id| world.is_connected(*id) && before.get(id) != Some(&false)).collect();
        assert!(acking.len() > voters.len() / 2, "ZooKeeper would answer NewConfigNoQuorum to {step:?}");
        if !voters.contains(&world.leader) {
            (world.leader, world.epoch) = (*acking[0], world.epoch + 1);
        }
    }
}
