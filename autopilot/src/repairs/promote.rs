//! Gives a vote to observers that should have one.

use itertools::Itertools;
use zk_exporter::membership::Seat;

use super::repair::{Drafts, Needs, Repair, Settle};
use crate::layers::journal::DETACH_STEP;
use crate::layers::model::{Action, Draft, Intent, StepKind, Wait};
use crate::layers::safety::{ConfigMember, Consent, Pacing, Terms, View, new_line, require_silence, require_stability};

const PROMOTE: StepKind = StepKind { name: "promote", meaning: "Gives an observer a vote." };
const SWAP: StepKind = StepKind { name: "swap", meaning: "Gives an observer the vote of a dead voter." };
const DETACH: StepKind =
    StepKind { name: DETACH_STEP, meaning: "Takes an observer out of the config, to add it as a voter at once." };

pub static REPAIR: Repair = Repair {
    steps: &[PROMOTE, SWAP, DETACH],
    needs: Needs::DynamicConfig(drafts),
    terms: Terms { beside: &[], consent: Consent::Mode, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn drafts(view: &View<'_>) -> Drafts {
    view.listed()
        .filter(|it| it.intent() == Intent::Voter && !it.votes())
        .sorted_by_key(|it| it.server.id)
        .map(|it| promote(view, it))
        .collect()
}

fn promote(view: &View<'_>, observer: ConfigMember<'_>) -> Result<Draft, Wait> {
    require_stability(view, observer.member)?;
    let label = observer.member.label();
    if !view.needs_new_vote() {
        return Ok(observer.seat_as(
            PROMOTE,
            Seat::Voter,
            format!("Promote {label} to voter: it is wanted and in sync."),
        ));
    }
    let is_dead = |it: &ConfigMember<'_>| require_silence(view, *it, view.policy.dead_after, "is dead").is_ok();
    if let Some(dead) = view.listed().filter(|it| it.votes() && !it.serves()).find(is_dead) {
        let description = format!("Give {label} the vote of {}, which is dead.", dead.member.label());
        let joining = vec![observer.server.with_seat(Seat::Voter), dead.server.with_seat(Seat::Observer)];
        let action = Action::Reconfig { joining, leaving: Vec::new() };
        return Ok(Draft::new(SWAP, observer.member, observer.server.id, action, description));
    }
    // A successor must be able to finish this without knowing the line that it had.
    new_line(view, observer.member, Seat::Voter)?;
    let description =
        format!("Take observer {label} out of the config, to add it as a voter: the new quorum needs its vote.");
    Ok(observer.leave(DETACH, description))
}
