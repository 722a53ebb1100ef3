//! Rules 3 and 10: one step at a time, with pauses between them, and no fights.

use zk_exporter::process::duration::show;

use super::admission::STABILIZING;
use super::case::{Case, Pacing};
use crate::layers::journal::MAX_CHANGES;
use crate::layers::model::{Check, Wait, require, wait_reasons};

wait_reasons! {
    /// A member has been changed more than four times in an hour.
    pub FLAPPING: Blocked = "flapping";
    /// The config changed less than `cooldown` ago.
    pub COOLDOWN: Pending = "cooldown";
}

pub(super) fn no_half_done_promotion(case: &Case<'_>) -> Result<(), Wait> {
    match case.view.tracker.promoting_until(case.view.now) {
        Some(due) if !case.completes_promotion() => {
            Err(case.refuse(STABILIZING, "a promotion is half done").until(due))
        }
        _ => Ok(()),
    }
}

pub(super) fn after_backoff(Case { view, draft, .. }: &Case<'_>) -> Result<(), Wait> {
    view.tracker.backoffs(Some(draft)).find(|backoff| backoff.due > Some(view.now)).cloned().map_or(Ok(()), Err)
}

pub(super) fn no_fight(case: &Case<'_>) -> Result<(), Wait> {
    let Case { view, terms, draft, .. } = case;
    let until = draft.ids().filter_map(|id| Some((view.tracker.ledger.get()?.fought_over_until(id)?, id))).max();
    let Some((due, id)) = until else { return Ok(()) };
    require(Check::Flapping, view.now >= due || terms.pacing == Pacing::AtOnce || case.gives_back(), || {
        let message = format!(
            "Server {id} has been changed more than {MAX_CHANGES} times in an hour, and is left alone for now. Find \
             what undoes our steps, or why it keeps failing."
        );
        FLAPPING.because(message).until(due)
    })
}

pub(super) fn cooldown(Case { view, terms, .. }: &Case<'_>) -> Result<(), Wait> {
    let cooldown = view.policy.cooldown;
    let recorded = view.tracker.ledger.get().and_then(|dated| dated.aged(dated.last_change()?, cooldown));
    let due = recorded.max(view.tracker.config_changed_at().map(|changed| changed + cooldown));
    require(Check::Cooldown, Some(view.now) >= due || terms.pacing != Pacing::Cooldown, || {
        COOLDOWN.because(format!("The ensemble has just been changed; steps are {} apart.", show(cooldown))).until(due)
    })
}
