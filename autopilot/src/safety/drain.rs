//! Rule 4: a running voter loses its vote only where a person has asked for that, and others can stand in.

use zk_exporter::assess::Standing;
use zk_exporter::membership::Seat;

use super::admission::MEMBER_NOT_READY;
use super::preconditions::{UNSAFE, no_majority};
use super::reconfig::Reconfig;
use super::tolerance;
use crate::layers::model::{Check, DeclaredMember, Intent, Wait, require};
use crate::layers::track::majority_serves;

pub(super) fn asked_for_and_replaced(case: &Reconfig<'_>) -> Result<(), Wait> {
    let view = case.view;
    for (running, _) in case.losing().filter(|(it, _)| it.serves() && !case.detaches(it)) {
        if !running.votes() || !matches!(running.intent(), Intent::Retired | Intent::Observer) {
            return Err(case.refuse(UNSAFE, &format!("{} serves, and is not to be drained", running.member.label())));
        }
        require(Check::DrainMajority, majority_serves(view.assessment, view.members), no_majority)?;
        let stranded = view.listed().find(|other| other.votes() && other.member.standing == Standing::NotServing);
        if let Some(stranded) = stranded {
            require(Check::StrandedVoter, running.member.address != view.leader.address, || {
                let why = format!("it leads, and {} is stranded and could win the election", stranded.member.label());
                case.refuse(UNSAFE, &why)
            })?;
        }
        require_replacement(case, &running.member.label())?;
    }
    Ok(())
}

/// Whoever replaces it gets the vote first, however long that takes.
fn require_replacement(case: &Reconfig<'_>, label: &str) -> Result<(), Wait> {
    let (view, voters) = (case.view, case.view.config.voters().len());
    let wanted: Vec<_> = view.members.wanted_voters().collect();
    let seat = |entry: &DeclaredMember| view.assessment.member_at(&entry.address)?.seat;
    let wait = |what: String| {
        Err(MEMBER_NOT_READY.because(format!("Waiting for {what}, before the vote of {label} is taken.")))
    };
    if voters <= wanted.len()
        && let Some(awaited) = wanted.iter().find(|entry| seat(entry) != Some(Seat::Voter))
    {
        tolerance::floor(case)?;
        return wait(format!("{} to get its vote", awaited.address));
    }
    // On Kubernetes the pods leave whatever we do, and must not take their votes along.
    let is_last = voters <= wanted.len() + 1 && !view.members.is_stateful_set();
    match view.listed().find(|other| other.intent() == Intent::Voter && other.votes() && !view.trusts(other.member)) {
        Some(absent) if is_last => wait(format!("{} to serve in sync, with the same data", absent.member.label())),
        _ => Ok(()),
    }
}
