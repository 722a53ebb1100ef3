//! When to read or write the ledger without a step, and how to bring it up to what has been seen.

use jiff::Timestamp;
use zk_exporter::assess::{Assessment, FindingKind, Member, Quorum, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::membership::ServerId;

use crate::layers::journal::{Ledger, StepOutcome};
use crate::layers::model::{MemberList, WaitKind};
use crate::layers::repairs::{REPAIRS, Settle};
use crate::layers::safety::{OpenStop, managed, with_dynamic_config, with_leader};
use crate::layers::track::{ClusterSize, SECOND_ENSEMBLE, Situation, majority_serves, settled_config};

/// Where the config cannot be changed, there is no ledger until a repair of members is on, or has been approved. A
/// leader that shows no zxid is only inferred, and may be a member that is starting.
pub(super) fn keeps_ledger(situation: Situation<'_>) -> bool {
    let Situation { assessment, members, consents, tracker, .. } = situation;
    let is_wanted =
        !consents.settings.is_empty() || tracker.ledger.get().is_some() || tracker.ledger.blocked().is_some();
    let has_leader =
        || with_leader(situation, &[FindingKind::ConfigDivergent]).is_ok_and(|leader| leader.zxid.is_some());
    is_wanted && has_leader() && majority_serves(assessment, members)
}

/// Whether the ledger needs reading or writing, and the ensemble is in a state for that.
pub fn needs_ledger_sync(situation: Situation<'_>) -> bool {
    let Situation { assessment, members, tracker, now, .. } = situation;
    let pods_have_changed = || {
        let Some(ledger) = situation.ledger() else { return false };
        let mut updated = ledger.clone();
        update_pods(situation, &mut updated);
        updated != *ledger
            || members.stateful_set().is_some_and(|set| ClusterSize::needs_read(tracker.cluster_size, set, now))
    };
    let state = match with_dynamic_config(situation, &[FindingKind::ConfigDivergent]) {
        Err(wait) if wait.reason.kind == WaitKind::Unrepairable && keeps_ledger(situation) => Ok(()),
        view => view.map(drop),
    };
    match state {
        _ if tracker.backoff(None, now).is_some() => false,
        // Their ledger has our history id, and knows nothing of the recovery.
        _ if tracker.is_led_by_gone(assessment) => false,
        Ok(()) => {
            tracker.ledger.needs_read(now)
                || tracker.has_unrecorded_foreign()
                || !tracker.no_longer_gone().is_empty()
                || pods_have_changed()
        }
        // Who served a second ensemble must be on record before that one stops and the evidence is gone. Only a
        // ledger that we have held may be opened then, and a session that fails would hold the cure back.
        Err(wait) if wait.reason == SECOND_ENSEMBLE => {
            tracker.has_unrecorded_foreign()
                && tracker.ledger.expected_history().is_some()
                && assessment.quorum == Quorum::Held
                && majority_serves(assessment, members)
        }
        Err(_) => false,
    }
}

/// The situation must have been seen under the lock: only then can no earlier step still be on its way.
pub fn update_ledger(situation: Situation<'_>, ledger: &mut Ledger) {
    let config = settled_config(situation.assessment);
    for entry in ledger.steps.iter_mut().filter(|entry| entry.outcome == StepOutcome::Pending) {
        let repair = REPAIRS.iter().find(|repair| repair.steps.iter().any(|kind| kind.name == entry.step));
        match repair.map(|repair| repair.settle) {
            Some(Settle::ByConfig) => config.into_iter().for_each(|config| entry.settle_by_config(config)),
            Some(Settle::ByPod) => entry.settle_by_pod(situation.members.stateful_set()),
            None => {
                entry.conclude(StepOutcome::Unknown, Some("It was cut off, and this release does not know its kind."))
            }
        }
    }
    config.into_iter().for_each(|config| ledger.follow_config(config));
    forget_unwanted(ledger, situation.assessment, situation.members);
    ledger.foreign = situation.tracker.all_foreign(&ledger.foreign);
    ledger.gone = &ledger.gone - situation.tracker.no_longer_gone();
    update_pods(situation, ledger);
}

/// `now` is ZooKeeper's time.
pub fn settle_stops(ledger: &mut Ledger, assessment: &Verdict, now: Timestamp) {
    if !ledger.stops.is_empty() {
        let earlier = ledger.clone();
        ledger.stops.retain(|stop| OpenStop::on_host(stop, assessment, now).is_some());
        ledger.fit_format_to_stops(&earlier);
    }
}

/// A member that has left for good is owed no vote, so a later scale-up is not taken for its return.
pub fn forget_unwanted(ledger: &mut Ledger, assessment: &Verdict, members: &MemberList) {
    let ids: Option<Vec<_>> = members.wanted().map(|entry| assessment.member_at(&entry.address)?.id).collect();
    if let Some((ids, config)) = ids.zip(settled_config(assessment)) {
        ledger.taken.retain(|&id| ids.contains(&id) || config.seat(id).is_some());
    }
}

pub fn update_pods(situation: Situation<'_>, Ledger { pods, .. }: &mut Ledger) {
    let Situation { assessment, members, policy, consents, tracker, now, .. } = situation;
    let wanted = || members.wanted().map(|entry| assessment.member_at(&entry.address));
    let may_be_wanted = |id: &ServerId| wanted().any(|member| member.and_then(|it| it.id).is_none_or(|it| it == *id));
    let is_cured = |id: ServerId| {
        let own = || managed(situation).into_iter().find(|it| it.id == Some(id)).map(|it| it.member);
        let since = assessment.member_with(id).or_else(own).and_then(|it| tracker.members.well_since(&it.address));
        since.is_some_and(|since| now >= since + policy.stable_for)
    };
    pods.restarts.retain(|id, _| may_be_wanted(id) && !is_cured(*id));
    pods.rebuilt.retain(|id, _| may_be_wanted(id) && !is_cured(*id));
    let Some(set) = members.stateful_set() else { return };
    pods.unlisted.retain(may_be_wanted);

    let is_listed = |member: &Member| {
        let config = tracker.members.last_config(&member.address).filter(|config| !config.voters_only)?;
        member.id.map(|id| (id, config.seat(id).is_some()))
    };
    for (id, listed) in wanted().flatten().filter_map(is_listed) {
        _ = if listed { pods.unlisted.remove(&id) } else { pods.unlisted.insert(id) };
    }

    // A rebuild is over when its claims are gone, or if its approval was withdrawn before any was deleted.
    pods.rebuild.take_if(|rebuild| {
        let (left, has_deleted) = rebuild.progress(set);
        let lapsed = consents.approved.as_ref() != Some(&rebuild.proposal) || is_cured(rebuild.id);
        left.is_empty() || (!has_deleted && lapsed)
    });
}

/// The server to open a session with: a declared one, since it gets the credentials; one that is not stalled, and not
/// the one that a step disturbs, if there is a choice; and the leader, which saves a hop.
pub fn session_server<'a>(
    assessment: &'a Assessment,
    disturbed: Option<&Address>,
    is_stalled: impl Fn(&Member) -> bool,
) -> Option<&'a Member> {
    let serving = assessment.serving().filter(|member| member.declared);
    serving.max_by_key(|member| (!is_stalled(member), disturbed != Some(&member.address), member.claims_to_lead()))
}
