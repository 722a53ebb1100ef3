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
    match case.situation.tracker.promoting_until(case.situation.now) {
        Some(due) if !case.completes_promotion => {
            Err(case.draft.refuse(STABILIZING, "a promotion is half done").until(due))
        }
        _ => Ok(()),
    }
}

pub(super) fn after_backoff(case @ Case { situation, .. }: &Case<'_>) -> Result<(), Wait> {
    situation.tracker.backoff(None, situation.now).cloned().map_or_else(|| after_own_backoff(case), Err)
}

pub(super) fn after_own_backoff(Case { situation, draft, .. }: &Case<'_>) -> Result<(), Wait> {
    situation.tracker.backoff(Some(draft), situation.now).cloned().map_or(Ok(()), Err)
}

pub(super) fn no_fight(case: &Case<'_>) -> Result<(), Wait> {
    let Case { situation, terms, draft, .. } = case;
    let until = draft.ids().filter_map(|id| Some((situation.tracker.ledger.get()?.fought_over_until(id)?, id))).max();
    let Some((due, id)) = until else { return Ok(()) };
    // A member that we have stopped is not left so.
    let is_owed = case.gives_back
        || situation.tracker.local.member().is_some_and(|it| it.is_stopped_by_us() && it.address == draft.member);
    require(Check::Flapping, situation.now >= due || terms.pacing == Pacing::AtOnce || is_owed, || {
        let message = format!(
            "Server {id} has been changed more than {MAX_CHANGES} times in an hour, and is left alone for now. Find \
             what undoes our steps, or why it keeps failing."
        );
        FLAPPING.because(message).until(due)
    })
}

pub(super) fn cooldown(Case { situation, terms, .. }: &Case<'_>) -> Result<(), Wait> {
    let cooldown = situation.policy.cooldown;
    let recorded = situation.tracker.ledger.get().and_then(|dated| dated.aged(dated.last_change()?, cooldown));
    let due = recorded.max(situation.tracker.config_changed_at().map(|changed| changed + cooldown));
    require(Check::Cooldown, Some(situation.now) >= due || terms.pacing != Pacing::Cooldown, || {
        COOLDOWN.because(format!("The ensemble has just been changed; steps are {} apart.", show(cooldown))).until(due)
    })
}
