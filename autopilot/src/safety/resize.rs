//! Whether a StatefulSet's replicas may change, where every pod reads a static list of servers at its start.
//!
//! Midway each member judges the quorum by its own list. Two lists that differ by more than one voter have quorums that
//! do not overlap, so they can elect two leaders.

use itertools::Itertools;
use zk_exporter::assess::{Member, Quorum, Verdict};
use zk_exporter::membership::majority;
use zk_exporter::probe::Role;

use super::disruption::Ruling;
use crate::layers::model::MemberList;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resize {
    pub from: u32,
    pub to: u32,
}

impl Resize {
    pub fn new(from: u32, to: u32) -> Self {
        Self { from, to }
    }
}

/// `roll` is the command that rolls this ensemble. A refusal says how to do it instead.
pub fn may_resize(assessment: &Verdict, members: &MemberList, resize: Resize, roll: &str) -> Ruling {
    let (Some(set), Resize { from, to }) = (members.stateful_set(), resize) else { return Ruling::Pass };
    let is_static = assessment.config.as_ref().map_or(set.static_deployer.is_some(), |it| it.version.is_static());
    // Without a quorum, the change may be the way back.
    if !is_static || from == 0 || to == 0 || assessment.quorum != Quorum::Held {
        return Ruling::Pass;
    }
    let kept = set.ordinals.start..set.ordinals.start.saturating_add(to);
    let stays = |member: &&Member| set.pods.get(&member.address).is_some_and(|pod| kept.contains(&pod.ordinal));
    let serving = assessment.serving();
    let listed = |member: &Member| member.config.as_ref().map(|it| it.voters().len()).or(member.mntr()?.quorum_size);
    let sizes = serving.clone().filter(stays).filter_map(listed).minmax().into_option();
    let (least, most) = sizes.unwrap_or((assessment.voters, assessment.voters));
    let observers = serving.filter(stays).filter(|member| member.role == Some(Role::Observer)).count();
    let voters = (to as usize).saturating_sub(observers);
    if to > from && voters > least + 1 {
        return Ruling::Refuse(format!(
            "A member lists {least} voters, and lists that differ by more than one can elect two leaders. Add one \
             replica at a time, and after each run `{roll}`."
        ));
    }
    let is_listed_already = if to > from { voters <= least } else { most <= voters };
    if is_listed_already {
        return Ruling::Pass;
    }
    if to > from || (most == voters + 1 && voters > majority(most)) {
        return Ruling::Admit(Some(format!(
            "ZooKeeper's members must all restart on the new list of servers, the leader last. Run `{roll}` now: a \
             rollout goes by ordinal, and may be held at the leader."
        )));
    }
    let last = set.ordinals.start.saturating_add(from) - 1;
    Ruling::Refuse(format!(
        "The pods that stay list {most} voters, so once the others have gone, none could restart without the loss of \
         the quorum. With conf in the whitelist, remove one member at a time: (1) set updateStrategy.type to OnDelete; \
         (2) if {pod} leads, run `{roll} --only {pod}`; (3) take {pod} out of the list of servers, and \
         keep the replicas; (4) run `{roll} --only {others}`; (5) set the replicas to {}.",
        from - 1,
        pod = set.pod_name(last),
        others = (set.ordinals.start..last).map(|ordinal| set.pod_name(ordinal)).join(","),
    ))
}
