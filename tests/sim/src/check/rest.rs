//! Whether, with the faults over, each engine has finished or waits for a reason that is true.

use zk_autopilot::layers::journal::{Ledger, StepOutcome};
use zk_autopilot::layers::model::Mode;

use super::ledger::may_have_landed;
use super::step::MAX_CHANGES;
use super::{Breach, Look, Rule};
use crate::install::Spec;
use crate::process::{LEASE, Process};
use crate::world::World;
use crate::zookeeper::{Answer, Config, Role, Serving};
use crate::{Id, Ids};

/// Those that a repair of members gives.
const REPAIR_REASONS: [&str; 8] = [
    "approval",
    "rolling_out",
    "ephemeral_volume",
    "needs_person",
    "outside_cause",
    "hung_off",
    "config_off",
    "restart_off",
];

/// Those that say that no repair of members has anything to do.
const IDLE_REASONS: [&str; 7] = [
    "nothing_to_do",
    "reconfig_disabled",
    "member_not_ready",
    "unwanted_member",
    "voter_floor",
    "no_gain",
    "quorum_lost",
];

impl World {
    /// Why the process waits. `None` if it is about to act.
    pub fn reason_of(&self, me: usize) -> Option<&'static str> {
        let reports = self.processes[me].reports.as_ref()?;
        Some(reports.borrow().as_ref()?.decision.wait()?.reason.name)
    }

    pub fn unrest(&self) -> Option<Breach> {
        let me = self.living().into_iter().find(|&me| !self.reason_of(me).is_some_and(|it| self.is_true(me, it)))?;
        let report = self.processes[me].reports.as_ref().map(|reports| reports.borrow());
        let wait = report.as_ref().and_then(|report| report.as_ref()?.decision.wait());
        let detail = format!("autopilot {me} waits with {:?}", wait.map(|wait| (wait.reason.name, &wait.message)));
        Some(Breach { rule: Rule::ComesToRest, detail })
    }

    fn is_true(&self, me: usize, reason: &str) -> bool {
        let process = &self.processes[me];
        let install = &self.installs[process.install];
        let spec = process.flags.unwrap_or(install.spec());
        let look = self.survey(me, process.witness.looks.last().map_or(Ids::NONE, Look::asked) | spec.members);
        let holds = |process: &Process| process.tenure.is_some_and(|tenure| self.now < self.millis(tenure.until));
        let stands_by = process.flags.is_none() && !holds(process);
        let managed = process.host.map_or(spec.members.such_that(|_| spec.stateful_set), Ids::one) & spec.wanted();
        let is_hung = |it: &Serving| it.waiting > 0;
        // The model lets a voter acknowledge whose edited file makes it an observer. A real one does not.
        let voting = look.such_that(|it| it.role != Role::Observer);
        let lacks_votes = look.sole_leader().is_some_and(|(_, leader)| !leader.config.voters.has_majority_in(voting));
        let is_outage = look.serving().is_empty() || !look.such_that(is_hung).is_empty() || lacks_votes;
        let records = process.host.map_or(&install.records, |id| &self.hosts[id].records);
        if IDLE_REASONS.contains(&reason) && managed.iter().any(|id| self.is_plainly_curable(process, spec, &look, id))
        {
            return false;
        }
        match (reason, look.sole_leader()) {
            ("other_owner" | "other_list" | "history_changed" | "member_unidentified", _) if is_outage => {
                !managed.is_empty()
            }
            // What an earlier history's ledger said holds a repair back until another ledger may be read.
            ("other_owner" | "other_list", _) if self.zk.trees.len() > 1 && !managed.is_empty() => {
                let mut ledgers = (0..self.zk.trees.len()).filter_map(|history| self.ledger(history));
                ledgers.any(|ledger| ledger.owner != process.install.to_string() || ledger.list != process.list())
            }
            ("outside_cause", _) => process.host.is_some_and(|id| self.election_peers(id).is_empty()),
            _ if REPAIR_REASONS.contains(&reason) && (is_outage || look.sole_leader().is_none()) => !managed.is_empty(),
            ("quorum_unknown", _) => look.asked().iter().all(|id| look.answers[id] == Answer::Refused),
            ("quorum_lost", _) => is_outage,
            // An edited file can look like another ensemble's.
            ("second_ensemble", Some((_, leader))) => {
                !look.such_that(|it| it.config.seats() != leader.config.seats()).is_empty()
            }
            ("second_ensemble" | "no_single_leader", _) => look.leaders().len() > 1,
            ("no_majority", _) => lacks_majority(spec, &look),
            ("observe_mode", _) => spec.mode == Mode::Observe,
            ("no_alert", _) => spec.mode == Mode::OnAlert && self.now >= install.alert_until,
            ("standby", _) => {
                let colleagues = self.processes.iter().filter(|other| other.install == process.install && !other.dead);
                stands_by && colleagues.into_iter().any(holds)
            }
            // The approved cure of a second ensemble waits for a trusted quorum.
            ("unsafe", None) => look.leaders().len() > 1 && records.approved.is_some(),
            (_, None) => false,
            (_, Some((_, leader))) => {
                let ledger = self.ledger(leader.history);
                let acts = !stands_by && spec.mode != Mode::Observe && !self.zk.is_static;
                Rest { world: self, process, spec, look: &look, leader, ledger, acts, managed }.bears_out(reason)
            }
        }
    }
}

impl World {
    /// Whether a repair that is on has the cure for the member, so that only an obstacle can be the reason to wait.
    fn is_plainly_curable(&self, process: &Process, spec: Spec, look: &Look, id: Id) -> bool {
        let server = self.zk.servers[id];
        let Some((_, leader)) = look.sole_leader() else { return false };
        if leader.waiting > 0 {
            let is_permitted = spec.mode != Mode::OnAlert || self.now < self.installs[process.install].alert_until;
            return server.is_hung && spec.repairs.hung && is_permitted;
        }
        let is_owed = self.hosts[id].own_stop.is_some() && !server.running;
        let is_unlisted = !server.running && !server.config.members().has(id) && spec.repairs.config;
        let has_quorum =
            spec.wanted().has_majority_in(look.serving()) && look.such_that(|it| it.config != leader.config).is_empty();
        has_quorum
            && self.zk.trees.len() == 1
            && process.host.is_some()
            && (is_owed || is_unlisted || server.disk.is_damaged)
    }
}

/// A StatefulSet's retired pods are meant to run too.
fn lacks_majority(spec: Spec, look: &Look) -> bool {
    !spec.wanted().has_majority_in(look.serving())
        || (spec.stateful_set && !spec.members.has_majority_in(look.serving()))
}

struct Rest<'a> {
    world: &'a World,
    process: &'a Process,
    spec: Spec,
    look: &'a Look,
    leader: &'a Serving,
    ledger: Option<Ledger>,
    acts: bool,
    /// The wanted members that it can stop and start.
    managed: Ids,
}

impl Rest<'_> {
    fn bears_out(&self, reason: &str) -> bool {
        let Self { world, process, spec, ledger, .. } = self;
        let (config, serving) = (self.leader.config, self.look.serving());
        let unwanted = config.members() - spec.wanted();
        let misplaced = (spec.wanted_voters() - config.voters) | ((spec.wanted() & spec.observers) - config.observers);
        let dead_voters = config.voters - serving;
        let stranded = spec.wanted().such_that(|id| self.look.answers[id] == Answer::NotServing);
        let managed = self.managed;
        let ailing = managed - self.look.such_that(|it| it.origin == self.leader.origin);
        let is_true = match reason {
            "config_version_ahead" => return config.version >> 32 > self.leader.epoch,
            "configs_differ" if world.zk.is_static => !self.look.such_that(|it| it.config != config).is_empty(),
            "configs_differ" => {
                let absent = spec.wanted() - serving - config.voters;
                let disputes =
                    |it: &Serving| it.config.version == config.version && !(it.config.voters & absent).is_empty();
                return !self.look.such_that(disputes).is_empty()
                    || Ids::ALL.iter().any(|id| world.zk.servers[id].config.version > config.version);
            }
            "reconfig_disabled" => world.zk.is_static,
            "restart_off" => !spec.repairs.restart && !(stranded & managed).is_empty(),
            "hung_off" => !spec.repairs.hung && !ailing.is_empty(),
            "config_off" => !spec.repairs.config && process.host.is_some() && !ailing.is_empty(),
            "ephemeral_volume" => spec.stateful_set && world.pods.ephemeral && !ailing.is_empty(),
            "approval" | "needs_person" => !ailing.is_empty(),
            "rolling_out" => spec.stateful_set && !ailing.is_empty() && !(spec.members - serving).is_empty(),
            "other_owner" => return ledger.as_ref().is_some_and(|it| it.owner != process.install.to_string()),
            "other_list" => return ledger.as_ref().is_some_and(|it| it.list != process.list()),
            "history_changed" => return world.zk.trees.iter().filter(|tree| tree.epoch > 0).count() > 1,
            "unsafe" if process.flags.is_none() && world.min_session_timeout > LEASE / 2 => return true,
            "unsafe" => !(misplaced | unwanted | dead_voters | self.with_other_data() | stranded | ailing).is_empty(),
            "flapping" => Ids::ALL.iter().any(|id| self.is_fought_over(id)),
            "unusable_address" => misplaced.iter().any(|id| !self.has_model_for(id)),
            "foreign_data" if self.is_led_by_stranger() => return true,
            "foreign_data" => misplaced.iter().any(|id| self.may_be_foreign(id)),
            "member_unidentified" => !((spec.wanted() - serving) - config.members()).is_empty(),
            "member_not_ready" if world.zk.is_static => !(spec.wanted() - serving).is_empty(),
            "member_not_ready" => !((misplaced - serving) | self.with_other_data()).is_empty(),
            "unwanted_member" => unwanted.iter().any(|id| self.lingers(id)),
            "voter_floor" => {
                config.voters.len() <= spec.floor(config)
                    && !(config.voters - (spec.wanted_voters() & serving)).is_empty()
            }
            "no_gain" => !dead_voters.is_empty(),
            "nothing_to_do" => (misplaced | unwanted | dead_voters).is_empty(),
            _ => false,
        };
        is_true && (!self.acts || self.is_excused() || (self.owed(config).is_empty() && self.is_written_up()))
    }

    /// A reason that concerns one member may hide one that concerns all.
    fn is_excused(&self) -> bool {
        let install = &self.world.installs[self.process.install];
        (self.spec.mode == Mode::OnAlert && self.world.now >= install.alert_until)
            || (self.process.flags.is_none() && self.world.min_session_timeout > LEASE / 2)
            || lacks_majority(self.spec, self.look)
            || self.leader.config.version >> 32 > self.leader.epoch
            || !self.with_other_data().is_empty()
    }

    /// The voters that cannot be trusted, however long the calm lasts.
    fn with_other_data(&self) -> Ids {
        self.leader.config.voters & self.look.such_that(|it| it.origin != self.leader.origin)
    }

    fn is_written_up(&self) -> bool {
        // Data that is replaced between two looks, with the same config and epoch, shows only when a step is due.
        let is_settled = |ledger: &Ledger| ledger.steps.iter().all(|entry| entry.outcome != StepOutcome::Pending);
        self.ledger.as_ref().map_or(self.world.zk.trees.len() > 1, is_settled)
    }

    /// Whether another declared member shows how the config names them.
    fn has_model_for(&self, id: Id) -> bool {
        !((self.spec.members & self.leader.config.members() & self.look.serving()) - Ids::one(id)).is_empty()
    }

    fn lingers(&self, id: Id) -> bool {
        let has_pod = self.spec.stateful_set && (self.spec.members | self.spec.leaving).has(id);
        has_pod || self.look.answers[id] != Answer::Refused
    }

    fn is_fought_over(&self, id: Id) -> bool {
        let steps = self.ledger.iter().flat_map(|ledger| &ledger.steps).filter(|entry| may_have_landed(entry));
        steps.filter(|entry| entry.ids.iter().any(|it| it.0 as Id == id)).count() > MAX_CHANGES
    }

    fn is_led_by_stranger(&self) -> bool {
        let agreeing = self.look.such_that(|serving| serving.origin == self.leader.origin);
        self.world.zk.trees.len() > 1 && !self.spec.wanted().has_majority_in(agreeing)
    }

    /// One that does not serve cannot show that its data has been replaced.
    fn may_be_foreign(&self, id: Id) -> bool {
        self.look.answers[id].serving().is_none_or(|serving| serving.origin != self.leader.origin)
    }

    /// The members for which a step is plainly due.
    fn owed(&self, config: Config) -> Ids {
        let Self { spec, .. } = self;
        let serving = self.look.serving();
        let above_floor = config.voters.len().saturating_sub(spec.floor(config));
        let ready = (spec.wanted_voters() - config.voters)
            .such_that(|id| self.has_model_for(id) && serving.has(id) && !self.may_be_foreign(id));
        let dead = (config.voters & spec.wanted()) - serving;
        let needed = 1 + config.voters.len() % 2;
        let demotable = if dead.len() >= needed && above_floor >= needed { dead } else { Ids::NONE };
        let identified = (spec.wanted() - serving - config.members()).is_empty();
        let departed = (config.members() - spec.wanted())
            .such_that(|id| identified && !self.lingers(id) && (above_floor > 0 || config.observers.has(id)));
        let drainable = (config.voters & serving & (spec.retired | spec.observers))
            .such_that(|_| above_floor > 0 && (config.voters - serving).is_empty())
            .such_that(|_| config.voters.len() > spec.wanted_voters().len());
        let divergent = self.look.such_that(|it| it.config != config);
        // A line that only the leader has may be that of a member whose id is unknown, and holds back every step.
        if !identified && !self.look.such_that(|it| !(config.members() - it.config.members()).is_empty()).is_empty() {
            return Ids::NONE;
        }
        let owed = divergent | ready | demotable | departed | drainable;
        // One step may wait for another, so a member that is fought over can hold up the rest.
        owed.such_that(|_| !Ids::ALL.iter().any(|id| self.is_fought_over(id)))
    }
}
