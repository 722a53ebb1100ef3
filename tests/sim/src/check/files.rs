//! Whether data may be set aside, and whether a copy of `run` may touch its member's files and start it.

use zk_autopilot::layers::model::Action;

use super::stop::Case;
use super::{Judgement, Look, Rule, require};
use crate::Ids;
use crate::install::DEAD_AFTER;
use crate::process::address;
use crate::zookeeper::{Answer, Serving};

impl Case<'_> {
    pub fn rebuild(&self, leader: &Serving) -> Judgement {
        let Self { world, id, spec, witness, look, .. } = *self;
        let data = world.data_of(id);
        let has_begun = !self.is_on_host() && world.pods.pods[id].is_claim_deleted;
        if self.is_approved() || has_begun {
            return Ok(());
        }
        // A static list is written anew at each start, and on a host the config is cured by itself.
        let is_damaged =
            look.own.map_or(witness.pods.damaged.contains_key(&address(id)), |(own, _)| own.disk.is_damaged);
        let may_be_config = !self.is_on_host() && !world.zk.is_static;
        let has_served = witness.looks.iter().any(|look| look.serving().has(id));
        let is_plain = is_damaged || (may_be_config && (has_served || look.answers[id] != Answer::NotServing));
        let is_out = witness.throughout(DEAD_AFTER, world.now, |look| !look.serving().has(id)) || self.is_on_host();
        let is_harmless = spec.repairs.rebuild && is_plain && is_out;
        require(is_harmless, Rule::NeedsApproval, format_args!("nobody has approved a rebuild of {id} on this data"))?;
        self.has_alert()?;
        self.is_not_disputed(leader)?;
        require(!witness.pods.rolling, Rule::NoRestartInRollout, format_args!("a rollout is under way"))?;
        let is_again =
            world.record.rebuilt.iter().any(|&(it, old, at)| it == id && old < data && at > self.out_since());
        require(!is_again, Rule::OneRebuild, format_args!("new data has not cured {id} before"))
    }

    pub fn files(&self, leader: &Serving) -> Judgement {
        let Self { world, id, action, spec, witness, look, .. } = *self;
        let (own, _) = look.own.expect("it runs beside the server");
        let was_approved = world.record.approved.iter().any(|&(it, data)| it == id && data + 1 == own.disk.generation);
        match action {
            Action::Restart(_) | Action::Start(_) => return Ok(()),
            Action::Stop(..) => {}
            _ => require(world.record.stopped.has(id), Rule::StaysStopped, format_args!("{id} was not stopped by us"))?,
        }
        let is_rewrite = matches!(action, Action::RewriteConfig(..));
        require(!own.disk.is_full || is_rewrite, Rule::CauseIsInMember, format_args!("the disk of {id} is full"))?;
        // The member may have been empty already.
        let is_rebuilt = (was_approved || self.is_approved()) && own.history.is_none();
        if (is_rewrite && is_rebuilt) || (!is_rewrite && self.is_approved()) {
            return Ok(());
        }
        let is_on = if is_rewrite { spec.repairs.config } else { spec.repairs.config || spec.repairs.rebuild };
        require(is_on, Rule::NeedsSetting, format_args!("the repair is off"))?;
        let is_kept = world.zk.is_static && own.config.members().has(id);
        require(!(is_rewrite && is_kept), Rule::OnlyWhatIsWanted, format_args!("its static list contains it"))?;
        self.is_not_disputed(leader)?;
        // The files' own times show a change that falls into a gap.
        let is_same = |look: &&Look| look.own.is_some_and(|(then, _)| then.fingerprint() == own.fingerprint());
        let stands = witness.looks.iter().rev().take_while(is_same).any(|look| look.ended + DEAD_AFTER <= world.now);
        require(stands, Rule::FilesStandStill, format_args!("the files of {id} have changed of late"))
    }

    pub fn start(&self) -> Judgement {
        let (id, server) = (self.id, self.world.zk.servers[self.id]);
        let is_ours = self.world.record.stopped.has(id) && self.world.hosts[id].own_stop.is_some();
        require(is_ours, Rule::StaysStopped, format_args!("a person has stopped {id}"))?;
        require(server.can_start(id), Rule::CanStartAgain, format_args!("{id} has not been cured"))?;
        let is_alone = server.history.is_none() && server.config.voters == Ids::one(id);
        require(!is_alone, Rule::StartsEmptyBesideQuorum, format_args!("{id} would begin a second ensemble"))
    }
}
