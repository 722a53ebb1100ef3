//! Whether a step is one that the spec, and what its sender has seen, call for.

use zk_autopilot::layers::model::Mode;

use super::{Judgement, Look, Rule, Sent, Witness, require};
use crate::install::{COOLDOWN, DEAD_AFTER, MIN_VOTERS, REMOVE_AFTER, STABLE_FOR, Spec};
use crate::world::World;
use crate::zookeeper::{Answer, Config, Serving};
use crate::{Id, Ids};

/// A member that has been changed more often than this is left alone. No run lasts an hour.
pub const MAX_CHANGES: usize = 4;

impl Spec {
    pub(super) fn floor(&self, config: Config) -> usize {
        let declares_fewer = self.stateful_set || !(self.retired & config.voters).is_empty();
        if declares_fewer { MIN_VOTERS.min(self.wanted().len()) } else { MIN_VOTERS }
    }
}

impl Sent {
    pub(super) fn touched(&self) -> Ids {
        self.change.voters | self.change.observers | self.change.leaving
    }
}

struct Case<'a> {
    world: &'a World,
    sent: &'a Sent,
    spec: Spec,
    witness: &'a Witness,
    look: &'a Look,
    leader: (Id, &'a Serving),
    old: Config,
    new: Config,
}

pub(super) fn judge(world: &World, sent: &Sent, spec: Spec) -> Judgement {
    let witness = &world.processes[sent.by].witness;
    let look = witness.looks.last().expect("an engine looks before it acts");
    require(spec.mode != Mode::Observe, Rule::ObserveWritesNothing, format_args!("a step in Observe mode"))?;
    require(!world.zk.is_static, Rule::OneConfig, format_args!("a reconfig of static lists"))?;
    let Some(leader) = look.sole_leader() else {
        return require(false, Rule::OneLeader, format_args!("it saw the leaders {:?}", look.leaders()));
    };
    let (old, new) = (leader.1.config, sent.change.made_to(leader.1.config));
    let others = look.such_that(|serving| serving.config.seats() != old.seats());
    // The one step beside another config is to commit one that members hold.
    let recommits = !look.such_that(|serving| serving.config.seats() == new.seats()).is_empty();
    require(others.is_empty() || recommits, Rule::OneConfig, format_args!("it saw {others:?} with another config"))?;
    let is_called_for =
        old.seats() != new.seats() || look.such_that(|it| it.config == old) != look.serving() || leader.1.closings > 0;
    require(
        is_called_for,
        Rule::OnlyWhatIsWanted,
        format_args!("a reconfig that changes nothing, with no sign of a need"),
    )?;
    require(witness.has_seen_majority(leader.1), Rule::Majority, format_args!("it never saw a majority"))?;

    let agreed = |look: &Look| look.has_majority_with(leader.1.origin);
    let usurps = witness.has_seen_apart(leader.0, leader.1.origin) && !witness.looks.iter().any(agreed);
    require(!usurps, Rule::NoForeignLeader, format_args!("{} leads with the data of another history", leader.0))?;

    let case = Case { world, sent, spec, witness, look, leader, old, new };
    (sent.change.voters | (sent.change.observers - old.members())).iter().try_for_each(|id| case.admission(id))?;
    ((old.voters - new.voters) | sent.change.leaving).iter().try_for_each(|id| case.loss(id))?;
    case.arithmetic()?;
    case.pace()
}

impl Case<'_> {
    fn drains(&self) -> bool {
        !((self.old.voters - self.new.voters) & self.look.serving()).is_empty()
    }

    /// The serving observers that it takes out of the config, to add them as voters.
    fn detaches(&self) -> Ids {
        self.sent.change.leaving & self.old.observers & self.look.serving() & self.spec.wanted_voters()
    }

    /// Whether it adds a member whose last step was a detach.
    fn finishes(&self) -> bool {
        let added = self.sent.change.voters - self.old.members();
        let mut earlier = self.world.landed_on(self.sent.history).filter(|(sent, _)| sent.at <= self.sent.decided);
        let last = earlier.rfind(|(sent, _)| !(sent.touched() & added).is_empty());
        let detached = last.map_or(Ids::NONE, |(sent, before)| sent.change.leaving & before.observers);
        !(added & (detached | self.world.perhaps_detached(self.sent))).is_empty()
    }

    /// Whether it gives a wanted member that a step has removed a place again, and no vote.
    fn readmits(&self, id: Id) -> bool {
        (self.sent.change.observers & self.spec.wanted()).has(id)
            && !self.old.members().has(id)
            && self.world.may_have_removed(self.sent.history, id)
    }

    fn admission(&self, id: Id) -> Judgement {
        if self.readmits(id) {
            return Ok(());
        }
        let wanted = if self.sent.change.observers.has(id) {
            self.spec.wanted() & self.spec.observers
        } else {
            self.spec.wanted_voters()
        };
        require(wanted.has(id), Rule::OnlyWhatIsWanted, format_args!("{id} is not wanted in that role"))?;
        let in_sync = |look: &Look| look.answers[id].serving().is_some_and(|serving| !serving.lagging);
        let span = if self.finishes() { 0 } else { STABLE_FOR };
        let stable = self.witness.throughout(span, self.sent.at, in_sync);
        require(stable, Rule::InSyncForLongEnough, format_args!("{id} was not seen in sync for {span}ms"))?;

        let leader = self.leader.1;
        let differs =
            self.look.answers[id].serving().is_some_and(|it| it.epoch == leader.epoch && it.origin != leader.origin);
        // One look may be torn, and a detached member must not be left out for that.
        let passes = !differs || self.finishes();
        require(passes, Rule::NoForeignData, format_args!("{id} showed other data than the leader at its zxid"))?;
        let origin = self.look.answers[id]
            .serving()
            .map(|it| it.origin)
            .filter(|origin| ![self.leader.1.origin, self.sent.history].contains(origin));
        let known = origin.is_some_and(|origin| {
            self.witness.has_seen_apart(id, origin) || self.world.is_listed_foreign(self.sent.history, id)
        });
        require(!known, Rule::NoForeignData, format_args!("{id} still has the data of another history"))
    }

    fn loss(&self, id: Id) -> Judgement {
        let Self { spec, look, old, .. } = *self;
        let blind = look.misses_some_of(old.voters) || look.misses_some_of(old.observers);
        require(!blind, Rule::UnknownIsNotDead, format_args!("the leader counted members that it did not see"))?;
        if self.detaches().has(id) {
            return self.admission(id);
        }
        let removes = self.sent.change.leaving.has(id);
        if look.serving().has(id) {
            let named = (spec.retired | spec.observers).has(id) && !removes;
            require(named, Rule::OnlyWhatIsWanted, format_args!("{id} serves, and is not to be drained"))?;
            require(
                spec.wanted().has_majority_in(look.serving()),
                Rule::Majority,
                format_args!("a drain without one"),
            )?;
            let stranded = old.voters.such_that(|id| look.answers[id] == Answer::NotServing);
            let safe = id != self.leader.0 || stranded.is_empty();
            return require(safe, Rule::NoDrainBesideStranded, format_args!("{stranded:?} could win the election"));
        }
        let lingers =
            look.answers[id] == Answer::NotServing || (spec.stateful_set && (spec.members | spec.leaving).has(id));
        let may_remove = if spec.wanted().has(id) { spec.removes } else { !lingers };
        require(!removes || may_remove, Rule::OnlyWhatIsWanted, format_args!("{id} is not to be removed"))?;
        let span = match spec.wanted().has(id) {
            true if removes => REMOVE_AFTER,
            false if spec.retired.has(id) || (spec.stateful_set && removes) => STABLE_FOR,
            _ => DEAD_AFTER,
        };
        let silent = |look: &Look| {
            let seats = |config: Config| if config.voters.has(id) { config.voters } else { config.observers };
            !look.serving().has(id) && look.sole_leader().is_some_and(|(_, it)| !look.misses_some_of(seats(it.config)))
        };
        let dead = self.witness.throughout(span, self.sent.at, silent);
        require(dead, Rule::DeadForLongEnough, format_args!("{id} was not seen to be out for {span}ms"))
    }

    fn arithmetic(&self) -> Judgement {
        let Self { spec, old, new, .. } = *self;
        let healthy = self.look.serving();
        let (before, after) = (old.voters.spare(healthy), new.voters.spare(healthy));
        let keeps = before >= 0 && after >= 0 && (after >= before || self.drains());
        require(keeps, Rule::KeepsTolerance, format_args!("from {before} spare voters to {after}"))?;
        let trusted = new.voters & self.look.trusted();
        require(
            new.voters.has_majority_in(trusted | (self.sent.change.voters & healthy)),
            Rule::KeepsTrustedQuorum,
            format_args!("only {trusted:?} are trusted"),
        )?;
        let (left, floor) = (new.voters.len(), spec.floor(old));
        require(left >= old.voters.len().min(floor), Rule::Floor, format_args!("{left} voters are under {floor}"))?;

        let demotes = left < old.voters.len() && !(self.sent.change.observers & spec.wanted()).is_empty();
        let gains_with_next = left > floor && !((new.voters & spec.wanted()) - healthy).is_empty();
        let gains = !demotes || self.drains() || after > before || gains_with_next;
        require(gains, Rule::DemotionGains, format_args!("the tolerance stays at {before}"))
    }

    fn pace(&self) -> Judgement {
        if self.finishes() {
            return Ok(());
        }
        let Self { world, sent, .. } = *self;
        let admitted = sent.change.voters | self.detaches() | (sent.change.observers - self.old.members());
        let gives_back = admitted.iter().any(|id| world.may_have_taken(sent.history, id));
        let alerting = sent.decided < world.installs[world.processes[sent.by].install].alert_until;
        let allowed = self.spec.mode == Mode::Repair || alerting || gives_back || self.drains();
        require(allowed, Rule::NeedsAlert, format_args!("no alert was firing"))?;

        // A newcomer can tell the age of a step only by ZooKeeper's clock.
        let is_datable = |earlier: &Sent| world.record.clock_jumped.is_none_or(|jumped| jumped < earlier.decided);
        let earlier = || {
            world
                .landed_on(sent.history)
                .map(|(earlier, _)| earlier)
                .filter(|it| it.at <= sent.decided && is_datable(it))
        };
        let soon =
            earlier().any(|earlier| earlier.from_version != sent.from_version && sent.at < earlier.decided + COOLDOWN);
        require(
            !soon || sent.touched().iter().any(|id| self.readmits(id)),
            Rule::Cooldown,
            format_args!("the last step was decided less than {COOLDOWN}ms ago"),
        )?;
        let fought = sent.touched().such_that(|id| earlier().filter(|it| it.touched().has(id)).count() > MAX_CHANGES);
        require(gives_back || fought.is_empty(), Rule::NoFight, format_args!("{fought:?} changed too often"))
    }
}
