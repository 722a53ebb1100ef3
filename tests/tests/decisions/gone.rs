//! Members that a person has called gone in a recovery, and that come back.

use zk_exporter::probe::Probe;

use crate::pods::deployed;
use crate::sketch::State::{Down, Serving, Stranded};
use crate::sketch::{Sketch, address};
use crate::story::Story;
use crate::watch::finding;

/// Of three pods, the `voters` have been recovered and the others called gone.
fn recovered(voters: &[i64]) -> Story {
    let gone: Vec<_> = (1..=3).filter(|id| !voters.contains(id)).collect();
    let mut story = deployed(Sketch { epoch: 1002, ..Sketch::new(voters, &[]).with(Down, &gone) }, 3);
    story.ledger.gone = gone.iter().map(|&id| address(id).to_string()).collect();
    story.run(10);
    assert!(story.assessment.all_findings().iter().all(|it| it.kind.name != "split_brain"));
    story
}

#[test]
fn one_that_runs_without_joining_is_a_split_brain_and_gets_only_an_approved_rebuild() {
    let mut story = recovered(&[1, 2]);
    story.consents.settings.insert("rebuild".into());
    story.world.set(Stranded, &[3]);
    assert_eq!(story.run(3600), "second_ensemble");
    let message = finding(&story.assessment, "split_brain").0;
    assert!(message.starts_with("Called gone in a recovery") && message.contains("zk3:2181"), "{message}");
    assert!(story.notes().proposal.unwrap().set_aside.contains("its own history"));
    story.approve();
    assert_eq!(story.look().map(|step| step.kind.name), Ok("rebuild"));
}

#[test]
fn one_gets_a_vote_and_leaves_the_record_only_with_this_historys_data() {
    let mut story = recovered(&[1, 2]);
    story.world.set(Serving, &[3]);
    story.distort = |probes| probes[2].srvr.as_mut().unwrap().znodes = Some(9);
    assert_eq!((story.run(600), story.ledger.gone.len()), ("foreign_data".into(), 1));
    story.distort = |_| {};
    assert!(story.run(600).ends_with("add 3, nothing_to_do") && story.ledger.gone.is_empty());
}

fn old_quorum(probes: &mut Vec<Probe>) {
    let old = Sketch { epoch: 3, leader: 3, ..Sketch::new(&[1, 2, 3], &[]).with(Down, &[1]) };
    probes.splice(1.., old.probes(&[2, 3]));
}

#[test]
fn their_own_quorum_is_never_taken_for_the_ensemble() {
    for survivor in [Serving, Down] {
        let mut story = recovered(&[1]);
        story.world.set(survivor, &[1]);
        story.distort = old_quorum;
        assert_eq!((story.run(3600), story.notes().proposal), ("second_ensemble".into(), None));
        assert!(finding(&story.assessment, "split_brain").0.contains("Called gone in a recovery"));
        assert_eq!(story.assessment.findings[0].members, [address(2), address(3)]);
        assert!(!story.would_open_session() && story.ledger.foreign.is_empty() && story.ledger.gone.len() == 2);
    }
}

#[test]
fn even_without_the_ledger_no_rebuild_is_proposed_for_the_recovered_side() {
    let mut story = recovered(&[1]);
    story.ledger.gone.clear();
    story.restart();
    story.distort = old_quorum;
    assert_eq!((story.run(3600), story.notes().proposal), ("second_ensemble".into(), None));
}
