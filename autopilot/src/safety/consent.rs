//! Rules 1 and 9: nothing is done without the consent that it takes, or to another owner's ensemble.

use itertools::Itertools;

use super::case::{Case, Consent};
use super::preconditions::UNSAFE;
use super::view::View;
use crate::layers::journal::RebuildRecord;
use crate::layers::model::{Action, Check, Wait, fingerprint_of, require, wait_reasons};

wait_reasons! {
    /// A step is proposed, and needs a person's approval.
    pub APPROVAL: Blocked = "approval";
    /// A step is due, the mode is `OnAlert`, and no alert is firing.
    pub NO_ALERT: Idle = "no_alert";
}

pub(super) fn setting(Case { view, terms, draft, .. }: &Case<'_>) -> Result<(), Wait> {
    let Consent::Setting(name, off) = terms.consent else { return Ok(()) };
    require(Check::Setting, view.consents.settings.contains(name), || {
        off.because(format!("{} Do that by hand, or set spec.repairs.{name}.", draft.description))
    })
}

/// No data is set aside without one, whatever the repair has stated.
pub(super) fn approval(case: &Case<'_>) -> Result<(), Wait> {
    let Case { view, draft, .. } = case;
    let proposal = match (case.terms.consent, &draft.action) {
        (_, Action::SetDataAside(_, aside)) if half_done(view).is_some_and(|it| it.proposal == aside.proposal) => {
            return Ok(());
        }
        (Consent::Approval(propose), _) => propose(view).filter(|proposal| proposal.member == draft.member),
        (_, Action::SetDataAside(..)) => None,
        _ => return Ok(()),
    };
    let proposal =
        proposal.ok_or_else(|| case.refuse(UNSAFE, "nothing has been proposed that a person could approve"))?;
    let is_approved = view
        .consents
        .approved
        .as_ref()
        .is_some_and(|id| fingerprint_of(id) == proposal.fingerprint && shown_proposals(view).contains(id));
    require(Check::Approval, is_approved, || {
        APPROVAL.because(format!(
            "{} A {} is proposed: read status.proposal, then approve it with `zk-autopilot approve -n {}` and this \
             resource's name.",
            proposal.message,
            draft.kind.name,
            view.members.stateful_set().map_or("", |set| &set.namespace)
        ))
    })
}

/// The ids that a person can have read: the one in the status, and that of the rebuild which has begun.
pub(super) fn shown_proposals<'a>(view: &View<'a>) -> impl Iterator<Item = &'a String> + use<'a> {
    let begun = view.ledger().and_then(|ledger| ledger.pods.rebuild.as_ref()).map(|rebuild| &rebuild.proposal);
    view.situation.consents.proposed.iter().chain(begun)
}

/// The rebuild that has deleted a claim, and left another or its pod.
pub fn half_done<'a>(view: &View<'a>) -> Option<&'a RebuildRecord> {
    let rebuild = view.ledger()?.pods.rebuild.as_ref()?;
    let (left, has_deleted) = rebuild.progress(view.members.stateful_set()?);
    (has_deleted && !left.is_empty()).then_some(rebuild)
}

pub(super) fn ledger_is_ours(case: &Case<'_>) -> Result<(), Wait> {
    case.view.tracker.ledger.blocked().cloned().map_or(Ok(()), Err)
}

pub(super) fn alert(case: &Case<'_>) -> Result<(), Wait> {
    let needs_alert = matches!(case.terms.consent, Consent::Mode | Consent::Setting(..)) && !case.gives_back();
    require(Check::Alert, !(needs_alert && case.view.awaits_alert), || {
        NO_ALERT.because("A step is due, but the mode is OnAlert and no alert is firing.")
    })
}
