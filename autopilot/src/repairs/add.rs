//! Puts wanted members into the config.

use zk_exporter::assess::Member;
use zk_exporter::membership::Seat;

use super::repair::{Drafts, Needs, Repair, Settle};
use crate::layers::journal::ADD_STEP;
use crate::layers::model::{Draft, StepKind};
use crate::layers::safety::{Consent, Pacing, Terms, View, new_line, require_stability};

pub const ADD: StepKind = StepKind { name: ADD_STEP, meaning: "Puts a wanted member into the config." };

pub static REPAIR: Repair = Repair {
    steps: &[ADD],
    needs: Needs::DynamicConfig(drafts),
    terms: Terms { beside: &[], consent: Consent::Mode, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn drafts(view: &View<'_>) -> Drafts {
    let add = |(member, seat): (&Member, Seat)| {
        require_stability(view, member)?;
        let role = if seat == Seat::Voter { "a voter" } else { "an observer" };
        let description =
            format!("Add {} as {role}: it is wanted, in sync, and absent from the config.", member.label());
        Ok(Draft::join(ADD, member, new_line(view, member, seat)?, description))
    };
    view.wanted().filter(|(member, _)| member.seat.is_none()).map(add).collect()
}
