//! Every check, in the order in which their reasons are given.

use zk_exporter::assess::FindingKind;
use zk_exporter::membership::Membership;

use super::case::{Case, Terms};
use super::lock::needs_lock;
use super::managed::{Managed, managed};
use super::preconditions::{UNSAFE, with_dynamic_config, with_leader};
use super::reconfig::Reconfig;
use super::{
    admission, config_version, consent, drain, host, outage, pacing, pods, recorded, removal, server_line, stop,
    tolerance,
};
use crate::layers::model::{Action, Draft, Wait};
use crate::layers::track::Situation;

type CaseCheck = fn(&Case<'_>) -> Result<(), Wait>;
type ReconfigCheck = fn(&Reconfig<'_>) -> Result<(), Wait>;
type MemberCheck = fn(&Case<'_>, &Managed<'_>) -> Result<(), Wait>;

const CONSENT: &[CaseCheck] = &[consent::setting, consent::approval, consent::ledger_is_ours];

const RECONFIG: &[ReconfigCheck] = &[
    admission::wanted_and_in_sync,
    server_line::usable,
    drain::asked_for_and_replaced,
    removal::complete_view,
    tolerance::floor,
    tolerance::demotion_gains,
    removal::dead_for_long_enough,
    tolerance::no_loss,
    config_version::can_be_raised,
];

const MEMBER: &[MemberCheck] = &[
    stop::can_start_again,
    pods::can_start_again,
    host::files_may_be_touched,
    host::may_start,
    pods::one_at_a_time,
    host::one_at_a_time,
    recorded::no_other_stop,
    stop::leaves_quorum,
    outage::may_restart,
];

const PACING: &[CaseCheck] =
    &[pacing::no_half_done_promotion, pacing::after_backoff, pacing::no_fight, consent::alert, pacing::cooldown];

/// The ledger's records, and the failures of sessions, do not bind an action that is taken without the lock.
const PACING_WITHOUT_LOCK: &[CaseCheck] = &[pacing::after_own_backoff, consent::alert];

/// Passes a draft, and gives the config that it was judged against, which is empty where none is known. What it needs
/// of the ensemble follows from its action, whatever its repair has stated.
pub fn judge(situation: Situation<'_>, terms: &Terms, draft: &Draft) -> Result<Membership, Wait> {
    let beside = &findings_that_it_may_cure(situation, terms, draft);
    let case = Case { situation, terms, draft, gives_back: false, completes_promotion: false };
    let pass = |case: &Case<'_>, checks: &[CaseCheck]| checks.iter().try_for_each(|check| check(case));
    let Some(instance) = draft.action.instance() else {
        let view = &with_dynamic_config(situation, beside)?;
        let reconfig = Reconfig { view, draft, result: draft.action.result(view.config) };
        let case =
            Case { gives_back: reconfig.gives_back(), completes_promotion: reconfig.completes_promotion(), ..case };
        pass(&case, CONSENT)?;
        RECONFIG.iter().try_for_each(|check| check(&reconfig))?;
        return pass(&case, PACING).map(|()| view.config.clone());
    };
    let takes_lock = needs_lock(situation, &draft.action);
    if takes_lock {
        with_leader(situation, beside)?;
    }
    pass(&case, CONSENT)?;
    let target = managed(situation).into_iter().find(|it| it.is(instance) && it.id == Some(draft.id));
    let target = target.ok_or_else(|| draft.refuse(UNSAFE, "that is not its pod or its process"))?;
    MEMBER.iter().try_for_each(|check| check(&case, &target))?;
    pass(&case, if takes_lock { PACING } else { PACING_WITHOUT_LOCK })?;
    Ok(situation.assessment.config.clone().unwrap_or_default())
}

fn findings_that_it_may_cure(situation: Situation<'_>, terms: &Terms, draft: &Draft) -> Vec<FindingKind> {
    let is_apart =
        situation.assessment.finding(FindingKind::SplitBrain).is_some_and(|it| it.members.contains(&draft.member));
    let may_cure = |finding: &FindingKind| match (finding, &draft.action) {
        (FindingKind::SplitBrain, Action::SetDataAside(..) | Action::Stop(_, Some(_))) => is_apart,
        (FindingKind::ConfigDivergent, Action::Reconfig { .. } | Action::Restart(_)) => true,
        _ => false,
    };
    terms.beside.iter().copied().filter(may_cure).collect()
}
