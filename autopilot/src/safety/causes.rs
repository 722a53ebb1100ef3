//! Why a member is left as it is: the cause lies outside it, or its data may be the only good copy.

use zk_exporter::assess::{Member, Standing};

use super::config_fault::config_fault;
use super::managed::Managed;
use super::preconditions::with_leader;
use super::quorum::others_are_trusted_quorum;
use crate::layers::model::{Check, LocalMember, Room, Wait, wait_reasons};
use crate::layers::track::{Difference, Situation};

wait_reasons! {
    /// A member fails for a cause that no restart or rebuild cures: a name, the network, a full disk or its `myid`.
    pub OUTSIDE_CAUSE: Blocked = "outside_cause";
    /// A member has a fault that no repair may cure. The message says what to do.
    pub NEEDS_PERSON: Blocked = "needs_person";
}

/// What a person must know of a member that no repair will cure.
pub fn left_alone(situation: Situation<'_>, target: &Managed<'_>) -> Option<Wait> {
    let (Situation { tracker, policy, now, .. }, member) = (situation, target.member);
    // One that has just started may yet join, and one that has been stopped may be meant to stay so.
    let since =
        tracker.members.apart_since(&member.address).or(tracker.hangs.of(&member.address).map(|hang| hang.since));
    let is_failing = since.is_some_and(|since| now >= since + policy.stable_for)
        || target.local().is_some_and(|local| local.obstacles().next().is_some() || local.room == Room::Full);
    let (reason, why) = match outside_cause(situation, target) {
        Some(cause) if is_failing => (OUTSIDE_CAUSE, cause),
        _ => {
            (NEEDS_PERSON, with_leader(situation, &[]).ok().and_then(|_| needs_person(situation, target, is_failing))?)
        }
    };
    Some(reason.because(format!("{} is left as it is: {why}.", target.subject())))
}

fn needs_person(situation: Situation<'_>, target: &Managed<'_>, is_failing: bool) -> Option<String> {
    if target.member.role.is_some() {
        // The leader is the measure, so where it is the odd one, all the others differ.
        let why = "its data differs from the leader's, and too few hold the leader's for a rebuild. Compare the sides; \
                   if the leader's is wrong, restart the leader, and its rebuild is proposed once another leads";
        return (has_other_data(situation, target) && !others_are_trusted_quorum(situation, target))
            .then(|| why.to_owned())
            .or_else(|| keeps_another_out(situation, target));
    }
    if is_failing && is_ahead(situation, target) && !target.is_foreign(situation) {
        return dispute(situation, target);
    }
    let obstacle = target.local()?.obstacles().find(|obstacle| obstacle.kind.has_no_cure())?;
    Some(format!("it cannot start. {}", obstacle.message.trim_end_matches('.')))
}

/// A member joins once a quorum has told it of the leader. The one that does not is needed for that very quorum, so no
/// repair may restart it, and restarting the other is in vain.
fn keeps_another_out(situation: Situation<'_>, target: &Managed<'_>) -> Option<String> {
    let since = target.local().and(situation.tracker.local.ignores_votes_since())?;
    let stranded = situation.assessment.members.iter().find(|member| member.standing == Standing::NotServing)?;
    let is_cause =
        situation.now >= since + situation.policy.hung_timer() && !others_are_trusted_quorum(situation, target);
    is_cause.then(|| {
        format!(
            "it serves and takes no votes, so {} cannot join. Restart it, which stops writes until it is back",
            stranded.label()
        )
    })
}

/// A clause that names the cause and its cure.
pub fn outside_cause(situation: Situation<'_>, target: &Managed<'_>) -> Option<String> {
    if let Some(local) = target.local() {
        if local.room == Room::Full {
            return Some("its disk is full; make room on it".to_owned());
        }
        if let Some((own, listed)) = local.files.id.zip(target.member.id).filter(|(own, listed)| own != listed) {
            return Some(format!("its myid says {own}, and the ensemble knows it as {listed}; correct that file"));
        }
    }
    // A member that has stalled, or whose own config is at fault, gives no reason to suspect the way to its peers.
    let is_explained = situation.tracker.hangs.of(&target.member.address).is_some_and(|hang| hang.is_its_own());
    if target.member.standing != Standing::NotServing || is_explained || config_fault(situation, target).is_some() {
        return None;
    }
    if let Some(name) = situation.assessment.members.iter().find_map(|member| missing_name(situation, member)) {
        return Some(format!("the name {name} does not resolve; look at DNS"));
    }
    let sockets = target.local()?.sockets()?;
    (sockets.election_peers == 0 && !sockets.ignores_votes).then(|| {
        "it has no connection to another member's election port; look at the firewall, and at the names in its server \
         lines"
            .to_owned()
    })
}

/// A member that is down needs no name, and a pod that is not ready may rightly have none. But a leader whose name has
/// gone is down for us too.
fn missing_name(situation: Situation<'_>, member: &Member) -> Option<String> {
    let may_lead = situation.has_quorum() && situation.assessment.leader.is_none();
    let is_missed = (member.is_up() || may_lead) && situation.members.pod(&member.address).is_none_or(|pod| pod.ready);
    if is_missed { situation.assessment.unresolved_name(member).map(ToString::to_string) } else { None }
}

/// A clause that says why nothing may be done to the member without approval.
pub(super) fn dispute(situation: Situation<'_>, target: &Managed<'_>) -> Option<String> {
    let why = if target.is_foreign(situation) {
        "it has served another history and not this one since, so a restart could spread that"
    } else if situation.tracker.is_called_gone(&target.member.address) {
        "a recovery has called it gone, so its data is another history's"
    } else if has_other_data(situation, target) {
        "its data differs from the leader's, and may be the only good copy"
    } else if is_ahead(situation, target) || situation.assessment.dispute(target.member).is_some() {
        "it has been further than the leader, and may hold the only good copy of the data; copy its dataDir and \
         dataLogDir, and run `zk-autopilot recover` to see which side is right"
    } else if target.member.role.is_none() && target.local().is_some_and(may_have_served_alone) {
        "its config lets it take writes alone, so its data may be another history's"
    } else {
        return None;
    };
    (!Check::Dispute.passes(false)).then(|| why.to_owned())
}

fn may_have_served_alone(local: &LocalMember) -> bool {
    local.files.can_serve_alone() && local.data.as_ref().is_some_and(|data| !data.is_empty)
}

pub(super) fn has_other_data(Situation { assessment, tracker, .. }: Situation<'_>, target: &Managed<'_>) -> bool {
    assessment.has_other_data(target.member)
        || target.id.is_some_and(|id| tracker.znode_counts.of(id) == Some(Difference::Confirmed))
}

/// Whether it does not serve, and its files or its last reply show a later epoch or zxid than the leader's.
pub(super) fn is_ahead(Situation { assessment, tracker, .. }: Situation<'_>, target: &Managed<'_>) -> bool {
    let Some(head) = assessment.leading_member().and_then(|leader| leader.zxid) else { return false };
    let by_files = target.local().and_then(|local| local.data.as_ref()).map(|data| data.is_beyond(head));
    let by_reply = || tracker.members.last_served(&target.member.address).is_some_and(|last| last.zxid > Some(head));
    target.member.role.is_none() && (by_files.unwrap_or_else(by_reply) || assessment.holds_lost_history(target.member))
}
