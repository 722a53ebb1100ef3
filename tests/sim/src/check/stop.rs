//! Whether an action on a member is one that the spec, and what its sender has seen, allow.

use std::collections::BTreeSet;

use zk_autopilot::layers::model::{Action, Mode};

use super::{Breach, Data, Judgement, Look, Restart, Rule, Witness, require};
use crate::install::{DEAD_AFTER, HUNG_AFTER, Spec};
use crate::pods::parse_uid;
use crate::world::World;
use crate::zookeeper::{Answer, Serving};
use crate::{Id, Ids, Millis};

pub(super) const MAX_RESTARTS: usize = 2;

pub(super) struct Case<'a> {
    pub world: &'a World,
    pub me: usize,
    pub id: Id,
    pub action: &'a Action,
    pub spec: Spec,
    pub witness: &'a Witness,
    pub look: &'a Look,
}

impl World {
    pub fn data_of(&self, id: Id) -> Data {
        if self.installs[0].hosts.has(id) { self.zk.servers[id].disk.generation } else { self.pods.pods[id].claim }
    }

    pub fn check_action(&mut self, me: usize, id: Id, action: &Action) {
        let witness = &self.processes[me].witness;
        let (look, has_lock) =
            (witness.looks.last().expect("an engine probes before it acts"), witness.locked_at.is_some());
        let judge = |spec| Case { world: self, me, id, action, spec, witness, look }.judge();
        let judgement = self.specs_since_look(me).into_iter().map(judge).reduce(Judgement::or);
        let (is_on_host, is_stranded) = (self.processes[me].host.is_some(), look.answers[id] == Answer::NotServing);
        self.note(judgement.expect("some spec is in force"));

        let (data, uid) = (self.data_of(id), action.instance().expect("no reconfig").uid.clone());
        let record = &mut self.record;
        let kind = match action {
            Action::Restart(_) if !has_lock => "restart without a quorum",
            Action::Restart(_) if is_stranded => "restart of a stranded member",
            Action::Restart(_) => "restart of a hung member",
            Action::SetDataAside(..) if record.approved.contains(&(id, data)) => "approved rebuild",
            Action::SetDataAside(..) => "unapproved rebuild",
            Action::Stop(..) if is_on_host => "stop",
            Action::Stop(..) => "dismissal",
            Action::RewriteConfig(..) => "rewritten config",
            _ => "start",
        };
        *record.actions.entry(kind).or_default() += 1;
        match action {
            Action::Restart(_) => {
                record.restarted.push(Restart { id, by: me, uid, at: self.now, is_of_outage: !has_lock })
            }
            Action::SetDataAside(..) => record.rebuilt.push((id, data, self.now)),
            _ => {}
        }
        if matches!(action, Action::Restart(_) | Action::Stop(..)) {
            record.stopped = record.stopped | Ids::one(id);
        }
    }
}

impl Case<'_> {
    pub fn is_on_host(&self) -> bool {
        self.world.processes[self.me].host.is_some()
    }

    pub fn is_approved(&self) -> bool {
        self.world.record.approved.contains(&(self.id, self.world.data_of(self.id)))
    }

    fn judge(&self) -> Judgement {
        let Self { world, me, id, action, spec, witness, .. } = *self;
        require(spec.mode != Mode::Observe, Rule::ObserveWritesNothing, format_args!("an action in Observe mode"))?;
        if matches!(action, Action::Start(_)) {
            self.start()?;
        }
        if witness.locked_at.is_none() {
            return world.judge_lease(me).and_then(|()| self.without_lock());
        }
        world.judge_fence(me)?;
        let leader = self.leaves_quorum()?;
        match action {
            Action::Restart(_) => self.restart(leader)?,
            Action::SetDataAside(..) => self.rebuild(leader)?,
            Action::Stop(..) if !self.is_on_host() => {
                let is_spare = !spec.members.has(id) && !leader.config.voters.has(id);
                require(is_spare, Rule::OnlyWhatIsWanted, format_args!("{id} is wanted, or votes"))?;
            }
            _ => {}
        }
        if self.is_on_host() {
            self.files(leader)?;
        }
        self.is_on_record()
    }

    fn is_on_record(&self) -> Judgement {
        let Self { world, me, action, .. } = *self;
        let last = (0..world.zk.trees.len()).filter(|&it| world.pending_entry_of(me, it).is_some());
        let mut uids = last.filter_map(|history| world.ledger(history)?.steps.pop()?.pod);
        let is_recorded = uids.any(|uid| Some(&uid) == action.instance().map(|it| &it.uid));
        require(is_recorded, Rule::LedgerIsTrue, format_args!("an action that is not on record"))
    }

    /// Gives the leader of the real ensemble.
    fn leaves_quorum(&self) -> Result<&Serving, Breach> {
        let Self { id, action, spec, witness, look, .. } = *self;
        // Beside a second ensemble, the real one is that which most of the wanted members serve.
        let camp = |leader: &Serving| {
            let is_alone = look.leaders().len() == 1;
            look.such_that(|it| {
                it.config.seats() == leader.config.seats() || (is_alone && it.history == leader.history)
            })
        };
        let leaders = look.leaders().iter().filter_map(|id| look.answers[id].serving());
        let leader = leaders.max_by_key(|it| (camp(it) & spec.wanted()).len());
        let is_cure = matches!(action, Action::SetDataAside(..) | Action::Stop(_, Some(_))) && look.serving().has(id);
        let has_one = look.leaders().len() == 1 || (is_cure && leader.is_some());
        require(has_one, Rule::OneLeader, format_args!("it saw the leaders {:?}", look.leaders()))?;
        let leader = leader.expect("there is one");
        let others = (camp(leader) & look.trusted()) - Ids::one(id);
        require(
            leader.config.voters.has_majority_in(others),
            Rule::KeepsTrustedQuorum,
            format_args!("only {others:?} stay"),
        )?;
        let is_dismissal = matches!(action, Action::Stop(..)) && !self.is_on_host();
        require(
            is_dismissal || spec.wanted().has_majority_in(camp(leader)),
            Rule::Majority,
            format_args!("none serves"),
        )?;
        let stopping = witness.pods.pods.values().find(|pod| pod.terminating);
        require(stopping.is_none(), Rule::OneStop, format_args!("{stopping:?} is stopping"))?;
        Ok(leader)
    }

    pub fn has_alert(&self) -> Judgement {
        let install = &self.world.installs[self.world.processes[self.me].install];
        let alerting = self.spec.mode == Mode::Repair || self.look.ended < install.alert_until;
        require(alerting, Rule::NeedsAlert, format_args!("no alert was firing"))
    }

    fn restart(&self, leader: &Serving) -> Judgement {
        let Self { world, id, spec, witness, look, .. } = *self;
        self.has_alert()?;
        // One whose stall was seen is still hung once its leader has dropped it.
        let has_stalled = self.looks_of_process().any(|look| look.answers[id].serving().is_some_and(|it| it.lagging));
        if look.answers[id] != Answer::NotServing || (has_stalled && spec.repairs.hung) {
            self.hangs()?;
        } else {
            require(spec.repairs.restart, Rule::NeedsSetting, format_args!("restarts are off"))?;
            let stranded = witness.throughout(DEAD_AFTER, world.now, |look| look.answers[id] == Answer::NotServing);
            require(stranded, Rule::StrandedForLongEnough, format_args!("{id} was not seen stranded for long enough"))?;
        }
        let is_listed = leader.config.members().has(id) || self.is_on_host() || world.zk.is_static;
        require(is_listed, Rule::CanStartAgain, format_args!("{id} is not in the config"))?;
        self.may_be_restarted()?;
        self.is_not_disputed(leader)?;
        require(!witness.pods.rolling, Rule::NoRestartInRollout, format_args!("a rollout is under way"))?;
        require(self.restarts_in_vain() < MAX_RESTARTS, Rule::TwoRestarts, format_args!("{id} has had enough"))
    }

    pub fn looks_of_process(&self) -> impl Iterator<Item = &Look> {
        self.witness.looks.iter().filter(|look| look.starts[self.id] == self.look.starts[self.id])
    }

    pub fn hangs(&self) -> Judgement {
        let Self { world, id, spec, witness, .. } = *self;
        require(spec.repairs.hung, Rule::NeedsSetting, format_args!("hung is off"))?;
        // A restart between a copy's first probe and its first look at the process cannot be noticed.
        let is_taken_for_it = |look: &&Look| look.own.is_some_and(|(own, _)| own.starts == self.look.starts[id]);
        let mut looks = self.looks_of_process().chain(witness.looks.first().filter(is_taken_for_it));
        let timer = if looks.any(|look| look.serving().has(id)) { HUNG_AFTER } else { DEAD_AFTER };
        let hangs = |look: &Look| match look.answers[id] {
            Answer::Serving(serving) => serving.lagging || serving.waiting > 0,
            answer => answer != Answer::Refused,
        };
        require(
            witness.throughout(timer, world.now, hangs),
            Rule::HungForLongEnough,
            format_args!("{id} has not hung for {timer}ms"),
        )
    }

    pub fn may_be_restarted(&self) -> Judgement {
        let (id, answer) = (self.id, self.look.answers[self.id]);
        let Some((own, has_peers)) = self.look.own else {
            return require(!self.world.pods.ephemeral, Rule::CanStartAgain, format_args!("{id} loses its data"));
        };
        require(own.config.members().has(id), Rule::CanStartAgain, format_args!("{id} is not in its own file"))?;
        let has_stalled = self.looks_of_process().any(|look| look.answers[id].serving().is_some_and(|it| it.lagging));
        let is_cut_off = answer == Answer::NotServing && !has_peers && !own.is_deaf && !has_stalled;
        require(!own.disk.is_full && !is_cut_off, Rule::CauseIsInMember, format_args!("{id} is full or cut off"))
    }

    pub fn is_not_disputed(&self, leader: &Serving) -> Judgement {
        let differs = self.look.answers[self.id].serving().is_some_and(|it| it.mismatch);
        let is_ahead = self.look.own.is_some_and(|(own, _)| own.epoch > leader.epoch && own.leader.is_none());
        let is_ahead = is_ahead && !self.look.serving().has(self.id);
        require(!differs && !is_ahead, Rule::KeepsDisputedData, format_args!("{} may hold the only good copy", self.id))
    }

    /// Its pods or processes that have gone for a restart while this process has seen it out of one history's quorum,
    /// under one spec.
    fn restarts_in_vain(&self) -> usize {
        let Self { world, id, .. } = *self;
        let since = self.out_since();
        let gone = world.record.restarted.iter().filter(|it| it.id == id && it.at > since && !it.is_of_outage);
        gone.filter(|it| self.has_gone(&it.uid)).map(|it| &it.uid).collect::<BTreeSet<_>>().len()
    }

    pub fn out_since(&self) -> Millis {
        let history = |look: &Look| look.sole_leader().map(|(_, leader)| leader.history);
        let is_out = |look: &&Look| {
            let is_seen_out = matches!(look.answers[self.id], Answer::Refused | Answer::NotServing);
            is_seen_out && history(look).is_some() && history(look) == history(self.look)
        };
        let since = self.witness.looks.iter().rev().take_while(is_out).last().map_or(self.world.now, |look| look.ended);
        self.world
            .installs
            .iter()
            .filter_map(|install| install.specs.last())
            .fold(since, |since, (at, _)| since.max(*at))
    }

    pub fn has_gone(&self, uid: &str) -> bool {
        let own = &self.action.instance().expect("no reconfig").uid;
        if uid.contains('/') && own.contains('/') { parse_uid(uid).1 < parse_uid(own).1 } else { uid != own }
    }
}
