//! A member that we can stop and start: one with a pod, or the one on this host.

use itertools::Itertools;
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::membership::ServerId;

use super::removal::MEMBER_UNIDENTIFIED;
use crate::layers::model::{
    Action, Claim, DeclaredMember, Draft, Instance, LocalMember, Pod, StatefulSetState, StepKind, Storage, Wait,
};
use crate::layers::track::Situation;

#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Managed<'a> {
    pub entry: &'a DeclaredMember,
    pub member: &'a Member,
    pub id: Option<ServerId>,
    pub place: Place<'a>,
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Place<'a> {
    Pod(&'a StatefulSetState, &'a Pod),
    Host(&'a LocalMember),
}

/// The lowest ordinal first, as a StatefulSet starts.
pub fn managed(Situation { assessment, members, tracker, .. }: Situation<'_>) -> Vec<Managed<'_>> {
    let own = tracker.local.member().and_then(|local| {
        let (entry, member) = (members.entry(&local.address)?, assessment.member_at(&local.address)?);
        Some(Managed { entry, member, id: member.id.or(local.files.id), place: Place::Host(local) })
    });
    let pods = members.entries().iter().filter_map(|entry| {
        let set = members.stateful_set()?;
        let (member, pod) = (assessment.member_at(&entry.address)?, set.pods.get(&entry.address)?);
        let id = member.id.or_else(|| id_by_ordinal(assessment, set, pod));
        Some((pod.ordinal, Managed { entry, member, id, place: Place::Pod(set, pod) }))
    });
    pods.sorted_by_key(|(ordinal, _)| *ordinal).map(|(_, target)| target).chain(own).collect()
}

/// Those that are meant to run, and are not being stopped.
pub fn wanted_managed(situation: Situation<'_>) -> impl Iterator<Item = Managed<'_>> {
    managed(situation)
        .into_iter()
        .filter(|it| it.entry.intent.is_wanted() && it.pod().is_none_or(|pod| !pod.terminating))
}

/// A member that has never served, and that the config does not name, has told no id. Its siblings show the pattern.
fn id_by_ordinal(assessment: &Verdict, set: &StatefulSetState, pod: &Pod) -> Option<ServerId> {
    let offset = |(address, pod): (_, &Pod)| assessment.member_at(address)?.id?.0.checked_sub(pod.ordinal.into());
    let offset = set.pods.iter().filter_map(offset).all_equal_value().ok()?;
    offset.checked_add(pod.ordinal.into()).map(ServerId).filter(|&id| assessment.member_with(id).is_none())
}

impl<'a> Managed<'a> {
    pub fn pod(&self) -> Option<&'a Pod> {
        if let Place::Pod(_, pod) = self.place { Some(pod) } else { None }
    }

    pub fn local(&self) -> Option<&'a LocalMember> {
        if let Place::Host(local) = self.place { Some(local) } else { None }
    }

    /// Its pod or its process.
    pub fn instance(&self) -> Instance {
        match self.place {
            Place::Pod(_, Pod { name, uid, .. }) => Instance { name: name.clone(), uid: uid.clone() },
            Place::Host(local) => local.instance(),
        }
    }

    /// On a host, a member that exits at every start has a new process each time, and one that runs may change its files.
    pub fn lasting_instance(&self) -> Instance {
        match self.local() {
            Some(local) if !self.member.is_up() || local.obstacles().next().is_some() => local.files_instance(),
            _ => self.instance(),
        }
    }

    pub(super) fn is(&self, instance: &Instance) -> bool {
        self.local().map_or_else(|| self.instance().uid == instance.uid, |local| local.is(instance))
    }

    /// Its pod's name, or on a host its id and address.
    pub fn name(&self) -> String {
        self.pod().map_or_else(|| self.member.label(), |pod| pod.name.clone())
    }

    /// For the beginning of a sentence.
    pub fn subject(&self) -> String {
        self.pod().map_or_else(|| format!("Member {}", self.member.address), |pod| format!("Pod {}", pod.name))
    }

    pub fn claims(&self) -> &'a [Claim] {
        if let Place::Pod(set, pod) = self.place { set.claims_of(pod.ordinal) } else { &[] }
    }

    /// What a pod's data is on. A member that does not serve does not say where its data is, but its siblings are made
    /// from the same template.
    pub fn storage(&self, situation: Situation<'_>) -> Option<Storage> {
        let (Place::Pod(set, pod), told) = (self.place, &situation.tracker.members.data_dirs) else { return None };
        Some(pod.storage(if told.is_empty() { &set.data_dirs } else { told }))
    }

    pub fn can_set_data_aside(&self, situation: Situation<'_>) -> bool {
        let is_bound = |claim: &Claim| claim.volume.is_some() && !claim.terminating;
        self.storage(situation).is_none_or(|storage| {
            storage == Storage::Templated && !self.claims().is_empty() && self.claims().iter().all(is_bound)
        })
    }

    /// Whether it has served another history.
    pub(super) fn is_foreign(&self, situation: Situation<'_>) -> bool {
        self.id.is_some_and(|id| situation.tracker.is_foreign(id))
    }

    pub fn is_scaled_away(&self) -> bool {
        matches!(self.place, Place::Pod(set, pod) if !self.entry.intent.is_wanted() && !set.ordinals.contains(&pod.ordinal))
    }

    /// How many of its pods or processes we have stopped since it was last trusted, or in an outage since a write last
    /// committed.
    pub fn restarts(&self, situation: Situation<'_>) -> usize {
        let (own, address) = (self.instance().uid, self.member.address.to_string());
        if !situation.has_quorum() {
            return situation.outage_restarts.iter().filter(|it| it.member == address && it.uid != own).count();
        }
        let tried = situation.ledger().zip(self.id).and_then(|(ledger, id)| ledger.pods.restarts.get(&id));
        tried.into_iter().flatten().filter(|&uid| *uid != own).count()
    }

    pub fn draft(&self, kind: StepKind, action: Action, description: String) -> Result<Draft, Wait> {
        let id = self.id.ok_or_else(|| {
            let cure = if self.pod().is_some() { "Set spec.statefulSet.idOffset" } else { "Check its myid" };
            MEMBER_UNIDENTIFIED.because(format!(
                "Will not take the step {} for {}: its server id is unknown. {cure}.",
                kind.name,
                self.name()
            ))
        })?;
        Ok(Draft::new(kind, self.member, id, action, description))
    }
}
