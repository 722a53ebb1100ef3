//! Takes the votes of dead members that are still wanted.

use zk_exporter::membership::Seat;
use zk_exporter::process::duration::show;

use super::repair::{Drafts, Needs, Repair, Settle};
use crate::layers::model::StepKind;
use crate::layers::safety::{ConfigMember, Consent, Pacing, Terms, View};

pub const DEMOTE: StepKind = StepKind { name: "demote", meaning: "Takes a dead voter's vote." };

pub static REPAIR: Repair = Repair {
    steps: &[DEMOTE],
    needs: Needs::DynamicConfig(drafts),
    terms: Terms { beside: &[], consent: Consent::Mode, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn drafts(view: &View<'_>) -> Drafts {
    let demote = |dead: ConfigMember<'_>| {
        let (label, dead_after) = (dead.member.label(), show(view.policy.dead_after));
        Ok(dead.seat_as(
            DEMOTE,
            Seat::Observer,
            format!("Demote {label} to observer, after {dead_after} out of the quorum."),
        ))
    };
    view.listed().filter(|it| it.votes() && !it.serves() && it.intent().is_wanted()).map(demote).collect()
}
