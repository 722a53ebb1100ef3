//! The order of a recovery's steps.
//!
//! Every member that is to change is first kept from starting. So whoever restarts members meanwhile, only those run
//! that a step has started: at first a quorum that needs the survivor, and the rest once that has committed a write.

use itertools::Itertools;
use zk_exporter::membership::Membership;
use zk_exporter::probe::Zxid;

use super::config::{Present, ids};
use super::member::{Condition, ConfigForm, Member};
use super::step::{Preparation, Step};
use crate::layers::model::Lines;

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

impl<'a> Plan<'a> {
    pub fn has(&self, member: &Member) -> bool {
        self.members.iter().any(|it| it.member.name() == member.name())
    }

    /// Whether it is in the ensemble that the others join. One that its config lacks would not come through a restart.
    fn serves(&self, member: &Present<'_>) -> bool {
        let is_serving = member.keeps_data && member.member.ensemble().is_some();
        self.first.is_empty() && is_serving && member.seat_in(&self.config).is_some()
    }

    pub fn stays(&self, member: &Present<'_>) -> bool {
        self.serves(member) && !member.disk.is_held
    }

    /// Those that are left out, and that could form an ensemble of their own or have their data cut by this one.
    pub fn strays(&self, present: &[Present<'a>]) -> Vec<&'a Member> {
        let left = present.iter().filter(|it| !self.has(it.member) && !it.member.declared.is_scaled_away);
        let is_stray = |it: &&Present<'_>| {
            let has_own_data = it.disk.has_client_data() && (!it.keeps_data || it.may_exceed(&present[0]));
            it.disk.config().is_none_or(|config| config.is_quorum(&ids(left.clone())))
                || (has_own_data && it.disk.is_usable())
        };
        left.clone().filter(is_stray).map(|it| it.member).collect()
    }

    /// What would otherwise fail only after the members have been stopped.
    pub fn check_files(&self) -> Result<(), String> {
        const ROOTS: &str = "Its dataDir or dataLogDir is missing or belongs to root, unlike the survivor's. Make it, \
                             and give it to the server's user.";
        let survivor = &self.members[0];
        let obstacle = |member: &Present<'_>| {
            let Present { disk, keeps_data, .. } = member;
            let is_rewritten = !self.stays(member) && member.lines(&self.config, self.form, &self.members).is_some();
            let obstacles = [
                (member.id() == survivor.id(), disk.cannot_copy.as_deref()),
                (!keeps_data, disk.cannot_move.as_deref()),
                (is_rewritten, disk.cannot_rewrite.as_deref()),
                (!keeps_data && disk.is_roots && !survivor.disk.is_roots, Some(ROOTS)),
            ];
            let obstacle = obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why)?)?;
            Some(format!("On {}: {obstacle}", member.name()))
        };
        self.members.iter().find_map(obstacle).map_or(Ok(()), Err)
    }

    /// `present` also has those that are left out, and says whose data the proposal rests on.
    pub fn steps(&self, present: &[Present<'_>]) -> Vec<Step> {
        let (staying, stopped): (Vec<_>, Vec<_>) = self.members.iter().partition(|it| self.stays(it));
        let stops = |is_absent| stopped.iter().filter(move |it| it.disk.is_absent == is_absent);

        let mut steps = vec![Step::Copy(self.members[0].name())];
        steps.extend(stops(false).map(|it| Step::Stop(it.name())));
        // The hold of an earlier recovery ends with this one.
        steps.extend(
            present.iter().filter(|it| it.disk.is_held && !self.has(it.member)).map(|it| Step::Stop(it.name())),
        );
        if !self.first.is_empty() {
            let kept = present.iter().filter(|it| it.keeps_data && it.member.ensemble().is_none());
            let positions = kept.map(|it| (it.name(), it.disk.last_zxid)).collect_vec();
            steps.extend((!positions.is_empty()).then_some(Step::Confirm(positions)));
        } else if present.iter().any(|it| !it.keeps_data && it.disk.is_usable() && it.disk.has_client_data()) {
            // Until it was stopped, such a member could win an election.
            steps.push(Step::Confirm(Vec::new()));
        }
        // A pod runs on its new volumes until it is held, so they come one at a time: alone, it is no quorum.
        let scale = |it: &Present<'_>| it.member.declared.is_scaled_away.then(|| Step::Scale(it.name()));
        for member in stops(true).sorted_by_key(|it| it.ordinal()) {
            steps.extend(scale(member).into_iter().chain([Step::Stop(member.name())]));
        }
        let last = self.members.iter().max_by_key(|it| it.ordinal());
        steps.extend(last.filter(|it| !it.disk.is_absent).and_then(scale));

        steps.extend(self.first.iter().map(|it| self.start(it, true)));
        // The ensemble may have no quorum without those that served on under an earlier recovery's hold.
        let back = stopped.iter().copied().filter(|it| self.serves(it)).collect_vec();
        steps.extend(back.iter().map(|it| self.start(it, false)));
        let mut serving = staying.into_iter().chain(&self.first).chain(back).map(Present::name).collect_vec();
        steps.push(Step::Await(serving.clone()));
        let rest = stopped.into_iter().filter(|it| !serving.contains(&it.name())).collect_vec();
        // One at a time, so that a member that has not synced yet is never half of a quorum with another.
        for member in rest {
            serving.push(member.name());
            let start = [self.start(member, false), Step::Await(serving.clone())];
            // While its id has another host's line, it would take that over, and exit for want of that address.
            match self.config.servers.contains_key(&member.id()) {
                true => steps.extend(self.addition(member).into_iter().chain(start)),
                false => steps.extend(start.into_iter().chain(self.addition(member))),
            }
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
        let lines: Option<Lines> = member.lines(&self.config, self.form, &self.members);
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
        [current, accepted.saturating_add(if self.leaps { Zxid::RECOVERY_LEAP } else { 0 })]
    }
}
