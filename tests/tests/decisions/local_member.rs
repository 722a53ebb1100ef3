//! What a copy of `run` concludes from its member's files and process.

use zk_autopilot::layers::model::{ConfigFiles, LocalMember, OwnStop, Room, ServerProcess, Sockets};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Probe, Word};

use crate::sketch::State::{Down, Stranded};
use crate::sketch::{Sketch, address, first_look};
use crate::story::{Story, listed};

fn third() -> LocalMember {
    LocalMember::new(address(3), ConfigFiles::default(), "files".into())
}

#[test]
fn our_stop_lasts_while_only_the_sockets_of_a_killed_process_are_left() {
    let mut local = third();
    local.process = Some(ServerProcess::new("stopped".into(), None));
    let stop = OwnStop::new(&local, None);
    for (has_pid, state, is_over) in [(false, Down, false), (false, Stranded, true), (true, Down, true)] {
        local.process = Some(ServerProcess::new("other".into(), None));
        local.process.as_mut().unwrap().has_pid = has_pid;
        assert_eq!(stop.is_over(&local, &Sketch::new(&[1, 2, 3], &[]).with(state, &[3]).assess()), is_over);
    }
}

#[test]
fn our_stop_and_its_approval_end_once_the_member_that_we_emptied_has_data_again() {
    let (mut local, assessment) = (third(), Sketch::new(&[1, 2, 3], &[]).with(Down, &[3]).assess());
    let mut stop = OwnStop::new(&local, Some("approved".into()));
    for (emptied, is_empty, is_over) in [(false, false, false), (true, true, false), (true, false, true)] {
        (stop.emptied, local.data.get_or_insert_default().is_empty) = (emptied, is_empty);
        assert_eq!(stop.is_over(&local, &assessment), is_over);
    }
}

#[test]
fn under_another_owner_our_stopped_member_is_started_only_if_it_has_data() {
    for (is_empty, expected) in [(false, Ok("start")), (true, Err("other_owner"))] {
        let mut story = Story::new(Sketch::new(&[1, 2, 3], &[]).with(Down, &[3]), listed(&[1, 2, 3], &[], &[]));
        let local = story.local.insert(third());
        (local.own_stop, local.room) = (Some(OwnStop::default()), Room::Enough);
        local.data.get_or_insert_default().is_empty = is_empty;
        assert_eq!(story.look().map(|step| step.kind.name), Ok("start"));
        assert_eq!(story.disown().map(|step| step.kind.name).map_err(|wait| wait.reason.name), expected);
    }
}

#[test]
fn the_room_for_new_data_goes_by_the_leaders_tree() {
    let sketch = Sketch::new(&[1, 2, 3], &[]).with(Down, &[3]);
    let size = |word| if word == Word::Mntr { "zk_approximate_data_size\t5000\nzk_znode_count\t10\n" } else { "" };
    let leader = Probe::from_replies(Target::declared(address(1)), |word| Ok(sketch.reply(1, word)? + size(word)));
    let bytes = first_look([vec![leader], sketch.probes(&[2, 3])]).snapshot_size().unwrap();
    assert_eq!(bytes, 5760);
    for (free, room) in [(2 * bytes, Room::Enough), (2 * bytes - 1, Room::Short)] {
        let mut local = third();
        (local.room, local.free) = (Room::Enough, Some(free));
        local.expect_snapshots_of(bytes);
        assert_eq!(local.room, room);
    }
}

#[test]
fn a_next_file_counts_only_above_the_version_in_force() {
    let lines = |version: u64| format!("server.3=zk3:2888:3888\nversion={version:x}").parse().ok();
    for (next, is_heeded) in [(4, false), (5, false), (6, true)] {
        let mut files = ConfigFiles::default();
        (files.config, files.next) = (lines(5), lines(next));
        assert_eq!(files.heeded_next().is_some(), is_heeded);
    }
}

#[test]
fn the_pause_after_a_failed_session_ends_with_the_next_election() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3], &[]).with(Down, &[3]), listed(&[1, 2, 3], &[], &[]));
    let local = story.local.insert(third());
    (local.own_stop, local.room) = (Some(OwnStop::default()), Room::Enough);
    local.data.get_or_insert_default().is_empty = true;
    story.look().unwrap();
    story.fail_session(300);
    assert_eq!(story.run(60), "step_failed");
    story.world.epoch += 1;
    assert_eq!(story.look().map(|step| step.kind.name), Ok("start"));
}

#[test]
fn a_member_that_serves_and_takes_no_votes_is_named_where_it_keeps_another_out() {
    let wait_after = |seconds, voters: &[i64], stranded: &[i64]| {
        let mut story = Story::new(Sketch::new(voters, &[]).with(Stranded, stranded), listed(voters, &[], &[]));
        let (local, mut sockets) = (story.local.insert(third()), Sockets::default());
        sockets.ignores_votes = true;
        (local.process, local.room) = (Some(ServerProcess::new("deaf".into(), Some(sockets))), Room::Enough);
        story.run(seconds);
        story.look().unwrap_err()
    };
    let wait = wait_after(30, &[1, 2, 3], &[2]);
    assert_eq!(wait.reason.name, "needs_person");
    assert!(wait.message.contains("takes no votes, so server 2"), "{}", wait.message);
    for wait in
        [wait_after(25, &[1, 2, 3], &[2]), wait_after(30, &[1, 2, 3], &[]), wait_after(30, &[1, 2, 3, 4, 5], &[2])]
    {
        assert_ne!(wait.reason.name, "needs_person");
    }
}
