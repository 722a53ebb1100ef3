//! Work that stands still, and work that only looks so.

use std::time::Duration;

use zk_exporter::assess::{Assessment, Canary, CanaryOutcome, Health, Verdict};
use zk_exporter::probe::{Observation, Word};

use crate::sketch::State::Stranded;
use crate::sketch::{Sketch, address, verdict};
use crate::watch::{Watch, at, finding, members, stoppable};

const HEALTHY: &str = "held 3/3 tolerance 1 []";
const STALLED: &str = "lost 3/3 tolerance 0 [quorum_lost writes_stalled]";

/// What a member shows at one probe. Each queue is how many requests have entered it and left it.
#[derive(Clone, Copy, Default)]
struct Load {
    zxid: u64,
    outstanding: u64,
    /// Replies to its clients between two of our `srvr`.
    replies: u64,
    prep: (u64, u64),
    log: (u64, u64),
    proposals: (u64, u64),
}

/// Member 1 leads. Those with outstanding requests are asked four times, as a probe does.
fn loaded(whitelist: &[Word], loads: [Load; 3]) -> Vec<Observation> {
    let sketch = Sketch { whitelist: [whitelist, &[Word::Conf, Word::Ruok]].concat(), ..Sketch::new(&[1, 2, 3], &[]) };
    let srvr = |id: i64, turn: u64| {
        let Load { zxid, outstanding, replies, .. } = loads[id as usize - 1];
        let reply = at(&sketch.reply(id, Word::Srvr).unwrap(), (1 << 32) + zxid, 5);
        format!("Sent: {}\nOutstanding: {outstanding}\n{reply}", turn * (1 + replies))
    };
    let mut all = members(&sketch, |id, word, reply| {
        let Load { prep, log, proposals, .. } = loads[id as usize - 1];
        let counters = [
            ("prep_processor_request_queued", prep.0),
            ("cnt_prep_processor_queue_time_ms", prep.1),
            ("sync_processor_request_queued", log.0),
            ("sync_processor_queue_time_ms_count", log.1),
            ("proposal_count", proposals.0),
            ("commit_count", proposals.1),
        ];
        match word {
            Word::Srvr => srvr(id, 0),
            Word::Mntr => reply + &counters.map(|(key, value)| format!("zk_{key}\t{value}.0\n")).concat(),
            _ => reply,
        }
    });
    for (id, member) in (1..).zip(&mut all).filter(|(id, _)| loads[*id as usize - 1].outstanding > 0) {
        (1..4).for_each(|turn| member.add_srvr(&srvr(id, turn)));
    }
    all
}

const FULL: &[Word] = &[Word::Srvr, Word::Mntr];
const SRVR: &[Word] = &[Word::Srvr];

/// The verdict of each probe.
fn watch<const N: usize>(whitelist: &[Word], loads: impl Fn(u64) -> [Load; 3]) -> [Verdict; N] {
    let mut watch = Watch::default();
    std::array::from_fn(|probe| watch.probe_with(loaded(whitelist, loads(probe as u64)), |_| {}))
}

fn brief(it: &Verdict) -> String {
    verdict(it).replace(" command_refused", "").replace("command_refused", "")
}

fn idle() -> Load {
    Load::default()
}

#[test]
fn requests_that_wait_beside_a_still_zxid_are_a_stall_at_the_second_probe() {
    for waiting in 0..3 {
        let loads = |_| std::array::from_fn(|index| Load { outstanding: (index == waiting).into(), ..idle() });
        let [first, second] = watch(SRVR, loads);
        assert_eq!([brief(&first), brief(&second)], [HEALTHY, STALLED]);
        assert_eq!((stoppable(&second).as_str(), second.health()), ("", Health::Critical));
        assert_eq!(Assessment::from(second).health(), Health::Critical);
    }
}

#[test]
fn the_leaders_counters_name_the_cause_even_beside_a_stream_of_reads() {
    let reading = Load { outstanding: 1, replies: 500, ..idle() };
    let [_, _, prep] = watch(FULL, |probe| [Load { prep: (11 + probe, 10), ..idle() }, reading, idle()]);
    assert!(finding(&prep, "writes_stalled").0.ends_with("Its ProcessThread takes no more requests."));
    let [_, _, acks] = watch(FULL, |probe| [Load { proposals: (11 + probe, 10), ..idle() }, reading, idle()]);
    assert!(finding(&acks, "writes_stalled").0.ends_with("Too few voters acknowledge its proposals."));
}

#[test]
fn load_reads_and_old_differences_between_counters_are_no_stall() {
    let writing = |probe| Load { zxid: 100 * probe, outstanding: 50, log: (100 * probe + 9, 100 * probe), ..idle() };
    let reading = Load { outstanding: 50, replies: 500, proposals: (11, 10), log: (12, 10), ..idle() };
    for whitelist in [FULL, SRVR] {
        let busy: [_; 4] = watch(whitelist, |probe| [writing(probe); 3]);
        let read: [_; 4] = watch(whitelist, |_| [reading; 3]);
        assert!(busy.iter().chain(&read).all(|it| brief(it) == HEALTHY));
    }
    // One write that is under way at the very instant of a probe.
    let [_, caught] = watch(FULL, |probe| [Load { outstanding: probe, log: (10 + probe, 10), ..idle() }; 3]);
    assert_eq!(brief(&caught), HEALTHY);
}

#[test]
fn probes_that_follow_each_other_at_once_show_no_stall() {
    let mut watch = Watch { interval: Duration::from_millis(300), ..Watch::default() };
    let verdicts =
        [(); 5].map(|()| brief(&watch.probe_with(loaded(SRVR, [Load { outstanding: 1, ..idle() }; 3]), |_| {})));
    assert_eq!(verdicts, [HEALTHY, HEALTHY, HEALTHY, HEALTHY, STALLED]);
}

#[test]
fn a_member_whose_log_or_commits_stand_still_is_not_trusted_and_may_be_stopped() {
    for stalled in 0..3 {
        let with = |stall: fn(u64) -> Load| {
            move |probe| {
                std::array::from_fn(|at| if at == stalled { stall(probe) } else { Load { zxid: 1 + probe, ..idle() } })
            }
        };
        let [_, _, log] = watch(FULL, with(|probe| Load { zxid: 1 + probe, log: (probe, 0), ..idle() }));
        let [_, commits] = watch(SRVR, with(|_| idle()));
        for it in [log, commits] {
            assert_eq!(brief(&it), "held 2/3 tolerance 0 [no_failure_tolerance member_stalled]");
            assert_eq!(stoppable(&it), format!("zk{}", stalled + 1));
            let released = Assessment::from(it);
            assert_eq!(released.members.iter().position(|member| released.can_stop(member).is_ok()), Some(stalled));
        }
    }
}

#[test]
fn requests_that_never_reach_an_idle_leader_are_their_members_stall() {
    let [_, it] = watch(FULL, |probe| [idle(), Load { outstanding: 1 + probe, ..idle() }, idle()]);
    assert_eq!(brief(&it), "held 2/3 tolerance 0 [no_failure_tolerance member_stalled]");
    let [_, leaked] = watch(FULL, |_| [Load { outstanding: 1, ..idle() }; 3]);
    assert_eq!(brief(&leaked), HEALTHY);
}

#[test]
fn a_follower_that_stays_ahead_of_the_rest_follows_another_leader() {
    let [first, second] = watch(SRVR, |probe| [idle(), idle(), Load { zxid: 7 + probe, ..idle() }]);
    assert_eq!(brief(&first), HEALTHY);
    assert_eq!(brief(&second), "held 2/3 tolerance 0 [no_failure_tolerance follows_another]");
    assert_eq!(stoppable(&second), "");
    // Under load it has only answered last.
    let late: [_; 4] = watch(SRVR, |probe| [0, 0, 7].map(|more| Load { zxid: 100 * probe + more, ..idle() }));
    assert!(late.iter().all(|it| brief(it) == HEALTHY));
}

#[test]
fn a_canary_is_a_witness_only_beside_the_members_own_signs() {
    let run = |outcome: CanaryOutcome, outstanding| {
        let (mut watch, mut canary) = (Watch::default(), Canary::default());
        canary.members.extend((1..=3).map(|id| (address(id), outcome.clone())));
        let load = Load { outstanding, replies: 500, ..idle() };
        let mut probe = || watch.probe_with(loaded(SRVR, [load; 3]), |it| it.canary = Some(canary.clone()));
        probe();
        brief(&probe())
    };
    assert_eq!(run(CanaryOutcome::Unanswered(Duration::from_secs(2)), 1), STALLED);
    assert_eq!(run(CanaryOutcome::Unanswered(Duration::from_secs(2)), 0), HEALTHY);
    assert_eq!(run(CanaryOutcome::Failed("no route".into()), 1), HEALTHY);
}

#[test]
fn an_old_difference_between_counters_neither_makes_a_stall_nor_hides_whose_it_is() {
    let reading = Load { outstanding: 1, replies: 500, ..idle() };
    let caught: [_; 3] = watch(FULL, |probe| [Load { proposals: (11 + probe / 2, 10), ..reading }, reading, reading]);
    assert!(caught.iter().all(|it| brief(it) == HEALTHY));

    let [.., it]: [_; 4] = watch(FULL, |probe| {
        let (zxid, outstanding) = (probe.min(1), probe.saturating_sub(1));
        [
            Load { zxid, proposals: (11 + zxid, 10 + zxid), ..idle() },
            Load { zxid, outstanding, ..idle() },
            Load { zxid, ..idle() },
        ]
    });
    assert_eq!(brief(&it), "held 2/3 tolerance 0 [no_failure_tolerance member_stalled]");
}

#[test]
fn a_log_that_has_never_been_seen_to_move_is_no_finding_and_is_not_counted_on() {
    let [_, it] = watch(FULL, |_| [Load { log: (2000, 10), ..idle() }, idle(), idle()]);
    assert_eq!((&*brief(&it), &*stoppable(&it)), (HEALTHY, "zk1"));
    let [.., it]: [_; 3] =
        watch(FULL, |probe| [Load { log: if probe == 0 { (5, 5) } else { (2000, 10) }, ..idle() }, idle(), idle()]);
    assert!(brief(&it).contains("member_stalled"));
}

#[test]
fn beside_a_leader_that_applies_nothing_the_follower_that_answers_last_is_no_stranger() {
    let [.., it]: [_; 3] =
        watch(SRVR, |probe| [0, 10 + 100 * probe, 17 + 100 * probe].map(|zxid| Load { zxid, ..idle() }));
    assert_eq!(brief(&it), "held 2/3 tolerance 0 [no_failure_tolerance member_stalled]");
}

#[test]
fn a_follower_that_moves_in_an_epoch_before_the_leaders_follows_another() {
    let in_epoch_two = Load { zxid: 1 << 32, ..idle() };
    let [_, level] = watch(SRVR, |_| [in_epoch_two, idle(), idle()]);
    let [_, moving] = watch(SRVR, |zxid| [in_epoch_two, idle(), Load { zxid, ..idle() }]);
    assert_eq!(
        [brief(&level), brief(&moving)],
        [HEALTHY, "held 2/3 tolerance 0 [no_failure_tolerance follows_another]"]
    );
}

#[test]
fn a_canary_that_went_unanswered_says_nothing_once_the_zxid_has_moved() {
    let (mut watch, mut canary) = (Watch::default(), Canary::default());
    canary.members.extend((1..=3).map(|id| (address(id), CanaryOutcome::Unanswered(Duration::from_secs(2)))));
    for zxid in [0, 3, 3] {
        let load = Load { zxid, outstanding: 1, replies: 500, ..idle() };
        assert_eq!(brief(&watch.probe_with(loaded(SRVR, [load; 3]), |it| it.canary = Some(canary.clone()))), HEALTHY);
    }
}

#[test]
fn under_a_leader_that_shows_no_zxid_the_follower_that_is_behind_is_the_stalled_one() {
    let run = |zxids: [u64; 2]| {
        let mut watch = Watch::default();
        let mut probe = || {
            let mut all = members(&Sketch::new(&[1, 2, 3], &[]), |id, word, reply| match (id, word) {
                (2 | 3, Word::Srvr) => at(&reply, zxids[id as usize - 2], 5),
                _ => reply,
            });
            all[0] = Sketch::new(&[1, 2, 3], &[]).with(Stranded, &[1]).probe_as(1, "zk1").into();
            watch.probe_with(all, |_| {})
        };
        probe();
        probe()
    };
    assert_eq!(brief(&run([0, 1 << 32])), HEALTHY);
    assert!(finding(&run([1 << 32, (1 << 32) + 9]), "member_stalled").0.starts_with("Server 2"));
}
