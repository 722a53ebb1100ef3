//! A member with its pod, and what every eviction asks of it.

use itertools::Itertools;
use zk_exporter::assess::{Assessment, Member};
use zk_exporter::membership::ServerId;

use crate::ledger::Care;
use crate::orders::{Claim, Deployment, Entry, Pod, Storage};
use crate::plan::step::{Eviction, SetAside};
use crate::plan::view::View;
use crate::plan::{Plan, Step, StepKind, Wait, WaitReason};

#[derive(Clone, Copy)]
pub(super) struct Ward<'a> {
    pub deployment: &'a Deployment,
    pub entry: &'a Entry,
    pub member: &'a Member,
    pub pod: &'a Pod,
    pub id: Option<ServerId>,
}

/// The lowest ordinal first, as a StatefulSet starts.
pub(super) fn wards<'a>(view: &View<'a>) -> Vec<Ward<'a>> {
    let (assessment, roster) = (view.situation.assessment, view.situation.roster);
    let ward = |entry: &'a Entry| {
        let deployment = roster.deployment()?;
        let (member, pod) = (assessment.member_at(&entry.address)?, deployment.pods.get(&entry.address)?);
        Some(Ward {
            deployment,
            entry,
            member,
            pod,
            id: member.id.or_else(|| id_by_ordinal(assessment, deployment, pod)),
        })
    };
    roster.entries().iter().filter_map(ward).sorted_by_key(|ward| ward.pod.ordinal).collect()
}

/// A member that has never served, and that the config does not name, has told no id. Its siblings show the pattern.
fn id_by_ordinal(assessment: &Assessment, deployment: &Deployment, pod: &Pod) -> Option<ServerId> {
    let offset = |(address, pod): (_, &Pod)| assessment.member_at(address)?.id?.0.checked_sub(pod.ordinal.into());
    let offset = deployment.pods.iter().filter_map(offset).all_equal_value().ok()?;
    offset.checked_add(pod.ordinal.into()).map(ServerId).filter(|&id| assessment.member_with(id).is_none())
}

pub(super) fn care<'a>(view: &View<'a>) -> Option<&'a Care> {
    view.situation.memory.custody.record().map(|record| &record.ledger.pods)
}

impl<'a> Ward<'a> {
    pub fn claims(&self) -> &'a [Claim] {
        self.deployment.claims_of(self.pod.ordinal)
    }

    /// A member that does not serve does not say where its data is, but the leader is made from the same template.
    pub fn storage(&self, view: &View<'_>) -> Storage {
        let conf = [self.member, view.leader].into_iter().find_map(|it| it.probe.as_ref()?.conf.as_ref().ok());
        conf.map_or(Storage::Ephemeral, |conf| self.pod.storage(&conf.data_dirs))
    }

    /// One eviction at a time, whoever began the other.
    pub fn require_no_other_deletion(&self) -> Result<(), Wait> {
        match self.deployment.pods.values().find(|pod| pod.terminating) {
            None => Ok(()),
            Some(pod) => Err(WaitReason::RollingOut.because(format!("Waiting for pod {} to stop.", pod.name))),
        }
    }

    pub fn evict(&self, view: &View<'_>, kind: StepKind, description: String, set_aside: Option<SetAside>) -> Plan {
        let id = self.id.ok_or_else(|| {
            WaitReason::MemberUnidentified.because(format!(
                "Will not {kind} {}: its server id is unknown. Set spec.statefulSet.idOffset.",
                self.pod.name
            ))
        })?;
        if !view.config.is_quorum(&view.healthy_voters().into_iter().filter(|&other| other != id).collect()) {
            return Err(WaitReason::Unsafe
                .because(format!("Will not {kind} {}: the other members are no healthy quorum.", self.pod.name)));
        }
        Ok(Step {
            kind,
            member: self.member.address.clone(),
            id,
            description,
            from_version: view.config.version,
            joining: Vec::new(),
            leaving: Vec::new(),
            result: view.config.clone(),
            eviction: Some(Eviction {
                pod: self.pod.name.clone(),
                uid: self.pod.uid.clone(),
                set_aside,
                is_condemned: kind == StepKind::Dismiss,
            }),
        })
    }
}
