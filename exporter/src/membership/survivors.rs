//! Whether members can keep or form a quorum when each judges by its own config, as they do while static files are
//! being changed one by one.

use std::collections::{BTreeMap, BTreeSet};

use super::{Membership, Seat, ServerId};

/// The members that would be left, each with the config that it holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survivors<'a>(BTreeMap<ServerId, &'a Membership>);

impl<'a> FromIterator<(ServerId, &'a Membership)> for Survivors<'a> {
    fn from_iter<I: IntoIterator<Item = (ServerId, &'a Membership)>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

impl Survivors<'_> {
    /// The first survivor for which they are no quorum, if there is one. `leader` is the member that stays in office;
    /// with `None` they must elect one.
    pub fn without_quorum(&self, leader: Option<ServerId>) -> Option<ServerId> {
        let all: BTreeSet<_> = self.0.keys().copied().collect();
        let Some(leader) = leader else { return self.candidates(&all).find(|&it| !self.election_ends(it, &all)) };
        let followers = self.supporters(leader, &all);
        if !self.0.get(&leader).is_some_and(|config| config.is_quorum(&followers)) {
            return Some(leader);
        }
        followers.into_iter().find(|id| !self.0[id].is_quorum(&all))
    }

    /// Whether they would have a leader and a quorum.
    pub fn hold_quorum(&self, leader: Option<ServerId>) -> bool {
        self.0.keys().any(|&id| self.lists(id, id)) && self.without_quorum(leader).is_none()
    }

    fn lists(&self, holder: ServerId, voter: ServerId) -> bool {
        self.0.get(&holder).is_some_and(|config| config.seat(voter) == Some(Seat::Voter))
    }

    fn candidates(&self, among: &BTreeSet<ServerId>) -> impl Iterator<Item = ServerId> {
        among.iter().copied().filter(|&id| self.lists(id, id))
    }

    /// A vote counts only between two servers that are both voters in each other's config.
    fn supporters(&self, candidate: ServerId, among: &BTreeSet<ServerId>) -> BTreeSet<ServerId> {
        self.candidates(among).filter(|&id| self.lists(id, candidate) && self.lists(candidate, id)).collect()
    }

    fn can_win(&self, candidate: ServerId, among: &BTreeSet<ServerId>) -> bool {
        let supporters = self.supporters(candidate, among);
        supporters.iter().all(|id| self.0[id].is_quorum(&supporters))
    }

    /// Any candidate may turn out to have the latest zxid. Those that list it then vote for it and no other, whether
    /// it can win or not, and the rest vote among themselves.
    fn election_ends(&self, best: ServerId, all: &BTreeSet<ServerId>) -> bool {
        if self.can_win(best, all) {
            return true;
        }
        let rest: BTreeSet<_> = self.candidates(all).filter(|&id| !self.lists(id, best)).collect();
        !rest.is_empty() && rest.iter().all(|&id| self.can_win(id, &rest))
    }
}
