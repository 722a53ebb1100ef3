//! Which members need new volumes, and why a restart would not do.

use std::time::Instant;

use zk_exporter::assess::Standing;
use zk_exporter::process::duration::show;

use super::member_pod::MemberPod;
use super::view::View;
use crate::layers::model::Check;

/// A member that this many restarts have not cured gets no more.
pub const MAX_RESTARTS: usize = 2;

/// One exit may be chance.
const CRASH_LOOP: u32 = 2;

/// Where only the exit code is known. A start script may exit a few times while it registers; this many back-offs take
/// five minutes.
const UNEXPLAINED_CRASH_LOOP: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    SecondEnsemble,
    CrashLoop,
    Stranded,
}

#[non_exhaustive]
pub struct Diagnosis {
    pub cause: Cause,
    /// Continues a sentence that begins with the member.
    pub symptom: String,
    /// When it will have lasted for long enough to propose a rebuild. `None` while restarts are still to be tried.
    pub due_at: Option<Instant>,
}

pub(super) fn diagnose(view: &View<'_>, target: &MemberPod<'_>, may_restart: bool) -> Option<Diagnosis> {
    if !target.entry.intent.is_wanted() || target.pod.terminating {
        return None;
    }
    let (since, dead_after) = (view.tracker.members.apart_since(&target.member.address), view.policy.dead_after);
    let (cause, symptom, due_at) = match target.member.standing {
        Standing::SecondEnsemble => {
            (Cause::SecondEnsemble, "serves a second ensemble".to_owned(), Some(since? + view.policy.stable_for))
        }
        Standing::NotServing => {
            let (why, due_at) = match restart_ruled_out(view, target) {
                Some(why) => (why.to_owned(), Some(since? + dead_after)),
                None if may_restart => (RESTARTS_FAILED.to_owned(), None),
                // As long as two restarts and the wait after each would have taken.
                None => {
                    let span = dead_after * (MAX_RESTARTS as u32 + 1);
                    (format!("it has for {}. No restart was tried, so try one first", show(span)), Some(since? + span))
                }
            };
            (Cause::Stranded, format!("runs without joining the quorum, and {why}"), due_at)
        }
        Standing::Down if target.pod.restarts >= CRASH_LOOP => {
            (Cause::CrashLoop, crash(target)?.to_owned(), Some(view.now))
        }
        _ => return None,
    };
    Some(Diagnosis { cause, symptom, due_at })
}

fn crash(target: &MemberPod<'_>) -> Option<&'static str> {
    let (exit, absent) = (target.pod.last_exit.as_ref()?, target.member.seat.is_none());
    if exit.unlisted && (absent || !target.pod.ready) {
        Some("exits at every start, because its id is not in its own peer list")
    } else {
        (exit.code == 1 && absent && target.pod.restarts >= UNEXPLAINED_CRASH_LOOP).then_some(
            "exits at every start and is absent from the config, as happens when its id is not in its own peer list. \
             See that its log says so",
        )
    }
}

const RESTARTS_FAILED: &str = "two restarts have not cured it";

/// Why the member must not be restarted on the data that it has.
pub fn restart_ruled_out(view: &View<'_>, target: &MemberPod<'_>) -> Option<&'static str> {
    let id = target.id?;
    let own_config =
        view.tracker.members.last_served(&target.member.address).and_then(|last_served| last_served.config.as_ref());
    let unlisted = match own_config {
        Some(config) => config.seat(id).is_none(),
        None => view.ledger().is_some_and(|ledger| ledger.pods.unlisted.contains(&id)),
    };
    if view.tracker.is_foreign(id) {
        Some("it has served another history and not this one since, so a restart could spread that")
    } else if unlisted || view.config.seat(id).is_none() {
        Some("it is absent from the config, so it may not start again on this volume")
    } else {
        (!Check::RestartLimit.passes(target.restarts(view) < MAX_RESTARTS)).then_some(RESTARTS_FAILED)
    }
}
