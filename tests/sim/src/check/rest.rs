//! Whether, with the faults over, each pilot has finished or waits for a reason that is true.

use zk_autopilot::ledger::{Ledger, Verdict};
use zk_autopilot::orders::Mode;
use zk_autopilot::plan::WaitReason;

use super::ledger::may_have_landed;
use super::step::MAX_CHANGES;
use super::{Breach, Look, Rule};
use crate::install::Spec;
use crate::process::{LEASE, Process};
use crate::world::World;
use crate::zookeeper::{Answer, Config, Serving};
use crate::{Id, Ids};

impl World {
    /// Why the process waits. `None` if it is about to act.
    pub fn reason_of(&self, me: usize) -> Option<WaitReason> {
        let reports = self.processes[me].reports.as_ref()?;
        Some(reports.borrow().as_ref()?.decision.wait()?.reason)
    }

    pub fn unrest(&self) -> Option<Breach> {
        let me = self.living().into_iter().find(|&me| !self.reason_of(me).is_some_and(|it| self.is_true(me, it)))?;
        let detail = format!("autopilot {me} waits with {:?}", self.reason_of(me));
        Some(Breach { rule: Rule::ComesToRest, detail })
    }

    fn is_true(&self, me: usize, reason: WaitReason) -> bool {
        let process = &self.processes[me];
        let install = &self.installs[process.install];
        let spec = process.flags.unwrap_or(install.spec());
        let look = self.survey(me, process.witness.looks.last().map_or(Ids::NONE, Look::asked) | spec.members);
        let holds = |process: &Process| process.tenure.is_some_and(|tenure| self.now < self.millis(tenure.until));
        let stands_by = process.flags.is_none() && !holds(process);
        match (reason, look.sole_leader()) {
            (WaitReason::QuorumUnknown, _) => look.asked().iter().all(|id| look.answers[id] == Answer::Refused),
            (WaitReason::QuorumLost, _) => look.serving().is_empty(),
            (WaitReason::SecondEnsemble | WaitReason::NoSingleLeader, _) => look.leaders().len() > 1,
            (WaitReason::NoMajority, _) => lacks_majority(spec, &look),
            (WaitReason::ObserveMode, _) => spec.mode == Mode::Observe,
            (WaitReason::NoAlert, _) => spec.mode == Mode::OnAlert && self.now >= install.alert_until,
            (WaitReason::Standby, _) => {
                let colleagues = self.processes.iter().filter(|other| other.install == process.install && !other.dead);
                stands_by && colleagues.into_iter().any(holds)
            }
            (_, None) => false,
            (_, Some((_, leader))) => {
                let ledger = self.ledger(leader.history);
                let acts = !stands_by && spec.mode != Mode::Observe;
                Rest { world: self, process, spec, look: &look, leader, ledger, acts }.bears_out(reason)
            }
        }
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
}

impl Rest<'_> {
    fn bears_out(&self, reason: WaitReason) -> bool {
        let Self { world, process, spec, ledger, .. } = self;
        let (config, serving) = (self.leader.config, self.look.serving());
        let unwanted = config.members() - spec.wanted();
        let misplaced = (spec.wanted_voters() - config.voters) | ((spec.wanted() & spec.observers) - config.observers);
        let dead_voters = config.voters - serving;
        let is_true = match reason {
            WaitReason::OtherOwner => return ledger.as_ref().is_some_and(|it| it.owner != process.install.to_string()),
            WaitReason::OtherList => return ledger.as_ref().is_some_and(|it| it.list != process.list()),
            WaitReason::HistoryChanged => return world.zk.trees.iter().filter(|tree| tree.epoch > 0).count() > 1,
            WaitReason::Unsafe if process.flags.is_none() && world.min_session_timeout > LEASE / 2 => return true,
            WaitReason::Unsafe => !(misplaced | unwanted | dead_voters).is_empty(),
            WaitReason::Flapping => Ids::ALL.iter().any(|id| self.is_fought_over(id)),
            WaitReason::UnusableAddress => misplaced.iter().any(|id| !self.has_model_for(id)),
            WaitReason::ForeignData if self.is_led_by_stranger() => return true,
            WaitReason::ForeignData => misplaced.iter().any(|id| self.may_be_foreign(id)),
            WaitReason::MemberUnidentified => !((spec.wanted() - serving) - config.members()).is_empty(),
            WaitReason::MemberNotReady => !(misplaced - serving).is_empty(),
            WaitReason::UnwantedMember => unwanted.iter().any(|id| self.lingers(id)),
            WaitReason::VoterFloor => {
                config.voters.len() <= spec.floor(config)
                    && !(config.voters - (spec.wanted_voters() & serving)).is_empty()
            }
            WaitReason::NoGain => !dead_voters.is_empty(),
            WaitReason::NothingToDo => (misplaced | unwanted | dead_voters).is_empty(),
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
    }

    fn is_written_up(&self) -> bool {
        // Data that is replaced between two looks, with the same config and epoch, shows only when a step is due.
        let is_settled = |ledger: &Ledger| ledger.steps.iter().all(|entry| entry.outcome != Verdict::Pending);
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
        let owed = ready | demotable | departed | drainable;
        // One step may wait for another, so a member that is fought over can hold up the rest.
        owed.such_that(|_| !Ids::ALL.iter().any(|id| self.is_fought_over(id)))
    }
}
