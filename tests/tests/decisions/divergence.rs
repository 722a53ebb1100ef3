//! Members that hold another dynamic config than the leader.

use zk_autopilot::layers::planner::Step;
use zk_exporter::membership::{Server, ServerId};
use zk_exporter::probe::{Probe, Zxid};

use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::sketch::{Sketch, first_look};
use crate::story::{Story, listed};

const HOUR: u64 = 3600;
const OBSERVER: &str = "server.9=zk9:2888:3888:observer;0.0.0.0:2181\n";
const VOTER: &str = "server.9=zk9:2888:3888:participant;0.0.0.0:2181\n";

fn three() -> Story {
    Story::new(Sketch::new(&[1, 2, 3], &[]), listed(&[1, 2, 3], &[], &[]))
}

#[test]
fn a_line_that_one_member_or_every_follower_has_added_goes_with_a_reconfig_that_changes_nothing() {
    for (ids, line) in [(&[3][..], OBSERVER), (&[3], VOTER), (&[2, 3], OBSERVER), (&[2, 3], VOTER)] {
        let mut story = three();
        story.world.edited.extend(ids.iter().map(|&id| (id, line)));
        assert_eq!(story.run(HOUR), format!("10s recommit {}, nothing_to_do", ids[0]));
        assert_eq!(story.world.voters(), [1, 2, 3]);
    }
}

#[test]
fn another_election_port_is_another_config() {
    let mut story = three();
    story.world.edited.insert(3, "server.2=zk2:2888:3999:participant;0.0.0.0:2181\n");
    assert_eq!(story.run(HOUR), "10s recommit 3, nothing_to_do");
}

#[test]
fn a_line_that_only_the_leader_has_is_not_spread_but_removed_once_it_is_known_to_be_dead() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3, 9], &[]).with(Down, &[9]), listed(&[1, 2, 3], &[], &[]));
    story.distort = |probes| probes[1..3].clone_from_slice(&Sketch::new(&[1, 2, 3], &[]).probes(&[2, 3]));
    assert_eq!(story.run(595), "not_dead_yet");
    story.skip(5);
    let step = story.look().unwrap();
    assert_eq!((step.kind.name, step.result().summary().as_str()), ("recommit", "1,2,3"));
}

/// Gives these members this line in place of their own for the same server.
fn rewrite(probes: &mut [Probe], line: &str) {
    let line = Server::parse(line).unwrap();
    for probe in probes {
        probe.conf.as_mut().unwrap().membership.as_mut().unwrap().servers.insert(line.id, line.clone());
    }
}

#[test]
fn of_two_addresses_only_the_declared_one_is_committed_whoever_holds_it() {
    type Distortion = fn(&mut Vec<Probe>);
    let cases: [(Distortion, &str); 3] = [
        (|it| rewrite(&mut it[1..], "server.3=typo:2888:3888;2181"), "zk3"),
        (|it| rewrite(&mut it[..1], "server.3=typo:2888:3888;2181"), "zk3"),
        (
            |it| {
                rewrite(&mut it[..1], "server.3=typo:2888:3888;2181");
                rewrite(&mut it[1..], "server.3=other:2888:3888;2181");
            },
            "configs_differ",
        ),
    ];
    for (distort, expected) in cases {
        let mut story = three();
        story.distort = distort;
        story.run(5);
        story.skip(5);
        let host = |step: Step| step.result().servers[&ServerId(3)].peers[0].host.to_string();
        assert_eq!(story.look().map_or_else(|wait| wait.reason.name.to_owned(), host), expected);
    }
}

#[test]
fn a_leader_that_lacks_a_wanted_voter_does_not_take_its_vote_while_it_is_down() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3], &[]), listed(&[1, 2, 3, 9], &[], &[]));
    story.world.edited.extend([(2, VOTER), (3, VOTER)]);
    assert_eq!(story.run(HOUR), "configs_differ");
    story.world.set(Serving, &[9]);
    story.world.edited.insert(9, VOTER);
    assert_eq!(story.run(HOUR), "10s recommit 2, nothing_to_do");
    assert_eq!(story.world.voters(), [1, 2, 3, 9]);
}

#[test]
fn the_followers_of_a_leader_that_we_do_not_see_are_no_majority_for_a_member_that_started_alone() {
    let five = [1, 2, 3, 4, 5];
    let mut story = Story::new(Sketch::new(&five, &[]).with(Hidden, &[1]), listed(&five, &[], &[]));
    story.distort = |probes| probes[4] = Sketch::new(&[5], &[]).probe_as(5, "zk5");
    assert_eq!(story.run(60), "no_majority");
}

#[test]
fn an_edit_that_comes_back_before_we_see_it_cured_is_cured_again_until_that_is_a_fight() {
    let mut story = three();
    story.distort = |probes| {
        let config = probes[2].conf.as_mut().unwrap().membership.as_mut().unwrap();
        config.servers.remove(&ServerId(2));
    };
    assert_eq!(
        story.run(600),
        "10s recommit 3, 20s recommit 3, 30s recommit 3, 40s recommit 3, 50s recommit 3, flapping"
    );
}

#[test]
fn a_config_that_a_reconfig_has_not_cured_holds_back_every_other_step_and_says_what_it_needs() {
    let mut story = Story::new(Sketch::new(&[1], &[]).with(Serving, &[2, 3]), listed(&[1, 2, 3], &[], &[]));
    story.distort = |probes| probes[2] = Sketch::new(&[1, 3], &[]).probe_as(3, "zk3");
    assert_eq!(story.run(HOUR), "10s recommit 3, configs_differ");
    assert!(story.look().unwrap_err().message.contains("point its dynamicConfigFile"));
    assert_eq!(story.forecast(), None);
}

#[test]
fn no_reconfig_is_sent_for_a_version_that_it_could_not_pass() {
    let mut story = three();
    story.distort = |probes| probes[2] = Sketch { version: 9 << 32, ..Sketch::new(&[1, 2, 3], &[]) }.probe_as(3, "zk3");
    assert_eq!(story.run(HOUR), "configs_differ");
}

#[test]
fn in_on_alert_mode_it_takes_an_alert() {
    let mut story = three();
    (story.world.edited, story.awaits_alert) = ([(3, OBSERVER)].into(), true);
    assert_eq!(story.run(HOUR), "no_alert");
}

#[expect(clippy::ptr_arg, reason = "the signature of `Story::distort`")]
fn turning_away(probes: &mut Vec<Probe>) {
    thread_local!(static CLOSED: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    CLOSED.set(CLOSED.get() + 50);
    probes[0].mntr.as_mut().unwrap().text += &format!("zk_cnt_socket_closing_time\t{}\n", CLOSED.get());
}

#[test]
fn a_stranded_member_gets_one_reconfig_and_only_if_the_leader_keeps_turning_someone_away() {
    let mut story = three();
    story.world.set(Stranded, &[3]);
    assert_eq!(story.run(HOUR), "voter_floor");
    story.distort = turning_away;
    assert_eq!(story.run(HOUR), "15s recommit 3, configs_differ");

    let mut story = three();
    (story.world, story.distort) = (story.world.with(Down, &[3]), turning_away);
    assert_eq!(story.run(HOUR), "voter_floor");
}

#[test]
fn a_pause_between_its_attempts_earns_it_no_second_reconfig_but_a_stop_does() {
    let mut story = three();
    (story.world, story.distort) = (story.world.with(Stranded, &[3]), turning_away);
    assert_eq!(story.run(HOUR), "15s recommit 3, configs_differ");
    story.distort = |_| {};
    story.run(60);
    story.distort = turning_away;
    assert_eq!(story.run(HOUR), "configs_differ");

    // Its files may be other ones now, and the leader's earlier closings say nothing about those.
    story.world.set(Down, &[3]);
    story.run(60);
    story.world.set(Stranded, &[3]);
    assert_eq!(story.run(HOUR), "10s recommit 3, configs_differ");
}

#[test]
fn a_version_above_the_leaders_zxid_is_named_and_no_reconfig_is_tried() {
    let world = Sketch { version: 9 << 32, ..Sketch::new(&[1, 2, 3], &[]).with(Serving, &[4]) };
    assert_eq!(Story::new(world, listed(&[1, 2, 3, 4], &[], &[])).run(HOUR), "config_version_ahead");

    let mut probes = Sketch { version: (1 << 32) + 2000, ..Sketch::new(&[1], &[]) }.probes(&[1]);
    for (counter, is_named) in [(1999, false), (5, true)] {
        probes[0].srvr.as_mut().unwrap().zxid = Some(Zxid((1 << 32) + counter));
        let json = serde_json::to_string(&first_look([probes.clone()])).unwrap();
        assert_eq!(json.contains("config_version_ahead"), is_named, "{json}");
    }
}
