//! Which members need new volumes, and why a restart would not do.

use std::time::Instant;

use zk_exporter::assess::Standing;
use zk_exporter::process::duration::show;

use super::ward::{Ward, care};
use crate::plan::view::View;

/// A member that this many restarts have not cured gets no more.
pub(super) const MAX_RESTARTS: usize = 2;

/// One exit may be chance.
const CRASH_LOOP: u32 = 2;

/// Where only the exit code is known. A start script may exit a few times while it registers; this many back-offs take
/// five minutes.
const UNEXPLAINED_CRASH_LOOP: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    SecondEnsemble,
    CrashLoop,
    Stranded,
}

pub(super) struct Diagnosis {
    pub cause: Cause,
    /// Continues a sentence that begins with the member.
    pub symptom: String,
    /// When it will have lasted for long enough to propose a rebuild. `None` while restarts are still to be tried.
    pub ripe_at: Option<Instant>,
}

pub(super) fn diagnose(view: &View<'_>, ward: &Ward<'_>) -> Option<Diagnosis> {
    if !ward.entry.intent.is_wanted() || ward.pod.terminating {
        return None;
    }
    let (since, dead_after) = (view.memory.chart.apart_since(&ward.member.address), view.policy.dead_after);
    let (cause, symptom, ripe_at) = match ward.member.standing {
        Standing::SecondEnsemble => {
            (Cause::SecondEnsemble, "serves a second ensemble".to_owned(), Some(since? + view.policy.stable_for))
        }
        Standing::NotServing => {
            let (why, ripe_at) = match restart_ruled_out(view, ward) {
                Some(why) => (why.to_owned(), Some(since? + dead_after)),
                None if ward.deployment.may_restart => (RESTARTS_FAILED.to_owned(), None),
                // As long as two restarts and the wait after each would have taken.
                None => {
                    let span = dead_after * (MAX_RESTARTS as u32 + 1);
                    (format!("it has for {}. No restart was tried, so try one first", show(span)), Some(since? + span))
                }
            };
            (Cause::Stranded, format!("runs without joining the quorum, and {why}"), ripe_at)
        }
        Standing::Down if ward.pod.restarts >= CRASH_LOOP => {
            (Cause::CrashLoop, crash(ward)?.to_owned(), Some(view.now))
        }
        _ => return None,
    };
    Some(Diagnosis { cause, symptom, ripe_at })
}

fn crash(ward: &Ward<'_>) -> Option<&'static str> {
    let (exit, absent) = (ward.pod.last_exit.as_ref()?, ward.member.seat.is_none());
    if exit.unlisted && (absent || !ward.pod.ready) {
        Some("exits at every start, because its id is not in its own peer list")
    } else {
        (exit.code == 1 && absent && ward.pod.restarts >= UNEXPLAINED_CRASH_LOOP).then_some(
            "exits at every start and is absent from the config, as happens when its id is not in its own peer list. \
             See that its log says so",
        )
    }
}

const RESTARTS_FAILED: &str = "two restarts have not cured it";

/// Why the member must not be restarted on the data that it has.
pub(super) fn restart_ruled_out(view: &View<'_>, ward: &Ward<'_>) -> Option<&'static str> {
    let id = ward.id?;
    let own_config = view.memory.chart.glimpse(&ward.member.address).and_then(|glimpse| glimpse.config.as_ref());
    let unlisted = match own_config {
        Some(config) => config.seat(id).is_none(),
        None => care(view).is_some_and(|care| care.unlisted.contains(&id)),
    };
    if view.memory.is_foreign(id) {
        Some("it has served another history and not this one since, so a restart could spread that")
    } else if unlisted || view.config.seat(id).is_none() {
        Some("it is absent from the config, so it may not start again on this volume")
    } else {
        (restarts(view, ward) >= MAX_RESTARTS).then_some(RESTARTS_FAILED)
    }
}

/// How many of its pods we have restarted since it last served.
pub(super) fn restarts(view: &View<'_>, ward: &Ward<'_>) -> usize {
    let tried = care(view).zip(ward.id).and_then(|(care, id)| care.restarts.get(&id));
    tried.into_iter().flatten().filter(|&uid| *uid != ward.pod.uid).count()
}
