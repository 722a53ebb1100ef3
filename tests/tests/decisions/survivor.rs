//! A member with data beside an emptied majority, as a process sees it that has not seen the loss.

use zk_autopilot::layers::model::{ConfigFiles, LocalMember, Obstacle, ObstacleKind, OwnStop, Room, ServerProcess};
use zk_exporter::assess::{Health, Verdict};
use zk_exporter::membership::ServerId;
use zk_exporter::probe::{Probe, Word, Zxid};

use crate::pods::deployed;
use crate::sketch::State::{self, Down, Serving, Stranded};
use crate::sketch::{Sketch, address};
use crate::story::{Story, listed};
use crate::watch::{Watch, at, finding};

fn three(third: State) -> Sketch {
    Sketch::new(&[1, 2, 3], &[]).with(third, &[3])
}

fn is_named(verdict: &Verdict) -> bool {
    verdict.holds_lost_history(verdict.member_at(&address(3)).unwrap())
}

/// A copy of `run` with every repair on, beside member 3. The leader is in epoch 1.
fn beside(state: State, epoch: u64, znodes: u64) -> Story {
    let mut story = Story::new(three(state), listed(&[1, 2, 3], &[], &[]));
    story.consents.settings.extend(["restart", "config", "rebuild"].map(Into::into));
    let local = story.local.insert(LocalMember::new(address(3), ConfigFiles::default(), "files".into()));
    (local.files.id, local.room) = (Some(ServerId(3)), Room::Enough);
    local.process = (state == Stranded).then(|| ServerProcess::new("process".into(), None));
    let data = local.data.get_or_insert_default();
    (data.epoch, data.last_zxid, data.znodes) = (Some(epoch), Some(Zxid(epoch << 32)), znodes);
    story
}

#[expect(clippy::ptr_arg, reason = "the signature of `Story::distort`")]
fn with_100_znodes(probes: &mut Vec<Probe>) {
    probes.iter_mut().filter_map(|probe| probe.srvr.as_mut().ok()).for_each(|srvr| srvr.znodes = Some(100));
}

#[test]
fn its_files_name_a_member_that_has_been_further_and_has_far_more_than_the_leader() {
    for (epoch, znodes, leader_is_empty, expected) in [
        (2, 0, true, true),
        (2, 59, true, true),
        (2, 5, true, false),
        (1, 0, true, false),
        (2, 0, false, false),
        (2, 150, false, false),
        (2, 500, false, true),
        (1, 500, false, false),
    ] {
        let mut story = beside(Down, epoch, znodes);
        if !leader_is_empty {
            story.distort = with_100_znodes;
        }
        story.run(10);
        assert_eq!(is_named(&story.assessment), expected, "epoch {epoch}, {znodes} znodes, {leader_is_empty}");
    }
}

#[test]
fn files_that_were_read_after_the_probe_are_not_compared_with_it() {
    let mut story = beside(Stranded, 2, 0);
    _ = story.look();
    assert!(!is_named(&story.assessment));
    story.world.epoch = 2;
    story.run(10);
    assert!(!is_named(&story.assessment));
}

#[test]
fn the_survivor_is_neither_touched_nor_blamed_until_it_serves() {
    for (state, obstacle) in
        [(Stranded, None), (Down, Some(ObstacleKind::DamagedData)), (Down, Some(ObstacleKind::Unlisted))]
    {
        let mut story = beside(state, 2, 59);
        story.local.as_mut().unwrap().files.obstacles.extend(obstacle.map(|kind| Obstacle::new(kind, "It is so.")));
        story.run(10);
        // The emptied members elect on, and pass its epoch.
        story.world.epoch = 5;
        assert_eq!((story.run(3600), story.notes().proposal), ("needs_person".into(), None));
        let [lost, absent, ..] = story.assessment.all_findings() else { panic!("{}", story.assessment.text()) };
        assert_eq!((lost.kind.name, absent.follows_from), ("history_lost", Some("history_lost")));
        assert!(absent.advice.starts_with("Leave it as it is") && story.assessment.health() == Health::Critical);

        story.world.set(Serving, &[3]);
        _ = story.look();
        assert!(!story.assessment.has_lost_history());
    }
}

#[test]
fn a_survivor_that_we_have_stopped_is_not_started_for_the_leader_to_truncate() {
    let mut story = beside(Down, 1, 59);
    story.local.as_mut().unwrap().data.as_mut().unwrap().last_zxid = Some(Zxid((1 << 32) + 60_000));
    story.run(10);
    story.local.as_mut().unwrap().own_stop = Some(OwnStop::default());
    assert_eq!(story.run(10), "needs_person");
}

#[test]
fn a_history_id_that_has_gone_names_the_wanted_members_that_do_not_serve() {
    for (state, expected) in [(Down, true), (Stranded, true), (Serving, false)] {
        let mut story = deployed(three(state), 3);
        story.miss_ledger();
        _ = story.look();
        assert_eq!((is_named(&story.assessment), story.assessment.has_lost_history()), (expected, expected));
    }
}

/// Two probes, between which the leader has closed so many learners' connections.
fn closing(watch: &mut Watch, sketch: &Sketch, znodes: u64, closed: u64) -> Verdict {
    let mut probe = |count: u64| {
        watch.probe(sketch, |_, word, reply| match word {
            Word::Srvr => at(&reply, sketch.epoch << 32, znodes),
            Word::Mntr => format!("{reply}zk_cnt_socket_closing_time\t{count}\n"),
            _ => reply,
        })
    };
    probe(100);
    probe(100 + closed)
}

#[test]
fn from_outside_only_a_new_static_leader_that_keeps_turning_a_member_away_shows_the_loss() {
    let (watch, emptied) = (&mut Watch::default(), Sketch { version: 0, ..three(Stranded) });
    for (sketch, znodes, closed) in [
        (emptied.clone(), 5, 5),
        (emptied.clone(), 100, 3000),
        (emptied.clone().with(Down, &[3]), 5, 3000),
        (Sketch { epoch: 2, ..emptied.clone() }, 5, 3000),
        (three(Stranded), 5, 3000),
    ] {
        assert!(!closing(&mut Watch::default(), &sketch, znodes, closed).has_lost_history(), "{sketch:?}");
    }
    assert!(is_named(&closing(watch, &emptied, 5, 3000)));
    assert!(is_named(&closing(watch, &emptied.clone().with(Down, &[3]), 100, 0)));
    assert!(!closing(watch, &emptied.with(Serving, &[3]), 100, 0).has_lost_history());
}

#[test]
fn beside_an_empty_tree_the_advice_first_warns_that_an_absent_member_may_have_the_only_copy() {
    for (state, kind) in [(Down, "member_down"), (Stranded, "member_stranded")] {
        for (znodes, warns) in [(5, true), (100, false)] {
            let verdict = closing(&mut Watch::default(), &three(state), znodes, 0);
            assert_eq!(finding(&verdict, kind).1.starts_with("If this ensemble has held data, run `zk-auto"), warns);
        }
    }
}
