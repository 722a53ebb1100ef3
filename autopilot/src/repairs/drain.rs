//! Takes the votes of running members that are retired, or named as observers.

use zk_exporter::membership::Seat;

use super::repair::{Drafts, Needs, Repair, Settle};
use crate::layers::model::{Intent, StepKind};
use crate::layers::safety::{ConfigMember, Consent, Pacing, STABILIZING, Terms, View, require_stability};

const DRAIN: StepKind = StepKind { name: "drain", meaning: "Takes a running voter's vote." };

pub static REPAIR: Repair = Repair {
    steps: &[DRAIN],
    needs: Needs::DynamicConfig(drafts),
    terms: Terms { beside: &[], consent: Consent::Spec, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn drafts(view: &View<'_>) -> Drafts {
    // A member that is about to get its vote makes up for the one that is taken, so it goes first.
    let mut joining =
        view.wanted().filter(|(member, seat)| member.seat != Some(*seat) && member.seat != Some(Seat::Voter));
    if joining.any(|(member, _)| require_stability(view, member).is_err_and(|wait| wait.reason == STABILIZING)) {
        return Vec::new();
    }
    let to_drain =
        |it: &ConfigMember<'_>| it.votes() && it.serves() && matches!(it.intent(), Intent::Retired | Intent::Observer);
    // Draining the leader forces an election, so it goes last.
    let (leader, followers): (Vec<_>, Vec<_>) =
        view.listed().filter(to_drain).partition(|it| it.member.address == view.leader.address);
    let drain = |it: ConfigMember<'_>| {
        let (label, why) =
            (it.member.label(), if it.intent() == Intent::Retired { "retired" } else { "named as an observer" });
        Ok(match view.members.pravega() {
            Some(_) => it.leave(
                DRAIN,
                format!("Take {label} out of the config: it is {why}, and its pod would promote an observer."),
            ),
            None => it.seat_as(DRAIN, Seat::Observer, format!("Take the vote of {label}: it is {why}.")),
        })
    };
    if followers.is_empty() { leader } else { followers }.into_iter().map(drain).collect()
}
