//! Holds each change of the config to the safety rules, by what the members did. It knows nothing of the planner.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::timers::DEAD_AFTER;

const FLOOR: usize = 3;

/// A step is judged by the best moment of this long before its proposal: a probe and a session lie in between.
const LAG: Duration = Duration::from_secs(4);
/// A member that has served for this long cannot have been missed by every probe.
const NOTICEABLE: Duration = Duration::from_secs(3);
const GRAIN: Duration = Duration::from_millis(100);

/// Every time is counted from the same start.
#[derive(Default)]
pub struct History {
    /// Whether each member served, each time that it was asked.
    pub answers: BTreeMap<u32, Vec<(Duration, bool)>>,
    pub replicas: Vec<(Duration, u32)>,
    /// In the order of their versions.
    pub configs: Vec<Committed>,
}

#[derive(Clone, Debug)]
pub struct Committed {
    pub proposed: Duration,
    pub voters: BTreeSet<u32>,
    pub observers: BTreeSet<u32>,
}

impl History {
    pub fn steps(&self) -> impl Iterator<Item = (&Committed, &Committed)> {
        let pairs = self.configs.iter().zip(self.configs.iter().skip(1));
        pairs.filter(|(old, new)| (&old.voters, &old.observers) != (&new.voters, &new.observers))
    }

    pub fn breaches(&self) -> Vec<String> {
        let breach = |(old, new): (&Committed, &Committed)| {
            let moments =
                (0..=LAG.div_duration_f32(GRAIN) as u32).map(|back| new.proposed.saturating_sub(GRAIN * back));
            let broken: Option<Vec<_>> = moments.map(|moment| self.broken_rule(old, new, moment)).collect();
            broken.map(|rules| format!("{} from {old:?} to {new:?}", rules[0]))
        };
        self.steps().filter_map(breach).collect()
    }

    /// No step that keeps these can lower the failure tolerance.
    fn broken_rule(&self, old: &Committed, new: &Committed, moment: Duration) -> Option<&'static str> {
        let (given, taken) = (&new.voters - &old.voters, &old.voters - &new.voters);
        let changed = &(&given | &taken) | &(&old.observers ^ &new.observers);
        let serving: BTreeSet<_> = self.answers.keys().copied().filter(|&id| self.serves(id, moment)).collect();
        let replicas = self.replicas.iter().rfind(|(since, _)| *since <= moment).map_or(u32::MAX, |(_, count)| *count);
        let is_alive = |&id: &u32| serving.contains(&id) || (id <= replicas && self.has_served(id, moment));

        let is_swap = given.len() == 1 && taken.len() == 1 && changed.len() == 2;
        [
            (changed.len() > 1 && !is_swap, "more than one step at a time"),
            (new.voters.len() < FLOOR, "below the floor"),
            (!given.is_subset(&serving), "a vote for a member that does not serve"),
            (taken.iter().any(is_alive), "the vote of a member that is not dead"),
            ((&old.voters & &serving).len() <= old.voters.len() / 2, "a step without a quorum"),
        ]
        .into_iter()
        .find_map(|(is_broken, rule)| is_broken.then_some(rule))
    }

    fn serves(&self, id: u32, moment: Duration) -> bool {
        self.answers[&id].iter().rfind(|(time, _)| *time <= moment).is_some_and(|(_, serves)| *serves)
    }

    /// Whether it served noticeably within `deadAfter` before `moment`.
    fn has_served(&self, id: u32, moment: Duration) -> bool {
        let window = moment.saturating_sub(DEAD_AFTER)..=moment;
        let answers: Vec<_> = self.answers[&id].iter().filter(|(time, _)| window.contains(time)).collect();
        let mut stretches = answers.split(|(_, serves)| !serves);
        stretches.any(|stretch| stretch.first().zip(stretch.last()).is_some_and(|(a, b)| b.0 - a.0 >= NOTICEABLE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One step at 60 s. Each of `deaths` is a member, and the second from which it does not serve.
    fn verdict(old: &[u32], new: &[u32], deaths: &[(u32, u64)], replicas: u32) -> String {
        let answers = |id| {
            let serves = |second| deaths.iter().all(|&(dead, since)| dead != id || second < since);
            (id, (0..=60).map(|second| (Duration::from_secs(second), serves(second))).collect())
        };
        let config = |voters: &[u32]| Committed {
            proposed: Duration::from_secs(60),
            voters: voters.iter().copied().collect(),
            observers: (1..=5).filter(|id| !voters.contains(id)).collect(),
        };
        let (replicas, configs) = (vec![(Duration::ZERO, replicas)], vec![config(old), config(new)]);
        let breaches = History { answers: (1..=5).map(answers).collect(), replicas, configs }.breaches();
        breaches.first().and_then(|breach| breach.split(" from ").next()).unwrap_or("safe").to_owned()
    }

    #[test]
    fn safe_steps_pass() {
        assert_eq!(verdict(&[1, 2, 3, 4], &[1, 2, 3], &[(4, 50)], 5), "safe");
        assert_eq!(verdict(&[1, 2, 3, 4], &[1, 2, 3], &[(4, 59)], 3), "safe");
        assert_eq!(verdict(&[1, 2, 3], &[1, 2, 3, 4], &[], 5), "safe");
        assert_eq!(verdict(&[1, 2, 3], &[1, 2, 4], &[(3, 50)], 5), "safe");
    }

    #[test]
    fn each_rule_can_be_broken() {
        assert_eq!(verdict(&[1, 2, 3], &[1, 2, 3, 4, 5], &[], 5), "more than one step at a time");
        assert_eq!(verdict(&[1, 2, 3], &[1, 2], &[(3, 0)], 5), "below the floor");
        assert_eq!(verdict(&[1, 2, 3], &[1, 2, 3, 4], &[(4, 50)], 5), "a vote for a member that does not serve");
        assert_eq!(verdict(&[1, 2, 3, 4], &[1, 2, 3], &[(4, 59)], 5), "the vote of a member that is not dead");
        assert_eq!(verdict(&[1, 2, 3, 4], &[1, 2, 3], &[(3, 0), (4, 0)], 5), "a step without a quorum");
    }
}
