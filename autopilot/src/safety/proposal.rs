//! The rebuild that a person is asked to approve, with its evidence.

use std::hash::Hasher;

use itertools::Itertools;
use zk_exporter::membership::Membership;
use zk_exporter::probe::Zxid;

use super::consent::shown_proposals;
use super::diagnosis::{Cause, Diagnosis, diagnose};
use super::member_pod::{MemberPod, member_pods};
use super::view::View;
use crate::layers::model::{Proposal, fingerprint_of};

/// The members that are in need of it for long enough, the gravest first. A proposal that a predecessor made needs no
/// waiting for again.
pub fn in_need_of_new_data<'a>(view: &View<'a>, may_restart: bool) -> Vec<(MemberPod<'a>, Diagnosis)> {
    let is_due = |(target, diagnosis): &(MemberPod<'_>, Diagnosis)| {
        let fingerprint = fingerprint(view, target, diagnosis.cause);
        let is_known = shown_proposals(view).any(|id| fingerprint_of(id) == fingerprint);
        // Until the ledger has been read, the restarts that were tried are not known.
        diagnosis.due_at.map_or(is_known && view.ledger().is_none(), |at| is_known || view.now >= at)
    };
    let diagnosed =
        member_pods(view).into_iter().filter_map(|target| Some((target, diagnose(view, &target, may_restart)?)));
    diagnosed.filter(is_due).sorted_by_key(|(_, diagnosis)| diagnosis.cause).collect()
}

pub fn proposal_for(
    view: &View<'_>,
    target: &MemberPod<'_>,
    &Diagnosis { cause, ref symptom, .. }: &Diagnosis,
) -> Proposal {
    let evidence = view.members.entries().iter().map(|entry| {
        let last_served = view.tracker.members.last_served(&entry.address);
        (entry.address.clone(), last_served.map(|it| (it.clone(), view.now.saturating_duration_since(it.at))))
    });
    Proposal {
        fingerprint: fingerprint(view, target, cause),
        pod: target.pod.name.clone(),
        member: target.member.address.clone(),
        cause: cause.into(),
        message: format!("Pod {} {symptom}.", target.pod.name),
        set_aside: set_aside(view, target, cause),
        claims: target.claims().iter().map(|claim| claim.name.clone()).collect(),
        evidence: evidence.collect(),
    }
}

fn set_aside(view: &View<'_>, target: &MemberPod<'_>, cause: Cause) -> String {
    let holds = |zxid: Option<Zxid>, znodes: Option<u64>| match zxid.zip(znodes) {
        Some((zxid, znodes)) => format!("zxid {zxid} and {znodes} znodes"),
        None => "an unknown state".to_owned(),
    };
    let ours = format!("The quorum has {}.", holds(view.leader.zxid, view.leader.znodes));
    let foreign = cause == Cause::SecondEnsemble || target.id.is_some_and(|id| view.tracker.is_foreign(id));
    match (view.tracker.members.last_served(&target.member.address).map(|it| holds(it.zxid, it.znodes)), foreign) {
        (Some(theirs), true) => format!(
            "Every write that clients have made to its own history, or make before the rebuild. It has {theirs}. {ours}"
        ),
        (None, true) => format!("Every write that clients have made to its own history. {ours}"),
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
fn fingerprint(view: &View<'_>, target: &MemberPod<'_>, cause: Cause) -> String {
    let config = |config: &Membership| format!("{} {}", config.version, config.summary());
    let claims = target.claims().iter().map(|claim| &claim.uid).join(",");
    let own = target.member.config.as_ref().map(config).unwrap_or_default();
    let writes = target.member.zxid.map(|zxid| format!("{} {}", zxid.epoch(), (zxid.0 as u32).leading_zeros()));
    let facts = [&target.pod.uid, &cause.to_string(), &claims, &config(view.config), &own, &writes.unwrap_or_default()];
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(facts.iter().join("\n").as_bytes());
    format!("{:012x}", hasher.finish() >> 16)
}
