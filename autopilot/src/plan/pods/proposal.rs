//! The rebuild that a person is asked to approve, with its evidence.

use std::hash::Hasher;
use std::time::Duration;

use itertools::Itertools;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::probe::Zxid;

use super::Glimpse;
use super::diagnosis::{Cause, Diagnosis, diagnose};
use super::ward::{Ward, care, wards};
use crate::orders::Storage;
use crate::plan::view::View;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    /// Of the facts that an approval rests on. The id that is shown is this, a hyphen, and something used only once.
    pub fingerprint: String,
    pub pod: String,
    pub member: Address,
    pub cause: Cause,
    pub message: String,
    pub set_aside: String,
    pub claims: Vec<String>,
    /// Each member as it last served, and how long ago that was.
    pub evidence: Vec<(Address, Option<(Glimpse, Duration)>)>,
}

pub fn fingerprint_of(id: &str) -> &str {
    id.split_once('-').map_or(id, |(fingerprint, _)| fingerprint)
}

/// The members that are ill enough, the gravest first. A proposal that a predecessor made needs no waiting for again.
pub(super) fn ripe<'a>(view: &View<'a>) -> Vec<(Ward<'a>, Diagnosis)> {
    let begun = care(view).and_then(|care| care.rebuild.as_ref()).map(|rebuild| &rebuild.proposal);
    let is_ripe = |(ward, diagnosis): &(Ward<'_>, Diagnosis)| {
        let fingerprint = fingerprint(view, ward, diagnosis.cause);
        let is_known = ward.deployment.proposed.iter().chain(begun).any(|id| fingerprint_of(id) == fingerprint);
        // Until the ledger has been read, the restarts that were tried are not known.
        diagnosis.ripe_at.map_or(is_known && care(view).is_none(), |at| is_known || view.now >= at)
    };
    let diagnosed = wards(view).into_iter().filter_map(|ward| Some((ward, diagnose(view, &ward)?)));
    diagnosed.filter(is_ripe).sorted_by_key(|(_, diagnosis)| diagnosis.cause).collect()
}

pub(super) fn can_be_rebuilt(view: &View<'_>, ward: &Ward<'_>) -> bool {
    let claims = ward.claims();
    ward.storage(view) == Storage::Templated
        && !claims.is_empty()
        && claims.iter().all(|claim| claim.volume.is_some() && !claim.terminating)
}

/// One at a time, since each rebuild changes the facts of the next.
pub(super) fn first<'a>(view: &View<'a>) -> Option<(Ward<'a>, Proposal)> {
    let (ward, Diagnosis { cause, symptom, .. }) = ripe(view).into_iter().find(|(it, _)| can_be_rebuilt(view, it))?;
    let evidence = view.roster.entries().iter().map(|entry| {
        let glimpse = view.memory.chart.glimpse(&entry.address);
        (entry.address.clone(), glimpse.map(|it| (it.clone(), view.now.saturating_duration_since(it.at))))
    });
    let proposal = Proposal {
        fingerprint: fingerprint(view, &ward, cause),
        pod: ward.pod.name.clone(),
        member: ward.member.address.clone(),
        cause,
        message: format!("Pod {} {symptom}.", ward.pod.name),
        set_aside: set_aside(view, &ward, cause),
        claims: ward.claims().iter().map(|claim| claim.name.clone()).collect(),
        evidence: evidence.collect(),
    };
    Some((ward, proposal))
}

pub(super) fn standing(view: &View<'_>) -> Option<Proposal> {
    first(view).map(|(_, proposal)| proposal)
}

fn set_aside(view: &View<'_>, ward: &Ward<'_>, cause: Cause) -> String {
    let holds = |zxid: Option<Zxid>, znodes: Option<u64>| match zxid.zip(znodes) {
        Some((zxid, znodes)) => format!("zxid {zxid} and {znodes} znodes"),
        None => "an unknown state".to_owned(),
    };
    let ours = format!("The quorum has {}.", holds(view.leader.zxid, view.leader.znodes));
    let foreign = cause == Cause::SecondEnsemble || ward.id.is_some_and(|id| view.memory.is_foreign(id));
    match (view.memory.chart.glimpse(&ward.member.address).map(|it| holds(it.zxid, it.znodes)), foreign) {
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
fn fingerprint(view: &View<'_>, ward: &Ward<'_>, cause: Cause) -> String {
    let config = |config: &Membership| format!("{} {}", config.version, config.summary());
    let claims = ward.claims().iter().map(|claim| &claim.uid).join(",");
    let own = ward.member.config.as_ref().map(config).unwrap_or_default();
    let writes = ward.member.zxid.map(|zxid| format!("{} {}", zxid.epoch(), (zxid.0 as u32).leading_zeros()));
    let facts = [&ward.pod.uid, &cause.to_string(), &claims, &config(view.config), &own, &writes.unwrap_or_default()];
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(facts.iter().join("\n").as_bytes());
    format!("{:012x}", hasher.finish() >> 16)
}
