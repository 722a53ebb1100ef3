//! Static ensembles whose members hold different lists, and the steps by hand that lead through them.

use std::collections::BTreeMap;

use zk_autopilot::layers::planner::manual_steps;
use zk_exporter::assess::{Recollection, Verdict};
use zk_exporter::probe::Word;

use crate::sketch::State::Serving;
use crate::sketch::{Sketch, address, first_look, look};
use crate::story::listed;
use crate::watch::stoppable;

/// The voters that each running member lists.
struct Files {
    lists: BTreeMap<i64, Vec<i64>>,
    leader: i64,
}

impl Files {
    fn new(leader: i64, lists: &[(&[i64], i64)]) -> Self {
        let each = lists.iter().flat_map(|(holders, size)| holders.iter().map(|&id| (id, (1..=*size).collect())));
        Self { lists: each.collect(), leader }
    }

    fn assess(&self) -> Verdict {
        let running: Vec<_> = self.lists.keys().copied().collect();
        let probe = |(&id, list): (&i64, &Vec<i64>)| {
            let mut sketch = Sketch { version: 0, leader: self.leader, ..Sketch::new(list, &[]) };
            sketch.states.clear();
            sketch.with(Serving, &running).probes(&[id])
        };
        first_look(self.lists.iter().map(probe))
    }

    /// Of the members that list themselves as the others do, the highest is elected.
    fn restart(&mut self, id: i64, list: Vec<i64>) {
        self.lists.remove(&id);
        if self.leader == id {
            let listed = |it: &&i64| self.lists.values().filter(|list| list.contains(it)).count() > 1;
            self.leader = self.lists.keys().filter(listed).max().copied().unwrap_or(id);
        }
        self.lists.insert(id, list);
    }
}

#[test]
fn the_leader_may_not_stop_while_the_others_would_not_vote_together() {
    let four = Files::new(3, &[(&[1, 3], 3), (&[2, 4], 4)]).assess();
    assert!(!stoppable(&four).contains("zk3") && stoppable(&four).contains("zk1"));
    assert!(four.can_stop(&four.members[2]).unwrap_err().starts_with("The others hold different configs"));
    assert!(!stoppable(&Files::new(3, &[(&[1, 2, 3], 3), (&[4, 5], 5)]).assess()).is_empty());
    assert!(!stoppable(&Files::new(3, &[(&[1, 3], 3), (&[2, 4], 5)]).assess()).contains("zk3"));
    assert!(stoppable(&Files::new(3, &[(&[3], 3), (&[1, 2, 4], 5)]).assess()).contains("zk3"));
}

/// Follows the steps, and gives the members that `--can-stop` refused and those that the steps said it would.
fn follow(from: i64, to: i64, leader: i64) -> (Vec<i64>, Vec<i64>) {
    let (old, new): (Vec<_>, Vec<_>) = ((1..=from).collect(), (1..=to).collect());
    let mut files = Files::new(leader, &[(&old, from)]);
    let mut probes: Vec<_> = files.assess().members.iter().filter_map(|member| member.probe.clone()).collect();
    probes.extend((from + 1..=to).map(|id| Sketch::new(&old, &[]).probe_as(id, &format!("zk{id}"))));
    let steps = manual_steps(&first_look([probes]), &listed(&new, &[], &old[to.min(from) as usize..]), 1).join("\n");
    let ids_between = |start: &str, end: &str| -> Vec<i64> {
        let text = steps.split_once(start).map_or("", |(_, rest)| rest.split_once(end).unwrap().0);
        text.split("zk").skip(1).map(|it| it[..1].parse().unwrap()).collect()
    };
    let unchanged = if steps.starts_with("Restart ") { ids_between("Restart ", " with its files") } else { Vec::new() };
    let restarts = ids_between("in this order: ", ". Before");
    assert_eq!(restarts.len(), to as usize, "{steps}");

    let mut refused = Vec::new();
    let moves = unchanged.into_iter().map(|id| (id, &old)).chain(restarts.into_iter().map(|id| (id, &new)));
    for (id, list) in moves {
        let verdict = files.assess();
        let member = verdict.member_at(&address(id)).filter(|_| files.lists.contains_key(&id));
        refused.extend(member.and_then(|member| verdict.can_stop(member).err()).map(|_| id));
        files.restart(id, list.clone());
    }
    (refused, ids_between("It will say NO for ", ", and rightly"))
}

#[test]
fn can_stop_allows_each_step_that_the_plan_prints_unless_the_plan_says_otherwise() {
    for (from, to) in [(3, 4), (4, 5), (5, 4), (4, 3), (6, 7), (7, 6)] {
        for leader in 1..=from {
            assert_eq!(follow(from, to, leader), (vec![], vec![]), "{from} to {to} under {leader}");
        }
    }
    for (from, to) in [(2, 3), (3, 2)] {
        let (refused, announced) = follow(from, to, 1);
        assert!(!refused.is_empty() && refused == announced, "{from} to {to}: {refused:?} {announced:?}");
    }
}

#[test]
fn without_conf_the_number_of_voters_that_each_reports_holds_the_leader() {
    let may_stop = |sizes: [usize; 4], has_session: bool| {
        let sketch = Sketch { version: 0, leader: 3, ..Sketch::new(&[1, 2, 3], &[]).with(Serving, &[4]) };
        let mut probes = Sketch { whitelist: vec![Word::Srvr, Word::Mntr], ..sketch.clone() }.probes(&[1, 2, 3, 4]);
        probes.iter_mut().zip(sizes).for_each(|(probe, size)| probe.mntr.as_mut().unwrap().quorum_size = Some(size));
        let mut recollection = Recollection::default();
        if has_session {
            recollection.take_reading(Ok(sketch.assess().config.clone().unwrap()));
        }
        stoppable(&look(probes, &recollection))
    };
    for has_session in [true, false] {
        let steps = [[3, 3, 3, 4], [3, 4, 3, 4], [4, 4, 3, 4]].map(|sizes| may_stop(sizes, has_session));
        assert_eq!(steps, ["zk1 zk2 zk4", "zk1 zk2 zk4", "zk1 zk2 zk3 zk4"], "{has_session}");
    }
}
