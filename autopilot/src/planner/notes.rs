//! What a person should know beside the next step.

use std::collections::BTreeSet;
use std::time::Instant;

use zk_exporter::assess::FindingKind;
use zk_exporter::membership::ServerId;
use zk_exporter::probe::Reason;

use super::dead_end::{DeadEnd, dead_end};
use super::demotions::price_of_demotions;
use crate::layers::model::{Proposal, Wait};
use crate::layers::repairs::{REPAIRS, Repair};
use crate::layers::safety::{
    Consent, Disputes, LEADER_UNREADABLE, VIEW_INCOMPLETE, disputes, may_be_impostor, with_dynamic_config,
};
use crate::layers::track::{NO_SINGLE_LEADER, QUORUM_UNKNOWN, Situation};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notes {
    pub proposal: Option<Proposal>,
    /// How to approve it, on a host.
    pub approve_command: Option<String>,
    /// The leader could not be made out, so the lack of a proposal does not show that any fact has changed.
    pub is_blind: bool,
    /// The quorum that is seen may not be the real ensemble's.
    pub may_be_impostor: bool,
    /// What pravega's `CLUSTER_SIZE` says, if that is wrong.
    pub stale_size: Option<u32>,
    /// The members that are not to be relied on, although they follow.
    pub distrusted: BTreeSet<ServerId>,
    /// What it means that wanted voters have been demoted.
    pub demotions: Option<String>,
    pub disputes: Disputes,
    /// Since when the present pods have had no quorum.
    pub outage_since: Option<Instant>,
    pub dead_end: Option<DeadEnd>,
}

pub fn notes(situation: Situation<'_>) -> Notes {
    let propose = |repair: &&Repair| match repair.terms.consent {
        Consent::Approval(propose) => propose(situation),
        _ => None,
    };
    // A leader that never answers `conf` hides nothing that a proposal rests on.
    let leader = situation.assessment.leading_member();
    let is_late = leader.is_some_and(|it| it.errors.values().any(|error| error.reason != Reason::NotWhitelisted));
    let is_blind = |wait: Wait| {
        [NO_SINGLE_LEADER, QUORUM_UNKNOWN, VIEW_INCOMPLETE].contains(&wait.reason)
            || (wait.reason == LEADER_UNREADABLE && is_late)
    };
    let following = situation.assessment.members.iter().filter(|member| member.is_following());
    Notes {
        proposal: if situation.tracker.ledger.blocked().is_none() { REPAIRS.iter().find_map(propose) } else { None },
        approve_command: situation.tracker.local.member().map(|local| local.approve_command.clone()),
        is_blind: with_dynamic_config(situation, &[FindingKind::SplitBrain]).is_err_and(is_blind),
        may_be_impostor: may_be_impostor(situation),
        stale_size: situation.stale_cluster_size(),
        distrusted: following.filter(|member| !situation.trusts(member)).filter_map(|member| member.id).collect(),
        demotions: price_of_demotions(situation),
        disputes: disputes(situation),
        outage_since: situation.tracker.members.outage_since(),
        dead_end: dead_end(situation),
    }
}
