//! Quorum arithmetic, for plain majorities and for weighted groups.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Membership, ServerId};

/// The fewest of `voters` that are more than half.
pub fn majority(voters: usize) -> usize {
    voters / 2 + 1
}

/// The `group.` and `weight.` lines. A quorum is most of the weight in each of most of the groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Weights {
    groups: BTreeMap<i64, BTreeSet<ServerId>>,
    weights: BTreeMap<ServerId, u32>,
}

impl Weights {
    pub fn groups(&self) -> &BTreeMap<i64, BTreeSet<ServerId>> {
        &self.groups
    }

    pub(super) fn read_group(&mut self, group: &str, ids: &str) -> Option<()> {
        let ids = ids.split(':').map(|id| id.parse().ok().map(ServerId)).collect::<Option<_>>()?;
        // ZooKeeper refuses a server in two groups, and the arithmetic would count its failure twice.
        if self.groups.values().any(|other| !other.is_disjoint(&ids)) {
            return None;
        }
        self.groups.insert(group.parse().ok()?, ids);
        Some(())
    }

    pub(super) fn read_weight(&mut self, id: &str, weight: &str) -> Option<()> {
        self.weights.insert(ServerId(id.parse().ok()?), weight.parse().ok()?);
        Some(())
    }

    pub(super) fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }

    fn of(&self, id: &ServerId) -> u64 {
        self.weights.get(id).map_or(1, |&weight| weight.into())
    }

    /// ZooKeeper leaves groups that weigh nothing out of the count.
    fn counted_groups(&self) -> Vec<&BTreeSet<ServerId>> {
        self.groups.values().filter(|group| group.iter().any(|id| self.of(id) > 0)).collect()
    }

    /// The fewest of `others` that make a quorum with `leader`.
    fn followers_needed(&self, leader: Option<ServerId>, others: &BTreeSet<ServerId>) -> Option<usize> {
        let groups = self.counted_groups();
        let to_win_each = groups.iter().filter_map(|group| {
            let total: u64 = group.iter().map(|id| self.of(id)).sum();
            let mut won = leader.filter(|id| group.contains(id)).map_or(0, |id| self.of(&id));
            let heaviest_first = group.intersection(others).map(|id| self.of(id)).sorted().rev();
            [0].into_iter().chain(heaviest_first).position(|weight| {
                won += weight;
                won > total / 2
            })
        });
        Some(to_win_each.sorted().collect_vec().get(..majority(groups.len()))?.iter().sum())
    }

    /// The fewest failures among `healthy` that leave no quorum.
    fn fatal_failures(&self, healthy: &BTreeSet<ServerId>) -> usize {
        let groups = self.counted_groups();
        let to_break_each = groups.iter().map(|group| {
            let total: u64 = group.iter().map(|id| self.of(id)).sum();
            let lightest_first = group.intersection(healthy).map(|id| self.of(id)).sorted();
            let mut left = 0;
            lightest_first
                .filter(|weight| {
                    left += weight;
                    left > total / 2
                })
                .count()
        });
        to_break_each.sorted().take((groups.len() + 1).saturating_sub(majority(groups.len()))).sum()
    }
}

impl Membership {
    /// How many of `healthy` may fail, in the worst case, with a quorum left. `None` if they are no quorum now.
    pub fn failure_tolerance(&self, healthy: &BTreeSet<ServerId>) -> Option<usize> {
        let voters = self.voters();
        let healthy: BTreeSet<_> = voters.intersection(healthy).copied().collect();
        match &self.weights {
            Some(weights) => weights.fatal_failures(&healthy).checked_sub(1),
            None => healthy.len().checked_sub(majority(voters.len())),
        }
    }

    /// The size of the smallest quorum of `leader` and some of `among`. `None` if even all of them are no quorum.
    pub fn smallest_quorum(&self, leader: Option<ServerId>, among: &BTreeSet<ServerId>) -> Option<usize> {
        let voters = self.voters();
        let leader = leader.filter(|id| voters.contains(id));
        let others: BTreeSet<_> = voters.intersection(among).copied().filter(|id| Some(*id) != leader).collect();
        let own = usize::from(leader.is_some());
        match &self.weights {
            Some(weights) => Some(own + weights.followers_needed(leader, &others)?),
            None => Some(majority(voters.len())).filter(|&needed| needed <= own + others.len()),
        }
    }

    pub fn is_quorum(&self, healthy: &BTreeSet<ServerId>) -> bool {
        self.failure_tolerance(healthy).is_some()
    }

    pub fn weight(&self, id: ServerId) -> u64 {
        self.weights.as_ref().map_or(1, |weights| weights.of(&id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(voters: i64, rest: &str) -> Membership {
        let servers = (1..=voters).map(|id| format!("server.{id}=zk{id}:2888:3888")).join("\n");
        format!("{servers}\n{rest}\nversion=1").parse().unwrap()
    }

    fn tolerance(config: &Membership, healthy: &[i64]) -> Option<usize> {
        config.failure_tolerance(&healthy.iter().copied().map(ServerId).collect())
    }

    #[test]
    fn observers_add_nothing_to_a_majority() {
        let four = config(4, "server.5=zk5:2888:3888:observer");
        assert_eq!(tolerance(&four, &[1, 2, 3, 4, 5]), Some(1));
        assert_eq!(tolerance(&four, &[1, 2, 3]), Some(0));
        assert_eq!(tolerance(&four, &[1, 2, 5]), None);
    }

    #[test]
    fn one_heavy_member_is_a_quorum_and_a_single_point_of_failure() {
        let heavy = config(3, "group.1=1:2:3\nweight.1=10\nweight.2=1\nweight.3=1");
        assert_eq!(tolerance(&heavy, &[1]), Some(0));
        assert_eq!(tolerance(&heavy, &[1, 2, 3]), Some(0));
        assert_eq!(tolerance(&heavy, &[2, 3]), None);
    }

    #[test]
    fn three_groups_of_three_fall_to_two_failures_in_each_of_two() {
        let nine = config(9, "group.1=1:2:3\ngroup.2=4:5:6\ngroup.3=7:8:9");
        assert_eq!(tolerance(&nine, &[1, 2, 3, 4, 5, 6, 7, 8, 9]), Some(3));
        assert_eq!(tolerance(&nine, &[1, 2, 4, 5]), Some(0));
        assert_eq!(tolerance(&nine, &[1, 2, 3, 4, 7]), None);
    }

    #[test]
    fn a_server_in_two_groups_is_refused() {
        assert!("server.1=a:1:2\ngroup.1=1\ngroup.2=1\nversion=1".parse::<Membership>().is_err());
    }

    #[test]
    fn a_group_that_weighs_nothing_does_not_count() {
        assert_eq!(tolerance(&config(4, "group.1=1:2:3\ngroup.2=4\nweight.4=0"), &[1, 2, 3]), Some(1));
    }
}
