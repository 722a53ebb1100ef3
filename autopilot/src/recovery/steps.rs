//! The order of a recovery's steps.
//!
//! Every member that is to change is first kept from starting. So whoever restarts members meanwhile, only those run
//! that a step has started: at first a quorum that needs the survivor, and the rest once that has committed a write.

use itertools::Itertools;
use zk_exporter::membership::Membership;

use super::config::Present;
use super::member::{Condition, ConfigForm};
use super::step::{Preparation, Step};
use crate::layers::model::Lines;

/// A member that we could not inspect may have been further than the survivor, but hardly by so many elections.
const EPOCH_LEAP: u64 = 1000;

pub(super) struct Plan<'a> {
    /// Those that serve in the end, the survivor first.
    pub members: Vec<Present<'a>>,
    /// The quorum that starts first. Empty if the survivor's ensemble serves already.
    pub first: Vec<Present<'a>>,
    pub config: Membership,
    pub form: ConfigForm,
    /// Whether that quorum is not one of voters on their own data.
    pub leaps: bool,
}

impl Plan<'_> {
    pub fn steps(&self) -> Vec<Step> {
        let is_live = self.first.is_empty();
        let stays = |it: &&Present<'_>| is_live && it.keeps_data && it.member.ensemble().is_some() && !it.disk.is_held;
        let (staying, stopped): (Vec<_>, Vec<_>) = self.members.iter().partition(stays);
        let stops = |is_absent| stopped.iter().filter(move |it| it.disk.is_absent == is_absent);

        let mut steps = vec![Step::Copy(self.members[0].name())];
        steps.extend(stops(false).map(|it| Step::Stop(it.name())));
        if !is_live {
            let kept = self.members.iter().filter(|it| it.keeps_data && it.member.ensemble().is_none());
            let positions = kept.map(|it| (it.name(), it.disk.last_zxid)).collect_vec();
            steps.extend((!positions.is_empty()).then_some(Step::Confirm(positions)));
        }
        let scaled_away = self.members.iter().filter(|it| it.member.declared.is_scaled_away);
        steps.extend(scaled_away.max_by_key(|it| (it.name().len(), it.name())).map(|it| Step::Scale(it.name())));
        steps.extend(stops(true).map(|it| Step::Stop(it.name())));

        steps.extend(self.first.iter().map(|it| self.start(it, true)));
        let mut serving = staying.into_iter().chain(&self.first).map(Present::name).collect_vec();
        steps.push(Step::Await(serving.clone()));
        let rest = stopped.into_iter().filter(|it| !serving.contains(&it.name())).collect_vec();
        // One at a time, so that a member that has not synced yet is never half of a quorum with another.
        for member in rest {
            serving.push(member.name());
            steps.extend([self.start(member, false), Step::Await(serving.clone())]);
            steps.extend(self.addition(member));
        }
        steps.push(Step::Conclude(serving));
        steps
    }

    fn addition(&self, member: &Present<'_>) -> Option<Step> {
        member.seat_in(&self.config).is_none().then(|| Step::Add(member.name(), member.wanted_line().to_string()))
    }

    fn start(&self, member: &Present<'_>, is_first: bool) -> Step {
        let Present { disk, keeps_data, .. } = member;
        let own = [disk.current_epoch, disk.accepted_epoch];
        let epochs = if is_first && member.id() == self.members[0].id() { self.survivors_epochs() } else { own };
        let is_mended = *keeps_data && matches!(disk.condition, Condition::Mendable(_));
        let lines: Option<Lines> = member.lines(&self.config, self.form);
        let preparation = Preparation {
            sets_data_aside: !keeps_data,
            id: disk.id.is_none().then(|| member.id()),
            lines,
            epochs: (is_mended || epochs != own).then_some(epochs),
            votes_empty: is_first && !keeps_data,
        };
        Step::Start(member.name(), preparation)
    }

    /// An election goes by `currentEpoch` first, and a member follows no leader whose epoch is below one that it has
    /// accepted. After a leap the survivor therefore cannot be truncated by any quorum that forms without it.
    fn survivors_epochs(&self) -> [u64; 2] {
        let kept = self.members.iter().filter(|it| it.keeps_data);
        let current = kept.map(|it| it.disk.current_epoch).max().unwrap_or_default();
        let counted = self.members.iter().filter(|it| it.keeps_data || self.leaps);
        let accepted = counted.map(|it| it.disk.accepted_epoch).fold(current, u64::max);
        [current, accepted.saturating_add(if self.leaps { EPOCH_LEAP } else { 0 })]
    }
}
