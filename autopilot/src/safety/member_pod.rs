//! A member with its pod.

use itertools::Itertools;
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::membership::ServerId;

use super::removal::MEMBER_UNIDENTIFIED;
use super::view::View;
use crate::layers::model::{
    Action, Claim, DeclaredMember, Draft, Pod, PodId, StatefulSetState, StepKind, Storage, Wait,
};

#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct MemberPod<'a> {
    pub set: &'a StatefulSetState,
    pub entry: &'a DeclaredMember,
    pub member: &'a Member,
    pub pod: &'a Pod,
    pub id: Option<ServerId>,
}

/// The lowest ordinal first, as a StatefulSet starts.
pub fn member_pods<'a>(view: &View<'a>) -> Vec<MemberPod<'a>> {
    let (assessment, members) = (view.situation.assessment, view.situation.members);
    let target = |entry: &'a DeclaredMember| {
        let set = members.stateful_set()?;
        let (member, pod) = (assessment.member_at(&entry.address)?, set.pods.get(&entry.address)?);
        Some(MemberPod { set, entry, member, pod, id: member.id.or_else(|| id_by_ordinal(assessment, set, pod)) })
    };
    members.entries().iter().filter_map(target).sorted_by_key(|target| target.pod.ordinal).collect()
}

/// A member that has never served, and that the config does not name, has told no id. Its siblings show the pattern.
fn id_by_ordinal(assessment: &Verdict, set: &StatefulSetState, pod: &Pod) -> Option<ServerId> {
    let offset = |(address, pod): (_, &Pod)| assessment.member_at(address)?.id?.0.checked_sub(pod.ordinal.into());
    let offset = set.pods.iter().filter_map(offset).all_equal_value().ok()?;
    offset.checked_add(pod.ordinal.into()).map(ServerId).filter(|&id| assessment.member_with(id).is_none())
}

impl<'a> MemberPod<'a> {
    pub fn claims(&self) -> &'a [Claim] {
        self.set.claims_of(self.pod.ordinal)
    }

    /// A member that does not serve does not say where its data is, but the leader is made from the same template.
    pub fn storage(&self, view: &View<'_>) -> Storage {
        let conf = [self.member, view.leader].into_iter().find_map(|it| it.probe.as_ref()?.conf.as_ref().ok());
        conf.map_or(Storage::Ephemeral, |conf| self.pod.storage(&conf.data_dirs))
    }

    pub fn has_replaceable_claims(&self, view: &View<'_>) -> bool {
        let is_bound = |claim: &Claim| claim.volume.is_some() && !claim.terminating;
        self.storage(view) == Storage::Templated && !self.claims().is_empty() && self.claims().iter().all(is_bound)
    }

    pub fn is_scaled_away(&self) -> bool {
        !self.entry.intent.is_wanted() && !self.set.ordinals.contains(&self.pod.ordinal)
    }

    /// How many of its pods we have restarted since it last served.
    pub fn restarts(&self, view: &View<'_>) -> usize {
        let tried = view.ledger().zip(self.id).and_then(|(ledger, id)| ledger.pods.restarts.get(&id));
        tried.into_iter().flatten().filter(|&uid| *uid != self.pod.uid).count()
    }

    pub fn draft(
        &self,
        kind: StepKind,
        action: impl FnOnce(PodId) -> Action,
        description: String,
    ) -> Result<Draft, Wait> {
        let Pod { name, uid, .. } = self.pod.clone();
        let unknown =
            || format!("Will not {} {name}: its server id is unknown. Set spec.statefulSet.idOffset.", kind.name);
        let id = self.id.ok_or_else(|| MEMBER_UNIDENTIFIED.because(unknown()))?;
        Ok(Draft::new(kind, self.member, id, action(PodId { name, uid }), description))
    }
}
