//! Brings what the ledger says of pods up to what has been seen.

use zk_exporter::assess::Member;
use zk_exporter::membership::ServerId;

use crate::ledger::Ledger;
use crate::plan::Situation;

/// Must be given pods that were read under the lock, before it is written back.
pub fn tidy(situation: Situation<'_>, ledger: &mut Ledger) {
    let Situation { assessment, roster, policy, memory, now, .. } = situation;
    ledger.steps.iter_mut().for_each(|entry| entry.settle_eviction(roster.deployment()));
    let Some(deployment) = roster.deployment() else { return };
    let care = &mut ledger.pods;

    let wanted = || {
        let entries = roster.wanted();
        entries.map(|entry| assessment.member_at(&entry.address))
    };
    let may_be_wanted = |id: &ServerId| wanted().any(|member| member.and_then(|it| it.id).is_none_or(|it| it == *id));
    let is_cured = |id: ServerId| memory.in_sync_since(id).is_some_and(|since| now >= since + policy.stable_for);
    care.restarts.retain(|id, _| may_be_wanted(id) && !is_cured(*id));

    care.unlisted.retain(may_be_wanted);
    let is_listed = |member: &Member| {
        let config = memory.chart.glimpse(&member.address)?.config.as_ref().filter(|config| !config.voters_only)?;
        member.id.map(|id| (id, config.seat(id).is_some()))
    };
    for (id, listed) in wanted().flatten().filter_map(is_listed) {
        _ = if listed { care.unlisted.remove(&id) } else { care.unlisted.insert(id) };
    }

    // A rebuild is over when its claims are gone, or if its approval was withdrawn before any was deleted.
    care.rebuild.take_if(|rebuild| {
        let left: Vec<_> = deployment.claims.values().flatten().filter(|it| rebuild.claims.contains(&it.uid)).collect();
        let untouched = left.len() == rebuild.claims.len() && !left.iter().any(|claim| claim.terminating);
        let lapsed = deployment.approved.as_ref() != Some(&rebuild.proposal) || is_cured(rebuild.id);
        left.is_empty() || (untouched && lapsed)
    });
}
