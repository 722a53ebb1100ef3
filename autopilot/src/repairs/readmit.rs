//! Gives a member that we removed, and that is wanted again, its place back at once. Once it has synced while absent
//! from the config, it cannot start again. As an observer it changes no quorum, and its vote follows as usual.

use zk_exporter::assess::Member;
use zk_exporter::membership::Seat;

use super::add::ADD;
use super::repair::{Needs, Repair, Settle};
use crate::layers::model::{Draft, Wait};
use crate::layers::safety::{Consent, Pacing, Terms, View, returning_line};

pub static REPAIR: Repair = Repair {
    steps: &[ADD],
    needs: Needs::DynamicConfig(|view| view.wanted().filter_map(|(it, seat)| draft(view, it, seat)).collect()),
    terms: Terms { beside: &[], consent: Consent::Mode, pacing: Pacing::NoCooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn draft(view: &View<'_>, member: &Member, seat: Seat) -> Option<Result<Draft, Wait>> {
    // A promotion that needs the observer's own vote would take it out of the config again.
    if member.seat.is_some() || (seat == Seat::Voter && view.needs_new_vote()) {
        return None;
    }
    let line = returning_line(view, member)?.with_seat(Seat::Observer);
    let description = format!("Add {} as an observer at once, so that it can restart: it is back.", member.label());
    Some(Ok(Draft::join(ADD, member, line, description)))
}
