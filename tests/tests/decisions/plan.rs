//! What the planner does, and when, under the default policy: stableFor 10s, deadAfter 10m, cooldown 10s.

use std::time::Duration;

use zk_autopilot::layers::model::{MemberList, PodState};

use zk_exporter::discover::AddressList;
use zk_exporter::membership::ServerId;
use zk_exporter::probe::{Product, Role, Word};

use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::sketch::{Sketch, State};
use crate::story::{Story, listed, stateful_set};

const HOUR: u64 = 3600;

/// Members 1 to `size` are wanted and vote, and `odd` ones are in `state`.
fn voters(size: i64, state: State, odd: &[i64]) -> Story {
    let ids: Vec<_> = (1..=size).collect();
    Story::new(Sketch::new(&ids, &[]).with(state, odd), listed(&ids, &[], &[]))
}

fn lone_voter() -> Story {
    Story::new(Sketch::new(&[1], &[]).with(Serving, &[2, 3]), listed(&[1, 2, 3], &[], &[]))
}

#[test]
fn members_absent_from_the_config_are_added_one_at_a_time() {
    assert_eq!(lone_voter().run(HOUR), "10s add 2, 20s add 3, nothing_to_do");
}

#[test]
fn an_add_uses_the_declared_name_and_the_style_of_the_other_lines() {
    let mut story = lone_voter();
    story.look().unwrap_err();
    assert_eq!(
        story.forecast().unwrap().action.changes().0[0].to_string(),
        "server.2=zk2:2888:3888:participant;0.0.0.0:2181"
    );
}

#[test]
fn a_member_seen_through_a_tunnel_or_another_network_is_not_added() {
    for names in ["localhost:12181,localhost:12182", "front1,front2", "zk1,127.0.0.1"] {
        let members: AddressList = names.parse().unwrap();
        let mut story = Story::new(Sketch::new(&[1], &[]), MemberList::from_lists(&members, &[], &[]).unwrap());
        story.distort = |probes| {
            let world = Sketch::new(&[1], &[]).with(Serving, &[2]);
            *probes =
                (1..).zip(&probes[..2]).map(|(id, it)| world.probe_as(id, &it.target.address.to_string())).collect();
        };
        assert_eq!(story.run(HOUR), "unusable_address", "{names}");
    }
}

#[test]
fn a_member_gets_no_vote_while_it_lags_or_flaps() {
    let mut story = lone_voter();
    story.world.lag.insert(2, 20_000);
    for _ in 0..10 {
        story.world.set(Serving, &[3]);
        assert_eq!(story.run(5), "stabilizing");
        story.world.set(Stranded, &[3]);
        story.run(0);
    }
    story.world.lag.clear();
    assert_eq!(story.run(HOUR), "10s add 2, member_not_ready");
}

#[test]
fn a_dead_voter_loses_its_vote_only_where_that_raises_the_tolerance() {
    for (size, dead, expected) in [
        (3, &[3][..], "voter_floor"),
        (4, &[4], "600s demote 4, member_not_ready"),
        (5, &[5], "no_gain"),
        (5, &[4, 5], "600s demote 5, 610s demote 4, member_not_ready"),
        (7, &[5, 6, 7], "600s demote 7, 610s demote 6, no_gain"),
    ] {
        assert_eq!(voters(size, Down, dead).run(HOUR), expected, "{dead:?} of {size}");
    }
}

#[test]
fn the_first_of_two_dead_voters_waits_for_the_second() {
    let mut story = voters(5, Down, &[5]);
    story.run(HOUR);
    story.world.set(Stranded, &[4]);
    assert_eq!(story.run(HOUR), "600s demote 5, 610s demote 4, member_not_ready");
}

#[test]
fn a_demotion_that_the_floor_would_leave_half_done_is_not_begun() {
    let mut story = voters(5, Down, &[4, 5]);
    story.policy.min_voters = 4;
    assert_eq!(story.run(HOUR), "no_gain");
}

#[test]
fn remove_after_removes_one_of_five_but_not_one_of_three() {
    for (size, expected) in [(5, "1800s remove 3, member_not_ready"), (3, "voter_floor")] {
        let mut story = voters(size, Down, &[3]);
        story.policy.remove_after = Some(Duration::from_secs(1800));
        assert_eq!(story.run(HOUR), expected);
    }
}

#[test]
fn a_member_that_the_leader_counts_is_not_dead_and_nor_is_any_other() {
    let mut story = voters(7, Down, &[6, 7]);
    story.world.set(Hidden, &[5]);
    assert_eq!(story.run(HOUR), "view_incomplete");
    story.world.set(Serving, &[5]);
    assert_eq!(story.run(HOUR), "600s demote 7, 610s demote 6, member_not_ready");
}

#[test]
fn an_unseen_observer_stops_demotions_too() {
    let world = Sketch::new(&[1, 2, 3, 4], &[5]).with(Down, &[4]).with(Hidden, &[5]);
    assert_eq!(Story::new(world, listed(&[1, 2, 3, 4], &[5], &[])).run(HOUR), "view_incomplete");
}

#[test]
fn timers_restart_after_a_gap_a_return_or_a_lost_quorum() {
    let breaks: [fn(&mut Story); 3] =
        [|story| story.skip(60), |story| story.world.set(Serving, &[4]), |story| story.world.set(Down, &[3])];
    for interrupt in breaks {
        let mut story = voters(4, Down, &[4]);
        assert_eq!(story.run(590), "not_dead_yet");
        interrupt(&mut story);
        story.run(0);
        story.world = story.world.clone().with(Serving, &[3]).with(Down, &[4]);
        assert_eq!(story.run(HOUR), "600s demote 4, member_not_ready");
    }
}

#[test]
fn an_observer_whose_own_vote_is_needed_replaces_a_dead_voter() {
    let world = Sketch::new(&[1, 2, 3], &[4]).with(Down, &[3, 4]);
    let mut story = Story::new(world, listed(&[1, 2, 3, 4], &[], &[]));
    story.world.set(Serving, &[3]);
    story.run(0);
    story.world.set(Down, &[3]);
    story.run(HOUR);
    story.world.set(Serving, &[4]);
    assert_eq!(story.run(HOUR), "10s swap 4, member_not_ready");
    assert_eq!(story.world.voters(), [1, 2, 4]);
}

#[test]
fn with_no_dead_voter_such_an_observer_is_removed_and_added_at_once() {
    let mut story = Story::new(Sketch::new(&[1], &[2, 3]), listed(&[1, 2, 3], &[], &[]));
    assert_eq!(story.run(HOUR), "10s detach 2, 10s add 2, 20s promote 3, nothing_to_do");
}

#[test]
fn pods_left_behind_are_removed_once_they_are_gone() {
    let world = Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[4, 5]);
    let mut story = Story::new(world, stateful_set(3, &[(4, PodState::Leaving), (5, PodState::Gone(ServerId(5)))]));
    assert_eq!(story.run(HOUR), "10s remove 5, 600s demote 4, unwanted_member");
    story.members = stateful_set(3, &[(4, PodState::Gone(ServerId(4)))]);
    assert_eq!(story.run(HOUR), "10s remove 4, nothing_to_do");
}

#[test]
fn a_stateful_set_lowers_the_floor_and_a_short_list_does_not() {
    let world = Sketch::new(&[1, 2, 3], &[]).with(Down, &[3]);
    assert_eq!(Story::new(world.clone(), listed(&[1, 2], &[], &[])).run(HOUR), "voter_floor");
    assert_eq!(Story::new(world.clone(), listed(&[1, 2], &[], &[9])).run(HOUR), "voter_floor");
    assert_eq!(
        Story::new(world, stateful_set(2, &[(3, PodState::Gone(ServerId(3)))])).run(HOUR),
        "10s remove 3, nothing_to_do"
    );
}

#[test]
fn an_undeclared_member_is_reported_while_it_runs_and_removed_once_dead() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3, 4], &[]), listed(&[1, 2, 3], &[], &[]));
    assert_eq!(story.run(HOUR), "unwanted_member");
    story.world.set(Down, &[4]);
    assert_eq!(story.run(HOUR), "600s remove 4, nothing_to_do");
}

#[test]
fn a_dead_server_that_may_be_a_wanted_member_under_another_name_is_not_removed() {
    let members: AddressList = "zk1,zk2,zk3,zk4,alias-of-five".parse().unwrap();
    let world = Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[5]);
    assert_eq!(Story::new(world, MemberList::from_lists(&members, &[], &[]).unwrap()).run(HOUR), "member_unidentified");
}

#[test]
fn retired_voters_are_drained_the_leader_last_and_removed_once_stopped() {
    let world = Sketch { leader: 5, ..Sketch::new(&[1, 2, 3, 4, 5], &[]) };
    let mut story = Story::new(world, listed(&[1, 2, 3], &[], &[4, 5]));
    assert_eq!(story.run(HOUR), "0s drain 4, 10s drain 5, unwanted_member");
    story.world.set(Down, &[4, 5]);
    assert_eq!(story.run(HOUR), "10s remove 5, 20s remove 4, nothing_to_do");
}

#[test]
fn a_replacement_gets_its_vote_before_the_retired_member_loses_its_own() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3], &[]), listed(&[1, 2, 4], &[], &[3]));
    assert_eq!(story.run(HOUR), "voter_floor");
    story.world.set(Serving, &[4]);
    assert_eq!(story.run(HOUR), "10s add 4, 20s drain 3, unwanted_member");
}

#[test]
fn the_retired_member_keeps_its_vote_if_its_replacement_dies() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3, 4], &[]).with(Down, &[4]), listed(&[1, 2, 4], &[], &[3]));
    assert_eq!(story.run(HOUR), "600s demote 4, voter_floor");
}

#[test]
fn no_drain_costs_the_quorum_or_risks_a_stranded_winner() {
    let world = Sketch::new(&[1, 2, 3, 4, 5], &[]);
    let mut story = Story::new(world.clone().with(Down, &[3, 4]), listed(&[1, 2, 3], &[], &[5]));
    assert_eq!(story.run(500), "unsafe");
    let mut story = Story::new(world.with(Stranded, &[5]), listed(&[2, 3, 4, 5], &[], &[1]));
    assert_eq!(story.run(HOUR), "unsafe");
}

#[test]
fn one_member_alone_is_not_taken_for_the_ensemble() {
    let mut story = Story::new(Sketch::new(&[1], &[]).with(Serving, &[2]), listed(&[1, 2, 3, 4, 5], &[], &[]));
    assert_eq!(story.run(HOUR), "no_majority");
}

#[test]
fn each_obstacle_holds_back_a_step_that_is_otherwise_due() {
    type Obstacle = fn(&mut Story);
    let obstacles: [(Obstacle, &str); 10] = [
        (|story| story.distort = |probes| probes[0].srvr.as_mut().unwrap().product = Product::Keeper, "not_zookeeper"),
        (|story| story.distort = |probes| probes[2].reaches_several = true, "duplicate_member"),
        (|story| story.world.set(Down, &[1]), "quorum_lost"),
        (|story| story.world.set(Hidden, &[1, 2, 3]), "quorum_unknown"),
        (|story| story.world.set(Hidden, &[1]), "no_single_leader"),
        (|story| story.world.version = 0, "reconfig_disabled"),
        (|story| story.world.extra = "group.1=1\n", "weighted_quorum"),
        (|story| story.world.whitelist.retain(|word| *word != Word::Mntr), "leader_unreadable"),
        (|story| story.distort = |probes| probes[2] = Sketch::new(&[3], &[]).probe_as(3, "zk3"), "second_ensemble"),
        (|story| story.distort = |probes| probes[2] = lone_voter().world.probe_as(2, "zk3"), "duplicate_member"),
    ];
    for (obstruct, reason) in obstacles {
        let mut story = lone_voter();
        story.run(5);
        obstruct(&mut story);
        assert_eq!(story.run(HOUR), reason);
        assert_eq!(story.forecast(), None, "{reason}");
    }
}

#[test]
fn the_forecast_is_the_step_that_later_falls_due() {
    let mut story = voters(5, Down, &[4, 5]);
    story.run(0);
    let step = story.forecast().unwrap();
    assert_eq!((step.kind.name, step.id.0), ("demote", 5));
}

#[test]
fn an_ensemble_that_we_have_shrunk_is_still_ours_after_an_election() {
    let mut story = voters(7, Down, &[6, 7]);
    story.run(HOUR);
    story.world.set(Stranded, &[3, 4, 5]);
    assert_eq!(story.run(5), "quorum_lost");
    story.world.set(Serving, &[3]);
    assert_eq!(story.run(HOUR), "600s demote 5, 610s demote 4, member_not_ready");
}

#[test]
fn a_claim_does_not_pass_to_a_member_that_bootstraps_alone() {
    let mut story = voters(5, Down, &[]);
    story.run(10);
    story.world = Sketch::new(&[1], &[]).with(Serving, &[2]);
    assert_eq!(story.run(HOUR), "no_majority");
}

#[test]
fn an_unwanted_voter_that_runs_without_serving_loses_its_vote_but_not_its_place() {
    let world = Sketch::new(&[1, 2, 3, 4], &[]).with(Stranded, &[4]);
    assert_eq!(Story::new(world.clone(), listed(&[1, 2, 3], &[], &[])).run(HOUR), "600s demote 4, unwanted_member");
    assert_eq!(Story::new(world, listed(&[1, 2, 3], &[], &[4])).run(HOUR), "10s demote 4, unwanted_member");
}

#[test]
fn a_timer_does_not_hide_what_needs_a_person() {
    let mut story = voters(5, Down, &[5]);
    (story.members, story.policy.remove_after) =
        (listed(&[1, 2, 3, 4, 5, 6], &[], &[]), Some(Duration::from_secs(HOUR)));
    story.world.set(Serving, &[6]);
    story.distort = |probes| probes[5].conf.as_mut().unwrap().client_port = Some(9999);
    assert_eq!(story.run(HOUR - 10), "unusable_address");
    assert_eq!(story.run(20), "10s remove 5, unusable_address");
}

#[test]
fn a_step_that_is_refused_does_not_starve_the_others() {
    let mut story = voters(4, Down, &[4]);
    story.members = listed(&[1, 2, 3, 4, 5], &[], &[]);
    story.world.set(Serving, &[5]);
    story.run(0);
    story.refuse(&story.forecast().unwrap(), HOUR);
    assert_eq!(story.run(600), "600s demote 4, cooldown");
}

#[test]
fn a_member_whose_data_differs_gets_no_vote() {
    let mut story = lone_voter();
    story.distort = |probes| probes[1].mntr.as_mut().unwrap().digest_mismatch = true;
    assert_eq!(story.run(HOUR), "10s add 3, member_not_ready");
}

#[test]
fn a_step_that_is_undone_again_and_again_is_given_up_for_an_hour_also_by_a_successor() {
    let mut story = lone_voter();
    story.run(100);
    let undo = |story: &mut Story| {
        story.world.config.remove(&3);
        story.world.version += 1;
    };
    for _ in 0..4 {
        undo(&mut story);
        assert_eq!(story.run(100), "10s add 3, nothing_to_do");
    }
    undo(&mut story);
    assert_eq!(story.run(100), "flapping");
    story.restart();
    assert_eq!(story.run(HOUR), "3020s add 3, nothing_to_do");
}

#[test]
fn a_vote_that_we_took_is_given_back_however_often_and_with_no_alert() {
    let mut story = voters(4, Down, &[]);
    for _ in 0..3 {
        story.world.set(Down, &[4]);
        story.awaits_alert = true;
        assert_eq!(story.run(600), "no_alert");
        story.awaits_alert = false;
        assert_eq!(story.run(0), "0s demote 4, member_not_ready");
        story.awaits_alert = true;
        story.world.set(Serving, &[4]);
        assert_eq!(story.run(20), "10s promote 4, nothing_to_do");
    }
    story.world.set(Down, &[4]);
    assert_eq!(story.run(600), "flapping");
}

#[test]
fn a_drain_needs_no_alert_even_behind_a_step_that_does() {
    let world = Sketch::new(&[1, 2, 3, 4], &[]).with(Serving, &[5]);
    let run = |observers| {
        let mut story = Story::new(world.clone(), listed(&[1, 2, 3, 5], observers, &[4]));
        story.awaits_alert = true;
        story.run(HOUR)
    };
    assert_eq!(run(&[5]), "10s drain 4, no_alert");
    assert_eq!(run(&[]), "no_alert", "its replacement gets the vote first");
}

#[test]
fn a_successor_keeps_the_cooldown() {
    let mut story = lone_voter();
    story.policy.cooldown = Duration::from_secs(300);
    assert_eq!(story.run(110), "10s add 2, cooldown");
    story.restart();
    assert_eq!(story.run(HOUR), "200s add 3, nothing_to_do");
}

#[test]
fn a_stray_that_takes_over_in_an_epoch_of_the_same_number_is_still_foreign() {
    let mut story = voters(3, Down, &[]);
    story.distort = |probes| probes[2] = Sketch::new(&[3], &[]).probe_as(3, "zk3");
    story.run(10);
    story.distort = |_| {};
    story.world.set(Down, &[3]);
    story.run(10);

    story.world = Sketch::new(&[3], &[]).with(Serving, &[1, 2]);
    story.distort = |probes| probes[2].srvr.as_mut().unwrap().znodes = Some(6);
    assert_eq!(story.run(HOUR), "foreign_data");
}

#[test]
fn a_member_that_bootstrapped_alone_does_not_clear_its_name_by_winning_an_election() {
    let mut story = voters(3, Down, &[]);
    story.distort = |probes| probes[2] = Sketch::new(&[3], &[]).probe_as(3, "zk3");
    assert_eq!(story.run(10), "second_ensemble");

    story.world = Sketch { epoch: 5, ..Sketch::new(&[3], &[]).with(Serving, &[1, 2]) };
    story.distort = |probes| probes[2].srvr.as_mut().unwrap().znodes = Some(6);
    assert_eq!(story.run(HOUR), "foreign_data");
    story.distort = |_| {};
    assert_eq!(story.run(HOUR), "0s add 1, 10s add 2, nothing_to_do");
}

#[test]
fn a_stray_that_deposes_the_real_leader_and_then_takes_over_is_still_foreign() {
    let mut story = Story::new(Sketch::new(&[1, 3], &[]).with(Serving, &[2]), listed(&[1, 2, 3], &[], &[]));
    story.distort = |probes| probes[2] = Sketch { epoch: 5, ..Sketch::new(&[3], &[]) }.probe_as(3, "zk3");
    story.run(10);
    assert_eq!(story.ledger.foreign, [ServerId(3)].into());

    story.world = Sketch { epoch: 5, ..Sketch::new(&[3], &[]).with(Serving, &[1, 2]) };
    story.distort = |probes| probes[2].srvr.as_mut().unwrap().znodes = Some(6);
    assert_eq!(story.run(HOUR), "foreign_data");
}

#[test]
fn a_stray_with_a_follower_of_its_own_is_not_taken_for_the_real_leader() {
    let mut story = Story::new(Sketch::new(&[4, 1, 2, 3, 5], &[]), listed(&[1, 2, 3, 4, 5], &[], &[]));
    story.distort = |probes| {
        let stray = Sketch::new(&[1], &[]).with(Serving, &[2]);
        (probes[0], probes[1]) = (stray.probe_as(1, "zk1"), stray.probe_as(2, "zk2"));
    };
    story.run(10);
    assert_eq!(story.ledger.foreign, [ServerId(1), ServerId(2)].into());
}

#[test]
fn an_ensemble_that_shrinks_and_grows_again_under_one_leader_has_no_strays() {
    let mut story = Story::new(Sketch::new(&[1, 2], &[]), listed(&[1, 2], &[], &[]));
    story.run(10);
    story.members = listed(&[1, 2, 3, 4], &[], &[]);
    for (voters, version) in [(&[1][..], 0x1_0000_0001), (&[1, 2], 0x1_0000_0002)] {
        story.world = Sketch { version, ..Sketch::new(voters, &[]).with(Serving, &[2]) };
        story.run(10);
    }
    assert_eq!(story.run(HOUR), "member_not_ready");
}

#[test]
fn a_member_that_bootstrapped_alone_gets_no_vote_until_its_data_is_replaced() {
    let real = Sketch::new(&[2, 3, 4], &[1]);
    let mut story = Story::new(Sketch::new(&[1], &[]).with(Stranded, &[2]), listed(&[1, 2, 3, 4], &[], &[]));
    assert_eq!(story.run(100), "no_majority");
    story.world = real.clone().with(Down, &[1]);
    assert_eq!(story.run(100), "foreign_data");

    story.restart();
    story.world = real;
    story.distort = |probes| probes[0].srvr.as_mut().unwrap().znodes = Some(6);
    assert_eq!(story.run(HOUR), "foreign_data");
    story.distort = |_| {};
    assert_eq!(story.run(HOUR), "0s promote 1, nothing_to_do");
}

#[test]
fn a_detach_that_someone_else_completes_is_not_finished_again_later() {
    let mut story = Story::new(Sketch::new(&[1], &[2]), listed(&[1, 2], &[], &[]));
    story.distort = |probes| probes[1].srvr.as_mut().unwrap().role = Role::Observer;
    assert_eq!(story.run(10), "10s detach 2, stabilizing");
    story.distort = |_| {};
    story.awaits_alert = true;
    story.world = Sketch { version: story.world.version + 1, ..Sketch::new(&[1, 2], &[]) };
    story.run(HOUR);
    story.world = Sketch { version: story.world.version + 1, ..Sketch::new(&[1], &[]).with(Serving, &[2]) };
    assert_eq!(story.run(HOUR), "no_alert");
}
