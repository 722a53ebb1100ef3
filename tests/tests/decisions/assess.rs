//! The verdict on states that are hard to hold a real ensemble in.

use zk_exporter::assess::{Health, Recollection, Standing, Verdict};
use zk_exporter::discover::Target;
use zk_exporter::membership::{Membership, ServerId};
use zk_exporter::probe::{Mntr, Probe, Role, Word};

use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::sketch::{NOT_SERVING, Sketch, address, first_look, verdict};

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

#[test]
fn each_state_of_three_voters_has_its_verdict() {
    for (sketch, expected) in [
        (three(), "held 3/3 tolerance 1 []"),
        (three().with(Down, &[3]), "held 2/3 tolerance 0 [member_down no_failure_tolerance]"),
        (three().with(Stranded, &[3]), "held 2/3 tolerance 0 [member_stranded no_failure_tolerance]"),
        (three().with(Hidden, &[3]), "held 3/3 tolerance 1 [member_down view_incomplete]"),
        (three().with(Serving, &[4]), "held 3/3 tolerance 1 [member_not_voting]"),
        (three().with(Down, &[2, 3]), "lost 0/3 tolerance 0 [quorum_lost member_down]"),
        (three().with(Hidden, &[1, 2, 3]), "unknown 0/3 tolerance 0 [quorum_unknown member_down]"),
        (three().with(Hidden, &[1]), "held 2/3 tolerance 0 [member_down no_failure_tolerance view_incomplete]"),
        (Sketch::new(&[1, 2, 3], &[4]), "held 3/3 tolerance 1 []"),
    ] {
        assert_eq!(verdict(&sketch.assess()), expected, "{sketch:?}");
    }
}

#[test]
fn an_ensemble_that_was_not_probed_is_not_called_healthy() {
    assert_eq!(zk_exporter::check::headline(&Verdict::default()), "UNKNOWN: quorum unknown");
}

#[test]
fn srvr_alone_gives_a_quorum_verdict() {
    let srvr_only = |sketch: Sketch| Sketch { whitelist: vec![Word::Srvr], ..sketch }.assess();
    assert_eq!(verdict(&srvr_only(three())), "held 3/3 tolerance 0 [command_refused membership_unknown]");
    assert_eq!(srvr_only(three()).health(), Health::Unknown);
    assert_eq!(srvr_only(three().with(Down, &[2, 3])).quorum.to_string(), "lost");
}

#[test]
fn a_leader_that_counts_too_few_followers_has_no_quorum() {
    let mut probes = three().with(Down, &[2, 3]).probes(&[2, 3]);
    let mut stale = three().probes(&[1]);
    stale[0].mntr.as_mut().unwrap().learners.followers = Some(0);
    probes.append(&mut stale);
    assert_eq!(verdict(&first_look([probes])), "lost 1/3 tolerance 0 [quorum_lost member_down]");
}

#[test]
fn a_deposed_leader_is_no_second_ensemble() {
    let elected = Sketch { leader: 2, epoch: 2, ..three().with(Down, &[1]) };
    let assessment = first_look([three().probes(&[1]), elected.probes(&[2, 3])]);
    assert_eq!(verdict(&assessment), "held 2/3 tolerance 0 [deposed_leader no_failure_tolerance]");
    assert_eq!((assessment.leader.clone(), assessment.leaders), (Some(address(2)), 2));
}

#[test]
fn a_deposed_leader_is_recognised_after_the_others_have_reconfigured() {
    let elected = Sketch { epoch: 2, version: 0x2_0000_0001, ..Sketch::new(&[2, 3, 4], &[]) };
    let assessment = first_look([three().probes(&[1]), elected.probes(&[2, 3, 4])]);
    assert_eq!(assessment.members[0].standing, Standing::Deposed);
}

#[test]
fn a_member_that_bootstrapped_alone_is_a_second_ensemble_whatever_its_epoch() {
    let real = Sketch { leader: 2, epoch: 5, ..three().with(Down, &[1]) };
    for epoch in [1, 5, 9] {
        let alone = Sketch { epoch, ..Sketch::new(&[1], &[]) };
        let assessment = first_look([alone.probes(&[1]), real.probes(&[2, 3])]);
        assert_eq!(verdict(&assessment), "held 2/3 tolerance 0 [split_brain config_divergent no_failure_tolerance]");
        assert_eq!((assessment.members[0].standing, assessment.health()), (Standing::SecondEnsemble, Health::Critical));
    }
}

#[test]
fn a_follower_of_an_ensemble_that_we_do_not_list_is_a_second_ensemble() {
    let assessment = first_look([three().probes(&[1, 2, 3]), Sketch::new(&[7, 8, 9], &[]).probes(&[8])]);
    assert_eq!(assessment.member_at(&address(8)).unwrap().standing, Standing::SecondEnsemble);
}

#[test]
fn a_leader_that_serves_no_clients_still_leads() {
    let mut probes = three().probes(&[1, 2, 3]);
    let silent = |word| Ok(if word == Word::Ruok { "imok" } else { NOT_SERVING }.to_owned());
    probes[0] = Probe::from_replies(probes[0].target.clone(), silent);
    let assessment = first_look([probes]);
    assert_eq!(verdict(&assessment), "held 3/3 tolerance 1 []");
    assert_eq!((assessment.members[0].role, assessment.members[0].serves_clients()), (Some(Role::Leader), false));
}

#[test]
fn two_servers_with_one_id_differ_from_two_names_for_one_server() {
    let mut probes = [three().probes(&[1, 2, 3]), vec![three().probe_as(3, "other")]].concat();
    for (index, probe) in probes.iter_mut().enumerate() {
        probe.reached = Some(([127, 0, 0, index as u8], 2181).into());
    }
    assert_eq!(verdict(&first_look([probes.clone()])), "held 3/3 tolerance 1 [duplicate_id]");
    probes[3].reached = probes[2].reached;
    assert_eq!(verdict(&first_look([probes])), "held 3/3 tolerance 1 [duplicate_address]");
}

#[test]
fn the_config_and_the_ids_are_remembered_through_an_outage() {
    let look = |sketch: &Sketch, before| {
        crate::sketch::look((1..=3).map(|id| sketch.probe_as(id, &format!("vip{id}"))).collect(), before)
    };
    let nothing = Recollection::default();
    let mut before = nothing.clone();
    before.update(&look(&Sketch::new(&[1, 2], &[3]), &nothing));
    let outage = look(&three().with(Down, &[1, 2, 3]), &before);
    assert_eq!((outage.voters, outage.members.len(), outage.members[2].id), (2, 3, Some(ServerId(3))));
}

#[test]
fn before_3_6_a_follower_without_a_vote_does_not_stand_in_for_a_dead_voter() {
    let mut probes = three().with(Down, &[3]).with(Serving, &[4]).probes(&[1, 2, 3, 4]);
    probes[0].mntr.as_mut().unwrap().learners.non_voting_followers = None;
    assert_eq!(
        verdict(&first_look([probes])),
        "held 2/3 tolerance 0 [member_not_voting member_down no_failure_tolerance]"
    );
}

#[test]
fn a_follower_of_another_ensemble_with_the_same_ids_is_a_second_ensemble() {
    let mut probes = three().probes(&[1, 2, 3]);
    let other = |word| three().reply(3, word).map(|reply| reply.replace("=zk", "=other"));
    probes[2] = Probe::from_replies(probes[2].target.clone(), other);
    assert_eq!(first_look([probes]).members[2].standing, Standing::SecondEnsemble);
}

#[test]
fn notes_are_reported_and_do_not_degrade() {
    let mut probes = Sketch::new(&[1, 2, 3, 4], &[]).probes(&[1, 2, 3, 4]);
    probes[1].srvr.as_mut().unwrap().version = Some("3.8.5".into());
    let assessment = first_look([probes.clone()]);
    assert_eq!(
        (verdict(&assessment).as_str(), assessment.health()),
        ("held 4/4 tolerance 1 [even_voters mixed_versions]", Health::Healthy)
    );

    probes[2].mntr = Mntr::parse("zk_server_state\tfollower\nzk_digest_mismatches_count\t2.0\n".into());
    assert_eq!(first_look([probes]).findings[0].members, [address(3)]);
}

#[test]
fn a_heavy_member_decides_a_weighted_quorum() {
    let weighted = Sketch { extra: "group.1=1:2:3\nweight.1=10\n", ..three() };
    assert_eq!(verdict(&weighted.assess()), "held 3/3 tolerance 0 [no_failure_tolerance]");
}

fn srvr_only_with_reading(sketch: Sketch, names: &str) -> String {
    let mut recollection = Recollection::default();
    recollection.take_reading(Ok(sketch.assess().config.clone().unwrap()));
    let sketch = Sketch { whitelist: vec![Word::Srvr], ..sketch };
    verdict(&crate::sketch::look(
        (1..=3).map(|id| sketch.probe_as(id, &format!("{names}{id}"))).collect(),
        &recollection,
    ))
}

#[test]
fn a_config_read_through_a_session_exposes_a_lone_voter_to_srvr_alone() {
    let lone = || Sketch::new(&[1], &[]).with(Serving, &[2, 3]);
    assert_eq!(
        srvr_only_with_reading(lone(), "zk"),
        "held 1/1 tolerance 0 [member_not_voting no_failure_tolerance command_refused]"
    );
    assert_eq!(srvr_only_with_reading(three(), "zk"), "held 3/3 tolerance 1 [command_refused]");
    // Under other names, nothing tells which line is whose.
    assert_eq!(
        srvr_only_with_reading(lone(), "vip"),
        "held 1/1 tolerance 0 [no_failure_tolerance command_refused membership_unknown]"
    );
    assert_eq!(srvr_only_with_reading(three(), "vip"), "held 3/3 tolerance 0 [command_refused membership_unknown]");
}

#[test]
fn keeper_is_judged_by_what_we_see_since_it_counts_dead_followers_as_in_sync() {
    let keeper = |id: i64, role: &str, zxid: &str| {
        Probe::from_replies(Target::declared(address(id)), |word| {
            Ok(match word {
                Word::Ruok => "imok".to_owned(),
                Word::Srvr => {
                    format!("ClickHouse Keeper version: v24.3.1.1-stable-7a4a\nSent : 2\nZxid: {zxid}\nMode: {role}\n")
                }
                Word::Mntr => format!("zk_server_state\t{role}\nzk_followers\t3\nzk_synced_followers\t3\n"),
                Word::Conf => format!("server_id={id}\ntcp_port=2181\n"),
            })
        })
    };
    let lines = "server.1=zk1:9234;participant;1\nserver.2=zk2:9234;participant;1\nserver.3=zk3:9234;participant;1\n\
                 server.4=zk4:9234;learner;0";
    let mut recollection = Recollection::default();
    recollection.take_reading(Membership::from_keeper(lines));
    let mut probes = vec![keeper(1, "leader", "34"), keeper(2, "follower", "0x20"), keeper(4, "observer", "34")];
    probes.extend(three().with(Down, &[3]).probes(&[3]));
    let assessment = crate::sketch::look(probes, &recollection);
    assert_eq!(verdict(&assessment), "held 2/3 tolerance 0 [member_down no_failure_tolerance]");
    assert_eq!((assessment.members[1].lag, assessment.members[1].version.as_deref()), (Some(2), Some("v24.3.1.1")));

    let idle = Probe::from_replies(Target::declared(address(1)), |_| {
        Ok("This instance is not currently serving requests".into())
    });
    assert_eq!(crate::sketch::look(vec![idle], &recollection).quorum.to_string(), "lost");
}

#[test]
fn a_stray_with_a_follower_of_its_own_is_not_credited_with_the_real_followers() {
    let stray = Sketch::new(&[1], &[]).with(Serving, &[5]);
    let real = Sketch { leader: 2, ..Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[1, 5]) };
    assert_eq!(first_look([stray.probes(&[1, 5]), real.probes(&[2, 3, 4])]).leader, Some(address(2)));
}
