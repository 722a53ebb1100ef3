//! Which members need new data, why a restart would not do, and whether a person must agree.

use std::time::Instant;

use zk_exporter::assess::Standing;
use zk_exporter::process::duration::show;

use super::causes::{dispute, has_other_data, is_ahead, outside_cause};
use super::config_fault::config_fault;
use super::managed::{Managed, Place};
use super::quorum::others_are_trusted_quorum;
use crate::layers::model::{Check, LocalMember, ObstacleKind, Pod, Setting, StatefulSetState};
use crate::layers::track::Situation;

/// A member that this many restarts have not cured gets no more.
pub const MAX_RESTARTS: usize = 2;

/// One exit may be chance.
const CRASH_LOOP: u32 = 2;

/// Where only the exit code is known. A start script may exit a few times while it registers; this many back-offs take
/// five minutes.
const UNEXPLAINED_CRASH_LOOP: u32 = 5;

const RESTARTS_FAILED: &str = "two restarts have not cured it";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    SecondEnsemble,
    DataDivergent,
    DamagedData,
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
    /// When it may be rebuilt without approval. Only where no write can be lost, and `rebuild` is on.
    pub unapproved_at: Option<Instant>,
}

impl Diagnosis {
    fn new(cause: Cause, symptom: impl Into<String>, due_at: Option<Instant>) -> Self {
        Self { cause, symptom: symptom.into(), due_at, unapproved_at: None }
    }

    pub fn is_unapproved_rebuild_due(&self, situation: Situation<'_>) -> bool {
        self.unapproved_at.is_some_and(|at| situation.now >= at)
    }
}

pub fn diagnose(situation: Situation<'_>, target: &Managed<'_>) -> Option<Diagnosis> {
    let Situation { tracker, policy, consents, .. } = situation;
    let address = &target.member.address;
    // The others may be the ones that have lost their data, which takes a recovery and no rebuild.
    if (is_ahead(situation, target) && !target.is_foreign(situation))
        || situation.assessment.holds_lost_history(target.member)
        || is_recovered_side(situation, target)
    {
        return None;
    }
    let mut diagnosis = match (target.member.standing, target.place) {
        (Standing::SecondEnsemble, _) => {
            let due_at = tracker.members.apart_since(address)? + policy.stable_for;
            Diagnosis::new(Cause::SecondEnsemble, "serves a second ensemble", Some(due_at))
        }
        (Standing::InQuorum, _)
            if has_other_data(situation, target) && others_are_trusted_quorum(situation, target) =>
        {
            Diagnosis::new(Cause::DataDivergent, "holds other data than the leader and a quorum", Some(situation.now))
        }
        (Standing::NotServing, _) => stranded(situation, target)?,
        (Standing::Down, Place::Pod(set, pod)) => crashing(situation, target, set, pod)?,
        (Standing::Down, Place::Host(local)) => damaged(situation, local)?,
        _ => return None,
    };
    let data = target.claims().first().map(|claim| &claim.uid).or(target.local().map(|local| &local.files_uid));
    let replaced = situation.ledger().zip(target.id).and_then(|(ledger, id)| ledger.pods.rebuilt.get(&id));
    let is_first = Check::OneRebuild.passes(replaced.is_none() || replaced == data);
    if !(consents.allows(Setting::Rebuild) && is_first && dispute(situation, target).is_none()) {
        diagnosis.unapproved_at = None;
    }
    Some(diagnosis)
}

/// Members that were called gone can outnumber the ensemble that was recovered without them.
fn is_recovered_side(situation: Situation<'_>, target: &Managed<'_>) -> bool {
    let head = situation.assessment.leading_member().and_then(|leader| leader.zxid);
    target.member.zxid.zip(head).is_some_and(|(own, head)| own.has_leapt_from(head))
}

fn stranded(situation: Situation<'_>, target: &Managed<'_>) -> Option<Diagnosis> {
    let Situation { assessment, tracker, policy, consents, .. } = situation;
    let (since, dead_after) = (tracker.members.apart_since(&target.member.address)?, policy.dead_after);
    let is_foreign = target.is_foreign(situation) || tracker.is_called_gone(&target.member.address);
    // On a host, the files are cured and the data stays.
    let has_other_cure = target.local().is_some() && config_fault(situation, target).is_some() && !is_foreign;
    if has_other_cure || outside_cause(situation, target).is_some() {
        return None;
    }
    let (why, due_at) = match restart_ruled_out(situation, target) {
        Some(why) => (why, Some(since + dead_after)),
        None if consents.allows(Setting::Restart) => (RESTARTS_FAILED.to_owned(), None),
        // As long as two restarts and the wait after each would have taken.
        None => {
            let span = dead_after * (MAX_RESTARTS as u32 + 1);
            (format!("it has for {}. No restart was tried, so try one first", show(span)), Some(since + span))
        }
    };
    // A pod keeps a dynamic config on its volume. One that we have never seen serve may hold anything.
    let is_dynamic = assessment.config.as_ref().is_some_and(|config| !config.version.is_static());
    let has_served = tracker.members.last_served(&target.member.address).is_some_and(|last| last.zxid.is_some());
    let is_config_likely = config_fault(situation, target).is_some() || target.restarts(situation) >= MAX_RESTARTS;
    let is_harmless = target.pod().is_some() && is_dynamic && is_config_likely && Check::SeenServing.passes(has_served);
    let diagnosis = Diagnosis::new(Cause::Stranded, format!("runs without joining the quorum, and {why}"), due_at);
    Some(Diagnosis { unapproved_at: if is_harmless { due_at } else { None }, ..diagnosis })
}

fn crashing(situation: Situation<'_>, target: &Managed<'_>, set: &StatefulSetState, pod: &Pod) -> Option<Diagnosis> {
    let (exit, absent) = (pod.last_exit.as_ref()?, target.member.seat.is_none());
    let (cause, symptom, is_certain) = match set.damaged.get(&target.member.address) {
        Some(damage) => (Cause::DamagedData, format!("exits on {damage}"), true),
        None if pod.restarts < CRASH_LOOP => return None,
        None if exit.unlisted && (absent || !pod.ready) => {
            // A static list is written anew at each start, so new volumes would not help.
            let is_kept = situation.assessment.config.as_ref().is_some_and(|config| !config.version.is_static());
            let symptom = "exits at every start, because its id is not in its own peer list";
            (Cause::CrashLoop, symptom.to_owned(), is_kept && !set.running_again.contains(&target.member.address))
        }
        None if exit.code == 1
            && absent
            && situation.assessment.config.is_some()
            && pod.restarts >= UNEXPLAINED_CRASH_LOOP =>
        {
            let symptom = "exits at every start and is absent from the config, as happens when its id is not in its own \
                           peer list. See that its log says so";
            (Cause::CrashLoop, symptom.to_owned(), false)
        }
        None => return None,
    };
    let dead_at =
        situation.tracker.members.out_since(&target.member.address).map(|it| it + situation.policy.dead_after);
    let unapproved_at = if is_certain { dead_at } else { None };
    Some(Diagnosis { unapproved_at, ..Diagnosis::new(cause, symptom, Some(situation.now)) })
}

fn damaged(situation: Situation<'_>, local: &LocalMember) -> Option<Diagnosis> {
    let damage = local.obstacles().find(|obstacle| obstacle.kind == ObstacleKind::DamagedData)?;
    let due_at = situation.tracker.local.unchanged_since()? + situation.policy.dead_after;
    let symptom = format!("cannot start on its data. {}", damage.message.trim_end_matches('.'));
    // Only its epoch shows that it has not been further than the leader.
    let is_behind = local.data.as_ref()?.epoch.is_some() && situation.assessment.leading_member()?.zxid.is_some();
    Some(Diagnosis {
        unapproved_at: is_behind.then_some(due_at),
        ..Diagnosis::new(Cause::DamagedData, symptom, Some(due_at))
    })
}

/// A clause that says why the member must not be restarted on the data and the config that it has.
pub fn restart_ruled_out(situation: Situation<'_>, target: &Managed<'_>) -> Option<String> {
    let obstacle = target.local().and_then(|local| local.obstacles().find(|_| !Check::CanStart.passes(false)));
    let limit = if situation.has_quorum() { Check::RestartLimit } else { Check::OutageLimit };
    if let Some(why) = dispute(situation, target) {
        Some(why)
    } else if let Some(obstacle) = obstacle {
        Some(format!("it would not start again. {}", obstacle.message.trim_end_matches('.')))
    } else if let (Standing::NotServing, Some(fault)) = (target.member.standing, config_fault(situation, target)) {
        Some(format!("it {}", fault.symptom))
    } else if is_unlisted(situation, target) {
        Some("it is absent from the config, so it may not start again on this volume".to_owned())
    } else {
        (!limit.passes(target.restarts(situation) < MAX_RESTARTS)).then(|| RESTARTS_FAILED.to_owned())
    }
}

/// A member stores the dynamic config that it has synced, with or without its own line. On a host its files tell.
fn is_unlisted(situation: Situation<'_>, target: &Managed<'_>) -> bool {
    let Situation { assessment, tracker, .. } = situation;
    let (Some(id), Some(config), Some(_)) = (target.id, &assessment.config, target.pod()) else { return false };
    let own = tracker.members.last_config(&target.member.address);
    let is_absent = match own {
        Some(own) => own.seat(id).is_none() && !own.voters_only,
        None => situation.ledger().is_some_and(|ledger| ledger.pods.unlisted.contains(&id)),
    };
    !config.version.is_static() && (is_absent || config.seat(id).is_none())
}
