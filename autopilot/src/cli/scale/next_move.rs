//! What `scale` does next, from what the cluster shows. It keeps no state, so it can be run again at any point.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use crate::layers::crd::{EnsembleStatus, MemberStatus, NextStep, ZookeeperEnsemble};
use crate::layers::journal::HISTORY_CHANGED;
use crate::layers::k8s::FORBIDDEN;
use crate::layers::k8s::workload::{ClusterFacts, Workload};
use crate::layers::model::{Mode, PAUSED, WaitReason};
use crate::layers::repairs::dismiss::DISMISS;
use crate::layers::safety::{LEADER_UNREADABLE, MEMBER_NOT_READY, NO_ALERT, NO_MAJORITY, VOTER_FLOOR};
use crate::layers::track::SECOND_ENSEMBLE;

pub struct ClusterState {
    pub resource: ZookeeperEnsemble,
    pub workload: Workload,
    pub cluster: Option<ClusterFacts>,
}

#[derive(Clone, Copy)]
pub struct Goal {
    /// The replicas when the command began.
    pub from: u32,
    pub to: u32,
    pub keeps_volumes: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Move {
    /// Make this `spec.retire`.
    Retire(Vec<String>),
    Resize,
    /// These pods have lost their votes and are syncing again. Resize once they have, or have had their time.
    AwaitSync(Vec<String>),
    /// Delete the pod with this name and UID, which the controller may not evict.
    Dismiss(String, String),
    Wait(String),
    Refuse(String),
    Done(String),
}

impl ClusterState {
    pub fn replicas(&self) -> u32 {
        self.cluster.as_ref().map_or(self.workload.set.ordinals.len() as u32, |cluster| cluster.replicas)
    }

    pub fn solr_cloud(&self) -> Option<&String> {
        self.cluster.as_ref()?.solr_cloud.as_ref()
    }

    fn ordinals(&self, counts: Range<u32>) -> Range<u32> {
        let start = self.workload.set.ordinals.start;
        start.saturating_add(counts.start)..start.saturating_add(counts.end)
    }

    fn ordinal_of(&self, member: &MemberStatus) -> Option<u32> {
        self.workload.set.ordinal(member.address.split('.').next()?)
    }

    fn named(&self, entries: &[String]) -> BTreeSet<u32> {
        entries.iter().filter_map(|entry| self.workload.set.ordinal_named(entry)).collect()
    }

    fn pod_names(&self, ordinals: impl IntoIterator<Item = u32>) -> Vec<String> {
        ordinals.into_iter().map(|ordinal| self.workload.set.pod_name(ordinal)).collect()
    }
}

pub fn next_move(state: &ClusterState, goal: Goal) -> Move {
    let resource = &state.resource;
    if resource.spec.mode == Mode::Observe {
        return Move::Refuse(
            "the mode is Observe, so no member would be drained or added; set spec.mode to Repair".into(),
        );
    }
    let Some(status) = resource.status.as_ref().filter(|it| it.observed_generation == resource.metadata.generation)
    else {
        return Move::Wait("Waiting for the controller to read the resource.".into());
    };
    if status.mode == Some(Mode::Observe) {
        return Move::Refuse(
            "the controller runs with --max-mode observe, so no member would be drained or added".into(),
        );
    }
    // A scale needs no evictions, and a leader is often unreadable for a moment around an election.
    let rules_out = |it: &&Condition| it.status == "False" && !matches!(&*it.reason, "Forbidden" | "LeaderUnreadable");
    // A controller of release 0.1 writes only the latter.
    let condition = |type_| status.conditions.iter().find(|condition| condition.type_ == type_);
    if let Some(condition) = condition("Reconfigurable").or_else(|| condition("Repairable")).filter(rules_out) {
        return Move::Refuse(format!("the autopilot cannot change this ensemble's members. {}", condition.message));
    }
    // A scale-down retires the highest pods. Any other retirement is someone's decision, and not ours to undo.
    let present = state.ordinals(0..state.replicas());
    let retired = &state.named(&resource.spec.retire) - &state.named(&status.spent_retirements);
    let is_ours =
        |&ordinal: &u32| goal.to <= state.replicas() && (ordinal..present.end).all(|it| retired.contains(&it));
    let staying = state.ordinals(0..goal.to.min(state.replicas()));
    if let Some(&ordinal) = retired.iter().find(|ordinal| staying.contains(ordinal) && !is_ours(ordinal)) {
        let pod = state.workload.set.pod_name(ordinal);
        return Move::Refuse(format!("spec.retire names {pod}, which would stay; take it out of there first"));
    }
    // A drained pod is unready, so the rollout would never end, and the operator would never resize.
    if state.cluster.as_ref().is_some_and(|cluster| cluster.has_failed_upgrade) && goal.to != state.replicas() {
        return Move::Refuse(
            "pravega's operator reports UpgradeFailed, and resizes nothing until every pod is Ready on the new \
             revision. Finish that rollout first; `zk-autopilot status` says whether the guard holds it"
                .into(),
        );
    }
    match goal.to.cmp(&state.replicas()) {
        std::cmp::Ordering::Less => shrink(state, status, goal),
        std::cmp::Ordering::Greater => grow(state, status, goal),
        std::cmp::Ordering::Equal => settle(state, status, goal),
    }
}

fn shrink(state: &ClusterState, status: &EnsembleStatus, goal: Goal) -> Move {
    let leaving: BTreeSet<_> = state.ordinals(goal.to..state.replicas()).collect();
    // A spent retirement drains again only once the controller has seen it gone.
    let spent = state.named(&status.spent_retirements);
    if let Some(recovery) = &status.recovery {
        return Move::Refuse(format!(
            "the ensemble must be recovered first. {}\n{}",
            recovery.message,
            recovery.commands.join("\n")
        ));
    }
    if state.named(&state.resource.spec.retire) != leaving || !spent.is_empty() {
        let doubts = [NO_MAJORITY, HISTORY_CHANGED, SECOND_ENSEMBLE];
        return match &status.waiting {
            Some(waiting) if doubts.into_iter().any(|reason| waits_for(status, reason)) => {
                Move::Refuse(format!("the pods that leave may hold the real data. {}", waiting.message))
            }
            _ => Move::Retire(state.pod_names(&leaving - &spent)),
        };
    }
    let is_leaving = |member: &&MemberStatus| state.ordinal_of(member).is_some_and(|it| leaving.contains(&it));
    let voting = status.members.iter().filter(is_leaving).filter(|member| member.voting);
    let voting = state.pod_names(voting.filter_map(|member| state.ordinal_of(member)));
    let is_safe = status.min_quorum_replicas.is_some_and(|least| least.unsigned_abs() <= goal.to);
    // One that is stopped in that sync can be left with an epoch that is older than its log, and never start again.
    // Under pravega's operator its volume is of no further use anyway.
    let is_syncing = |it: &&MemberStatus| it.state != "down" && it.role.as_deref() != Some("observer");
    let syncing = status.members.iter().filter(is_leaving).filter(is_syncing);
    let syncing = state.pod_names(syncing.filter_map(|member| state.ordinal_of(member)));
    match (voting.is_empty(), is_safe) {
        (true, true) if syncing.is_empty() || state.cluster.is_some() => Move::Resize,
        (true, true) => Move::AwaitSync(syncing),
        (true, false) => waiting("for the remaining pods to hold a quorum", status),
        (false, _) => waiting(&format!("for the votes of {} to be taken", voting.join(", ")), status),
    }
}

fn grow(state: &ClusterState, status: &EnsembleStatus, goal: Goal) -> Move {
    let joining = state.ordinals(state.replicas()..goal.to);
    let mut unfit =
        status.unfit_volumes.iter().filter(|it| it.ordinal.try_into().is_ok_and(|it| joining.contains(&it)));
    let obstacle = if goal.keeps_volumes { None } else { unfit.clone().next() };
    match obstacle {
        Some(_) if state.cluster.as_ref().is_some_and(|cluster| cluster.retains_volumes) => Move::Refuse(format!(
            "a scale-up would use retained volumes; --keep-volumes goes on all the same.\n{}",
            unfit.by_ref().map(|volume| &volume.message).join("\n")
        )),
        Some(volume) => Move::Wait(format!("Waiting for the operator to delete claim {}.", volume.claim)),
        None if !state.resource.spec.retire.is_empty() => Move::Retire(Vec::new()),
        None => Move::Resize,
    }
}

fn settle(state: &ClusterState, status: &EnsembleStatus, goal: Goal) -> Move {
    let (wanted, retired) = (state.ordinals(0..goal.to), state.named(&state.resource.spec.retire));
    if retired.iter().any(|ordinal| wanted.contains(ordinal)) {
        return Move::Retire(state.pod_names(retired.into_iter().filter(|ordinal| !wanted.contains(ordinal))));
    }
    let beyond: Vec<_> = state.workload.pods.iter().filter(|(ordinal, _)| !wanted.contains(ordinal)).collect();
    if let Some((_, highest)) = beyond.last() {
        let pod = &highest.pod;
        let is_dismissal =
            |next: &NextStep| next.step == DISMISS.name && next.member.split('.').next() == Some(&pod.name);
        let is_refused = waits_for(status, FORBIDDEN) && status.next_step.as_ref().is_some_and(is_dismissal);
        let is_idle = !pod.terminating && !pod.ready && !status.voter_pods.contains(&pod.name);
        return match is_refused && is_idle {
            true => Move::Dismiss(pod.name.clone(), pod.uid.clone()),
            false => {
                Move::Wait(format!("Waiting for {} to stop.", beyond.iter().map(|(_, it)| &it.pod.name).join(", ")))
            }
        };
    }

    // A member that was ill before a scale-down is not this command's to wait for.
    let new = state.ordinals(if goal.from == goal.to { 0..goal.to } else { goal.from..goal.to });
    let serves =
        |ordinal: &u32| status.members.iter().any(|it| state.ordinal_of(it) == Some(*ordinal) && it.state == "serving");
    let absent = state.pod_names(new.filter(|ordinal| !serves(ordinal)));
    let lingers = status.members.iter().any(|it| state.ordinal_of(it).is_some_and(|it| !wanted.contains(&it)));
    let is_consistent = status.is_condition_true("ConfigConsistent");
    let needs_alert = waits_for(status, NO_ALERT);
    if !absent.is_empty() {
        waiting(&format!("for {} to serve", absent.join(", ")), status)
    } else if (lingers || !is_consistent || status.quorum != "held") && !needs_alert {
        waiting("for the config to match the pods", status)
    } else if !retired.is_empty() {
        Move::Retire(Vec::new())
    } else {
        let rest =
            if needs_alert { " The mode is OnAlert, so the config is finished when an alert fires." } else { "" };
        let EnsembleStatus { healthy_voters, voters, failure_tolerance, .. } = status;
        Move::Done(format!(
            "Done: replicas {}, healthy voters {healthy_voters} of {voters}, failure tolerance {failure_tolerance}.{rest}",
            goal.to
        ))
    }
}

fn waiting(what: &str, status: &EnsembleStatus) -> Move {
    let is_blocked = status.is_condition_true("Blocked");
    let lasting = [VOTER_FLOOR, MEMBER_NOT_READY, PAUSED, LEADER_UNREADABLE];
    let is_stuck = is_blocked || lasting.into_iter().any(|reason| waits_for(status, reason));
    Move::Wait(match &status.waiting {
        Some(waiting) if is_stuck => format!("Waiting {what}. {}", waiting.message),
        _ => format!("Waiting {what}."),
    })
}

fn waits_for(status: &EnsembleStatus, reason: WaitReason) -> bool {
    status.waiting.as_ref().is_some_and(|waiting| waiting.reason == reason.name)
}
