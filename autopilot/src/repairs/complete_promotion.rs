//! Adds, as a voter, the observer that a promotion has detached.

use zk_exporter::membership::Seat;
use zk_exporter::probe::Role;

use super::add::ADD;
use super::repair::{Needs, Repair, Settle};
use crate::layers::model::{Draft, Wait};
use crate::layers::safety::{Consent, Pacing, STABILIZING, Terms, View};

pub static REPAIR: Repair = Repair {
    steps: &[ADD],
    needs: Needs::DynamicConfig(|view| Vec::from_iter(draft(view))),
    terms: Terms { beside: &[], consent: Consent::Spec, pacing: Pacing::AtOnce },
    grants: &[],
    settle: Settle::ByConfig,
};

fn draft(view: &View<'_>) -> Option<Result<Draft, Wait>> {
    let line = view.tracker.ledger.get()?.detached()?;
    let (member, _) =
        view.wanted().find(|(it, seat)| it.id == Some(line.id) && it.seat.is_none() && *seat == Seat::Voter)?;
    if view.tracker.in_sync_since(line.id).is_none() || member.role != Some(Role::Follower) {
        let message = format!("Waiting for {} to follow the leader again, to add it as a voter.", member.label());
        // One that does not come back must not hold up the steps for others.
        return view.tracker.promoting_until(view.now).map(|_| Err(STABILIZING.because(message)));
    }
    let description = format!("Add {} as a voter, which completes its promotion.", member.label());
    Some(Ok(Draft::join(ADD, member, line.with_seat(Seat::Voter), description)))
}
