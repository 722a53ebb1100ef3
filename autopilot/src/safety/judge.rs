//! Every check, in the order in which their reasons are given.

use zk_exporter::assess::{FindingKind, Standing};
use zk_exporter::membership::Membership;

use super::case::{Case, Terms};
use super::preconditions::with_dynamic_config;
use super::{admission, config_version, consent, drain, pacing, removal, server_line, stop, tolerance};
use crate::layers::model::{Action, Draft, Wait};
use crate::layers::track::Situation;

type CheckFn = fn(&Case<'_>) -> Result<(), Wait>;

const CHECKS: &[CheckFn] = &[
    consent::setting,
    consent::approval,
    consent::ledger_is_ours,
    admission::wanted_and_in_sync,
    server_line::usable,
    drain::asked_for_and_replaced,
    removal::complete_view,
    tolerance::floor,
    tolerance::demotion_gains,
    removal::dead_for_long_enough,
    stop::can_start_again,
    stop::one_at_a_time,
    tolerance::no_loss,
    config_version::can_be_raised,
    pacing::no_half_done_promotion,
    pacing::after_backoff,
    pacing::no_fight,
    consent::alert,
    pacing::cooldown,
];

/// Passes a draft, and gives the config that it was judged against. What it needs of the ensemble follows from its
/// action, whatever its repair has stated.
pub fn judge<'a>(situation: Situation<'a>, terms: &Terms, draft: &Draft) -> Result<&'a Membership, Wait> {
    let is_apart =
        situation.assessment.member_at(&draft.member).is_some_and(|it| it.standing == Standing::SecondEnsemble);
    let may_cure = |finding: &FindingKind| match (finding, &draft.action) {
        (FindingKind::SplitBrain, Action::SetDataAside(..)) => is_apart,
        (FindingKind::ConfigDivergent, Action::Reconfig { .. } | Action::Restart(_)) => true,
        _ => false,
    };
    let beside: Vec<_> = terms.beside.iter().copied().filter(may_cure).collect();
    let view = &with_dynamic_config(situation, &beside)?;
    let case = Case { view, terms, draft, result: draft.action.result(view.config) };
    CHECKS.iter().try_for_each(|check| check(&case))?;
    Ok(view.config)
}
