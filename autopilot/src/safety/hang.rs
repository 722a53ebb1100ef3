//! When a process has been hung for long enough to be restarted.

use std::time::{Duration, Instant};

use zk_exporter::assess::Member;

use super::managed::Managed;
use super::quorum::{are_quorum, others_run_quorum};
use crate::layers::model::{Check, LocalMember};
use crate::layers::track::{Hang, Situation, Symptom};

/// Between the copies of `run` that could each take their own member for the cause.
const STAGGER: Duration = Duration::from_secs(2);

#[non_exhaustive]
pub struct Hung {
    /// Continues a sentence that begins with the member.
    pub symptom: &'static str,
    pub timer: Duration,
    pub due_at: Instant,
}

pub fn hung(situation: Situation<'_>, target: &Managed<'_>) -> Option<Hung> {
    let Situation { tracker, policy, .. } = situation;
    let Hang { symptom, since, has_served, .. } = tracker.hangs.of(&target.member.address)?;
    let short = policy.hung_timer();
    let (symptom, short, delay) = match symptom {
        Symptom::StallsWrites => ("leads and commits nothing", short, Duration::ZERO),
        Symptom::Stalled | Symptom::LogStalled => ("has stalled", short, stagger(situation, target)),
        Symptom::Dropped => ("has left the quorum with transactions waiting for its log", short, Duration::ZERO),
        Symptom::Frozen => ("takes connections and answers none", short, stagger(situation, target)),
        Symptom::InElection => {
            let (symptom, timer) = in_election(situation, target)?;
            (symptom, timer, stagger(situation, target))
        }
    };
    // The client port accepts while a large tree loads.
    let timer = if Check::SeenServing.passes(has_served) { short } else { short.max(policy.dead_after) };
    Some(Hung { symptom, timer, due_at: since + timer + delay })
}

/// Only its host's sockets show that a member ignores the votes. From outside, one member can be the cause only where
/// the election needs every member that runs; if more run and none is elected, the cause lies between them.
fn in_election(situation: Situation<'_>, target: &Managed<'_>) -> Option<(&'static str, Duration)> {
    let Situation { assessment, policy, tracker, .. } = situation;
    let sockets = target.local().and_then(LocalMember::sockets);
    if !are_quorum(assessment, Member::is_up) {
        return None;
    }
    if sockets.is_some_and(|sockets| sockets.ignores_votes) {
        return Some(("takes no votes, so that no election ends", policy.hung_timer()));
    }
    let is_needed = !others_run_quorum(assessment, target);
    // An elected leader serves only once its followers have caught up, and only `conf` tells how long that may take.
    let timer = policy.hung_timer().max(tracker.members.init_limit.unwrap_or(policy.dead_after));
    // Beside a host that shows its sockets, the member that is plainly the cause has its turn first.
    let timer = if sockets.is_some() { 2 * timer } else { timer };
    Check::OutsideCause.passes(is_needed).then_some(("may be keeping the election from ending", timer))
}

/// With a quorum the lock keeps the copies apart.
fn stagger(situation: Situation<'_>, target: &Managed<'_>) -> Duration {
    if situation.has_quorum() || target.local().is_none() {
        return Duration::ZERO;
    }
    let key = |member: &Member| (member.id, member.address.clone());
    let lower = situation.assessment.members.iter().filter(|member| key(member) < key(target.member));
    STAGGER * lower.count() as u32
}
