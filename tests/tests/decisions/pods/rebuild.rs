use zk_autopilot::layers::model::{Claim, Exit, Storage};

use zk_exporter::probe::{Probe, ProbeError, Reason};

use super::deployed;
use crate::sketch::Sketch;
use crate::sketch::State::{Down, Serving, Stranded};
use crate::story::Story;

/// Member 3 leads an ensemble of its own, `BEHIND` transactions short of 50,000.
#[expect(clippy::ptr_arg, reason = "the signature of `Story::distort`")]
fn second_ensemble<const BEHIND: u64>(probes: &mut Vec<Probe>) {
    let alone = Sketch { epoch: 7, lag: [(3, BEHIND)].into(), ..Sketch::new(&[3], &[]) };
    probes[2] = alone.probe_as(3, "zk3");
}

pub(super) fn rogue() -> Story {
    let mut story = deployed(Sketch::new(&[1, 2, 3], &[]).with(Down, &[3]), 3);
    story.distort = second_ensemble::<49_995>;
    story
}

fn crashing() -> Story {
    let mut story = deployed(Sketch::new(&[1, 2], &[]).with(Down, &[3]), 3);
    story.edit_pod(3, |pod| (pod.restarts, pod.last_exit) = (2, Some(Exit { code: 1, unlisted: true, reason: None })));
    story
}

impl Story {
    /// As the status and then a person would.
    pub fn approve(&mut self) {
        let id = Some(format!("{}-1", self.notes().proposal.unwrap().fingerprint));
        (self.consents.proposed, self.consents.approved) = (id.clone(), id);
    }
}

#[test]
fn the_member_of_a_second_ensemble_is_rebuilt_once_and_only_with_approval() {
    let mut story = rogue();
    assert_eq!((story.run(5), story.notes().proposal), ("second_ensemble".into(), None));
    assert_eq!(story.run(3600), "second_ensemble");
    let proposal = story.notes().proposal.unwrap();
    assert_eq!((proposal.cause, proposal.claims), ("second_ensemble", vec!["data-zk-2".to_owned()]));
    assert!(proposal.set_aside.contains("zxid 0x700000005 and 5 znodes"), "{}", proposal.set_aside);
    let voters = |(_, seen): &(_, Option<(zk_autopilot::layers::model::LastServed, _)>)| {
        seen.as_ref().unwrap().0.config.as_ref().unwrap().summary()
    };
    assert_eq!(proposal.evidence.iter().map(voters).collect::<Vec<_>>(), ["1,2,3", "1,2,3", "3"]);

    story.approve();
    assert_eq!(story.run(3600), "0s rebuild 3, second_ensemble");
}

#[test]
fn beside_a_second_ensemble_a_refusal_keeps_its_reason_and_no_session_is_opened_in_vain() {
    let mut story = rogue();
    story.run(10);
    assert!(story.would_record_foreign(true) && !story.would_record_foreign(false));
    story.run(5);
    story.approve();
    let step = story.look().unwrap();
    story.refuse(&step, 10);
    assert_eq!(story.look().unwrap_err().reason.name, "step_failed");
}

#[test]
fn a_member_that_exits_outside_its_peer_list_is_proposed_and_one_that_exits_otherwise_is_not() {
    let mut story = crashing();
    assert_eq!(story.run(0), "approval");
    story.edit_pod(3, |pod| pod.last_exit = Some(Exit { code: 137, unlisted: false, reason: None }));
    assert_eq!(story.run(3600), "member_not_ready");
    story.edit_pod(3, |pod| pod.last_exit = Some(Exit { code: 1, unlisted: false, reason: None }));
    assert_eq!(story.run(0), "member_not_ready", "it may still be registering");
    story.edit_pod(3, |pod| pod.restarts = 5);
    story.run(0);
    story.approve();
    assert_eq!(story.run(0), "0s rebuild 3, approval");
}

#[test]
fn an_approval_lapses_when_the_facts_change() {
    let changes: [fn(&mut Story); 6] = [
        |story| story.distort = second_ensemble::<49_000>,
        |story| story.world.version += 1,
        |story| story.edit_pod(3, |pod| pod.uid.push('x')),
        |story| story.redeploy(|it| it.claims.get_mut(&2).unwrap()[0].uid.push('x')),
        |story| story.consents.proposed.as_mut().unwrap().push('2'),
        |story| story.edit_pod(3, |pod| pod.mounts[0].1 = Storage::Fixed),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut story = rogue();
        story.run(10);
        story.approve();
        change(&mut story);
        assert_eq!(story.run(3600), "second_ensemble", "change {index}");
    }
}

#[test]
fn an_approved_rebuild_is_refused_until_the_others_hold_a_healthy_quorum() {
    let mut story = rogue();
    story.run(10);
    story.approve();
    story.world.set(Stranded, &[2]);
    assert!(!story.run(3600).contains("rebuild"));
    story.world.set(Serving, &[2]);
    assert!(story.run(0).starts_with("0s rebuild 3"));
}

#[test]
fn a_successor_needs_no_new_approval_and_no_new_wait() {
    let mut story = deployed(Sketch::new(&[1, 2, 3], &[]).with(Stranded, &[3]), 3);
    story.run(600);
    story.approve();
    let step = story.look().unwrap();
    story.begin(&step);
    story.restart();
    story.consents.proposed = None;
    assert_eq!(story.run(0), "0s rebuild 3, not_dead_yet");
    assert_eq!(story.ledger.pods.rebuild, None);
}

#[test]
fn no_other_member_is_restarted_while_a_rebuild_has_begun() {
    let mut story = deployed(Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Stranded, &[5]), 5);
    story.policy.min_voters = 5;
    story.run(600);
    story.approve();
    let step = story.look().unwrap();
    story.begin(&step);
    story.redeploy(|set| set.claims.get_mut(&4).unwrap()[0].terminating = true);
    story.refuse(&step, 3600);
    story.world.set(Stranded, &[4]);
    assert_eq!(story.run(600), "step_failed");

    story.world.set(Serving, &[4, 5]);
    story.skip(3600);
    assert_eq!(story.run(0), "0s rebuild 5, nothing_to_do", "it is finished although the member has recovered");
}

#[test]
fn a_withdrawn_approval_stops_a_rebuild_until_a_claim_has_been_deleted_and_not_after() {
    for (deleted, told) in [(false, "approval"), (true, "0s rebuild 3, approval")] {
        let mut story = crashing();
        let log = Claim { name: "log".into(), uid: "log".into(), volume: Some("pv".into()), terminating: false };
        story.redeploy(|set| set.claims.get_mut(&2).unwrap().push(log));
        story.run(0);
        story.approve();
        let step = story.look().unwrap();
        story.begin(&step);
        story.restart();
        story.consents.approved = None;
        story.redeploy(|set| {
            set.claims.get_mut(&2).unwrap()[0].terminating = deleted;
        });
        assert_eq!(story.run(60), told);
        let replaced =
            story.members.stateful_set().unwrap().claims_of(2).iter().filter(|claim| claim.uid.ends_with('+'));
        assert_eq!(replaced.count(), if deleted { 2 } else { 0 });
    }
}

#[test]
fn a_leader_that_answers_late_says_nothing_about_a_proposal_but_a_lost_quorum_does() {
    let mut story = crashing();
    assert_eq!((story.run(0), story.notes().is_blind), ("approval".into(), false));

    story.distort = |probes| probes.iter_mut().for_each(|it| it.mntr = Err(ProbeError::new(Reason::Timeout, "late")));
    assert_eq!((story.run(0), story.notes().is_blind), ("leader_unreadable".into(), true));

    story.distort = |_| {};
    story.world.set(Down, &[2]);
    assert_eq!((story.run(0), story.notes().is_blind), ("quorum_lost".into(), false));
}
