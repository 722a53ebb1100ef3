//! What a person is asked to approve, with its evidence.

use std::hash::Hasher;

use itertools::Itertools;
use zk_exporter::membership::Membership;
use zk_exporter::probe::Zxid;

use super::consent::shown_proposals;
use super::diagnosis::{Cause, Diagnosis, diagnose};
use super::managed::{Managed, wanted_managed};
use crate::layers::model::{Proposal, fingerprint_of};
use crate::layers::track::Situation;

/// The members that are in need of it for long enough and get none without approval, the gravest first. A proposal that
/// a predecessor made needs no waiting for again.
pub fn in_need_of_new_data(situation: Situation<'_>) -> Vec<(Managed<'_>, Diagnosis)> {
    let is_due = |(target, diagnosis): &(Managed<'_>, Diagnosis)| {
        let fingerprint = fingerprint(situation, target, diagnosis.cause);
        let is_known = shown_proposals(situation).any(|id| fingerprint_of(id) == fingerprint);
        let needs_none = diagnosis.unapproved_at.is_some() && target.can_set_data_aside(situation);
        // Until the ledger has been read, the restarts that were tried are not known.
        !needs_none
            && diagnosis.due_at.map_or(is_known && situation.ledger().is_none(), |at| is_known || situation.now >= at)
    };
    let diagnosed = wanted_managed(situation).filter_map(|target| Some((target, diagnose(situation, &target)?)));
    diagnosed.filter(is_due).sorted_by_key(|(_, diagnosis)| diagnosis.cause).collect()
}

pub fn rebuild_proposal(situation: Situation<'_>, target: &Managed<'_>, diagnosis: &Diagnosis) -> Proposal {
    Proposal {
        fingerprint: fingerprint(situation, target, diagnosis.cause),
        cause: diagnosis.cause.into(),
        set_aside: set_aside(situation, target, diagnosis.cause),
        claims: target.claims().iter().map(|claim| claim.name.clone()).collect(),
        ..restart_proposal(situation, target, &diagnosis.symptom)
    }
}

/// `symptom` continues a sentence that begins with the member.
pub fn restart_proposal(situation: Situation<'_>, target: &Managed<'_>, symptom: &str) -> Proposal {
    let evidence = situation.members.entries().iter().map(|entry| {
        let last_served = situation.tracker.members.last_served(&entry.address);
        (entry.address.clone(), last_served.map(|it| (it.clone(), situation.now.saturating_duration_since(it.at))))
    });
    let instance = target.instance();
    Proposal {
        fingerprint: hash([instance.uid, Proposal::HUNG.to_owned()]),
        pod: instance.name,
        member: target.member.address.clone(),
        cause: Proposal::HUNG,
        message: format!("{} {symptom}.", target.subject()),
        set_aside:
            "None: it keeps its data. Copy every member's dataDir and dataLogDir first, in case ZooKeeper loses any."
                .to_owned(),
        claims: Vec::new(),
        evidence: evidence.collect(),
    }
}

fn set_aside(situation: Situation<'_>, target: &Managed<'_>, cause: Cause) -> String {
    let Situation { assessment, tracker, .. } = situation;
    let holds = |zxid: Option<Zxid>, znodes: Option<u64>| match zxid.zip(znodes) {
        Some((zxid, znodes)) => format!("zxid {zxid} and {znodes} znodes"),
        None => "an unknown state".to_owned(),
    };
    let leader = assessment.leading_member();
    let ours = format!("The quorum has {}.", holds(leader.and_then(|it| it.zxid), leader.and_then(|it| it.znodes)));
    let foreign = cause == Cause::SecondEnsemble
        || target.is_foreign(situation)
        || tracker.is_called_gone(&target.member.address);
    match (tracker.members.last_served(&target.member.address).map(|it| holds(it.zxid, it.znodes)), foreign) {
        (Some(theirs), true) => format!(
            "Every write that clients have made to its own history, or make before the rebuild. It has {theirs}. {ours}"
        ),
        (None, true) => format!("Every write that clients have made to its own history. {ours}"),
        (Some(theirs), false) if cause == Cause::DataDivergent => format!(
            "Whatever it holds and the others lack. They may be the wrong side, so compare them first. It has {theirs}. \
             {ours}"
        ),
        (Some(theirs), false) => {
            format!("None is known: it last served this ensemble, with {theirs}, and gets all again. {ours}")
        }
        (None, false) => format!(
            "None is known, but this replica has never seen it serve. If it ever served alone, those writes. {ours}"
        ),
    }
}

/// Covers only what a successor would see too. A second ensemble may be taking writes all the time, so an approval
/// holds until their number has reached the next power of two.
fn fingerprint(situation: Situation<'_>, target: &Managed<'_>, cause: Cause) -> String {
    let config = |config: Option<&Membership>| config.map(|it| format!("{} {}", it.version, it.summary()));
    let claims = target.claims().iter().map(|claim| &claim.uid).join(",");
    let own_writes = if cause == Cause::DataDivergent { None } else { target.member.zxid };
    let writes = own_writes.map(|zxid| format!("{} {}", zxid.epoch(), (zxid.0 as u32).leading_zeros()));
    let (ours, own) = (config(situation.assessment.config.as_ref()), config(target.member.config.as_ref()));
    let [ours, own, writes] = [ours, own, writes].map(Option::unwrap_or_default);
    hash([target.lasting_instance().uid, cause.to_string(), claims, ours, own, writes])
}

fn hash(facts: impl IntoIterator<Item = String>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(facts.into_iter().join("\n").as_bytes());
    format!("{:012x}", hasher.finish() >> 16)
}
