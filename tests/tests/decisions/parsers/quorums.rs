//! Quorum arithmetic against brute force. A set of servers is a bit mask here.

use std::collections::BTreeSet;

use proptest::prelude::*;
use zk_exporter::membership::{Membership, ServerId};

use super::seeded;

/// ZooKeeper's `containsQuorum`, for voters that each have a group and a weight.
fn contains_quorum(voters: &[(u8, u32)], set: u32) -> bool {
    let weight = |group, set: u32| -> u32 {
        (0..).zip(voters).filter(|(id, voter)| voter.0 == group && set >> id & 1 == 1).map(|(_, voter)| voter.1).sum()
    };
    let groups = (0..4).filter(|&group| weight(group, !0) > 0);
    groups.clone().filter(|&group| weight(group, set) > weight(group, !0) / 2).count() > groups.count() / 2
}

fn subsets(set: u32) -> impl Iterator<Item = u32> {
    (0..=set).filter(move |subset| subset & !set == 0)
}

fn ids(set: u32) -> BTreeSet<ServerId> {
    (0..8).filter(|id| set >> id & 1 == 1).map(ServerId).collect()
}

/// Server 7 is an observer.
fn config(voters: &[(u8, u32)], weighted: bool) -> Membership {
    let mut text: String = (0..voters.len()).map(|id| format!("server.{id}=zk{id}:2888:3888\n")).collect();
    let groups = if weighted { voters.iter().map(|voter| voter.0).collect() } else { BTreeSet::new() };
    for group in groups {
        let members = || (0..).zip(voters).filter(|(_, voter)| voter.0 == group);
        text += &format!("group.{group}={}\n", members().map(|(id, _)| format!("{id}")).collect::<Vec<_>>().join(":"));
        text.extend(members().map(|(id, voter)| format!("weight.{id}={}\n", voter.1)));
    }
    (text + "server.7=zk7:2888:3888:observer\nversion=1").parse().unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_tolerance_is_one_less_than_the_fewest_failures_that_end_the_quorum(
        mut voters in prop::collection::vec((0..4_u8, 0..5_u32), 1..8),
        weighted in any::<bool>(),
        down in (any::<u8>(), any::<u8>()),
    ) {
        if !weighted {
            voters.fill((0, 1));
        }
        let healthy = u32::from(!(down.0 & down.1));
        let fatal = subsets(healthy).filter(|failed| !contains_quorum(&voters, healthy & !failed));
        let fewest = fatal.map(u32::count_ones).min().unwrap() as usize;
        prop_assert_eq!(config(&voters, weighted).failure_tolerance(&ids(healthy)), fewest.checked_sub(1));
    }

    #[test]
    fn the_smallest_quorum_is_the_smallest_of_all_that_hold_the_leader(
        mut voters in prop::collection::vec((0..4_u8, 0..5_u32), 1..8),
        weighted in any::<bool>(),
        down in (any::<u8>(), any::<u8>()),
    ) {
        if !weighted {
            voters.fill((0, 1));
        }
        let among = u32::from(!(down.0 & down.1)) | 1;
        let quorums = subsets(among).filter(|set| set & 1 == 1 && contains_quorum(&voters, *set));
        let smallest = quorums.map(|set| set.count_ones() as usize).min();
        prop_assert_eq!(config(&voters, weighted).smallest_quorum(Some(ServerId(0)), &ids(among)), smallest);
    }
}
