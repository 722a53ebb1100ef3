//! Rules 1 and 9: nothing is done without the consent that it takes, or to another owner's ensemble.

use itertools::Itertools;

use super::case::{Case, Consent};
use super::diagnosis::diagnose;
use super::lock::needs_lock;
use super::managed::managed;
use super::preconditions::UNSAFE;
use crate::layers::journal::RebuildRecord;
use crate::layers::model::{Action, Check, Proposal, Setting, Wait, fingerprint_of, require, wait_reasons};
use crate::layers::track::Situation;

wait_reasons! {
    /// A step is proposed, and needs a person's approval.
    pub APPROVAL: Blocked = "approval";
    /// A step is due, the mode is `OnAlert`, and no alert is firing.
    pub NO_ALERT: Idle = "no_alert";
}

pub(super) fn setting(Case { situation, terms, draft, .. }: &Case<'_>) -> Result<(), Wait> {
    let Consent::Setting(setting, off) = terms.consent else { return Ok(()) };
    require(Check::Setting, situation.consents.allows(setting), || {
        let how = match situation.members.stateful_set() {
            Some(_) => format!("set spec.repairs.{setting}"),
            None => format!("add {setting} to --repairs"),
        };
        off.because(format!("{} Do that by hand, or {how}.", draft.description))
    })
}

/// Whatever the repair has stated, no data is set aside without one, unless it is plain that no write can be lost.
pub(super) fn approval(case: &Case<'_>) -> Result<(), Wait> {
    let &Case { situation, terms, draft, .. } = case;
    let is_harmless = || {
        let target = managed(situation).into_iter().find(|it| it.member.address == draft.member);
        target.and_then(|it| diagnose(situation, &it)).is_some_and(|it| it.is_unapproved_rebuild_due(situation))
    };
    let proposal = match (terms.consent, &draft.action) {
        _ if finishes_rebuild(situation, &draft.action) => return Ok(()),
        (Consent::Approval(propose), _) => propose(situation).filter(|proposal| proposal.member == draft.member),
        (Consent::Setting(Setting::Rebuild, _), Action::SetDataAside(..)) if is_harmless() => return Ok(()),
        (_, Action::SetDataAside(..) | Action::Stop(_, Some(_))) => None,
        _ => return Ok(()),
    };
    let proposal =
        proposal.ok_or_else(|| draft.refuse(UNSAFE, "nothing has been proposed that a person could approve"))?;
    let is_approved = (situation.consents.approved.as_ref())
        .is_some_and(|id| fingerprint_of(id) == proposal.fingerprint && shown_proposals(situation).contains(id));
    require(Check::Approval, is_approved, || {
        let how = match (situation.members.stateful_set(), situation.tracker.local.member()) {
            (Some(set), _) => format!(
                "read status.proposal, then approve it with `zk-autopilot approve -n {}` and this resource's name",
                set.namespace
            ),
            (None, local) => {
                format!("read and approve it on its host with `{}`", local.map_or("", |it| &it.approve_command))
            }
        };
        APPROVAL.because(format!("{} A {} is proposed: {how}.", proposal.message, Proposal::verb(proposal.cause)))
    })
}

/// Whether the action goes on with a rebuild that cannot be undone: a claim is deleted, or the member is stopped.
pub(super) fn finishes_rebuild(situation: Situation<'_>, action: &Action) -> bool {
    let approval = situation.tracker.local.member().and_then(|local| local.approval());
    match action {
        Action::SetDataAside(_, aside) => {
            half_done(situation).map(|rebuild| &rebuild.proposal).or(approval) == Some(&aside.proposal)
        }
        Action::RewriteConfig(..) => approval.is_some(),
        _ => false,
    }
}

/// The ids that a person can have read: the one that is shown, and that of the rebuild which has begun.
pub(super) fn shown_proposals(situation: Situation<'_>) -> impl Iterator<Item = &String> {
    let begun = situation.ledger().and_then(|ledger| ledger.pods.rebuild.as_ref()).map(|rebuild| &rebuild.proposal);
    situation.consents.proposed.iter().chain(begun)
}

/// The rebuild that has deleted a claim, and left another or its pod.
pub fn half_done(situation: Situation<'_>) -> Option<&RebuildRecord> {
    let rebuild = situation.ledger()?.pods.rebuild.as_ref()?;
    let (left, has_deleted) = rebuild.progress(situation.members.stateful_set()?);
    (has_deleted && !left.is_empty()).then_some(rebuild)
}

/// A member that we have stopped is started again, whoever has come to own the ensemble. An empty one takes the lock,
/// which only the owner gets.
pub(super) fn ledger_is_ours(Case { situation, draft, .. }: &Case<'_>) -> Result<(), Wait> {
    match situation.tracker.ledger.blocked() {
        Some(_) if matches!(draft.action, Action::Start(_)) && !needs_lock(*situation, &draft.action) => Ok(()),
        blocked => blocked.cloned().map_or(Ok(()), Err),
    }
}

pub(super) fn alert(case: &Case<'_>) -> Result<(), Wait> {
    let needs_alert = matches!(case.terms.consent, Consent::Mode | Consent::Setting(..)) && !case.gives_back;
    require(Check::Alert, !(needs_alert && case.situation.awaits_alert), || {
        NO_ALERT.because("A step is due, but the mode is OnAlert and no alert is firing.")
    })
}
