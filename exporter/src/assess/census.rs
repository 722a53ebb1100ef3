//! The leader's count of its members, set against ours.

use super::identity::is_untied;
use super::{Assessment, Member};
use crate::probe::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Census {
    /// Voters in sync by the leader's count, itself included. An upper bound.
    pub voters: usize,
    /// Voters that the leader counts and we do not see serving.
    pub unseen_voters: usize,
    /// Observers that the leader counts and we do not see serving.
    pub unseen_observers: usize,
}

impl Census {
    /// Whether we see everyone whom the leader counts, so that the members we miss are missing for it too.
    pub fn is_complete(&self) -> bool {
        self.unseen_voters == 0 && self.unseen_observers == 0
    }
}

pub(super) fn take(assessment: &Assessment) -> Option<Census> {
    // Keeper counts a follower as in sync by its log alone, even when it is dead.
    let learners = assessment.leading_member().filter(|leader| !leader.is_keeper())?.mntr()?.learners;
    let followers = learners.followers?;

    // Before 3.6 the leader does not count followers without a vote apart, so those that we see stand in.
    let seats_known = assessment.config.is_some() && !is_untied(&assessment.members);
    let following = || assessment.serving().filter(|member| member.is_following());
    let seen_voters = following().filter(|member| !seats_known || member.is_healthy_voter()).count();
    let non_voting = learners.non_voting_followers.unwrap_or(following().count() - seen_voters);
    let voters = 1 + followers.saturating_sub(non_voting);

    let observers = match learners.observers {
        Some(_) => assessment.serving().filter_map(Member::mntr).filter_map(|mntr| mntr.learners.observers).sum(),
        None => learners.connected.unwrap_or(0).saturating_sub(followers),
    };
    let seen_observers = assessment.serving().filter(|member| member.role == Some(Role::Observer));

    Some(Census {
        voters,
        unseen_voters: voters.saturating_sub(seen_voters),
        unseen_observers: usize::saturating_sub(observers, seen_observers.count()),
    })
}
