//! What one observer makes of what it sees.

use zk_exporter::assess::{Health, Verdict};
use zk_exporter::timeline::{Entry, Kind};

use super::{MAX_GAP, Observer, at, down, step, three};
use crate::sketch::{Sketch, State};

#[test]
fn an_outage_is_one_incident_with_its_beginning_its_cause_its_steps_and_its_length() {
    let mut observer = Observer::default();
    observer.watch(0, 90, &three());
    observer.watch(100, 120, &down(&[3]));
    observer.watch(130, 160, &down(&[2, 3]));
    observer.timeline.record([step(150, "hung", "zk2:2181", "failed"), step(165, "hung", "zk2:2181", "applied")]);
    assert_eq!(observer.timeline.finding_since("member_down"), Some(at(100)));
    assert_eq!(observer.timeline.finding_since("quorum_lost"), Some(at(130)));
    assert_eq!(
        observer.timeline.incidents()[0].length_in_words(),
        "It is not over, and has lasted 1m, 30s of that without a quorum."
    );
    observer.watch(170, 190, &Sketch { leader: 2, epoch: 2, ..down(&[3]) });
    observer.watch(200, 300, &Sketch { leader: 2, epoch: 2, ..three() });

    let [incident] = &observer.timeline.incidents()[..] else { panic!("{:?}", observer.incidents()) };
    assert_eq!((incident.began, incident.ended, incident.health), (at(100), Some(at(200)), Health::Critical));
    assert!(incident.message.starts_with("Server 3 (zk3:2181)") && incident.message.contains("Then: "), "{incident:?}");
    assert_eq!(incident.length_in_words(), "It lasted 1m 40s, 40s of that without a quorum.");
    assert_eq!((incident.steps.len(), &*incident.steps_in_words()), (2, "Steps applied: hung zk2:2181."));
    assert_eq!(observer.timeline.finding_since("member_down"), None);
    assert_eq!(
        observer.messages(Kind::Member),
        [
            "Server 3 (zk3:2181) is down.",
            "Server 1 (zk1:2181) runs, and does not serve.",
            "Server 2 (zk2:2181) is down.",
            "zk1:2181 is back, after 40s.",
            "zk2:2181 is back, after 40s.",
            "zk3:2181 is back, after 1m 40s."
        ]
    );
}

#[test]
fn a_quiet_ensemble_has_no_news_and_a_lone_server_is_no_endless_incident() {
    for sketch in [three(), Sketch::new(&[1], &[])] {
        let mut observer = Observer::default();
        assert!(!observer.probe(0, &sketch).is_empty());
        assert!((1..100).all(|second| observer.probe(second, &sketch).is_empty()));
        assert_eq!(observer.incidents(), [""; 0]);
    }
}

#[test]
fn each_epoch_is_an_election_and_losing_sight_of_the_leader_is_none() {
    let mut observer = Observer::default();
    observer.probe(0, &three());
    observer.probe(10, &three().with(State::Hidden, &[1, 2, 3]));
    observer.probe(20, &three());
    assert_eq!(
        observer.timeline.incidents()[0].length_in_words(),
        "It lasted 10s, 10s of that with the quorum unknown."
    );
    observer.probe(30, &Sketch { epoch: 2, ..three() });
    observer.probe(40, &Sketch { epoch: 3, leader: 3, ..three() });
    assert_eq!(
        observer.messages(Kind::Election),
        [
            "Server 1 (zk1:2181) is the leader of epoch 1.",
            "Server 1 (zk1:2181) was elected again, as leader of epoch 2.",
            "Server 3 (zk3:2181) was elected leader of epoch 3, in place of zk1:2181."
        ]
    );
}

#[test]
fn a_config_change_has_its_difference_also_across_a_restart() {
    let (mut first, mut second) = (Observer::default(), Observer::default());
    first.probe(0, &Sketch::new(&[1, 2, 3, 4], &[]).with(State::Down, &[4]));
    second.timeline.merge(first.stored());
    second.probe(10, &Sketch { version: 0x1_0000_0005, ..Sketch::new(&[1, 2], &[3]) });
    second.probe(20, &Sketch { version: 0x1_0000_0006, ..Sketch::new(&[1, 2], &[3]) });
    assert_eq!(
        second.messages(Kind::Config)[1..],
        [
            "The config 100000005 has the voters 1,2 (observers 3). Removed: server.3=zk3:2888:3888:participant;0.0.0.0:2181, \
             server.4=zk4:2888:3888:participant;0.0.0.0:2181. Added: server.3=zk3:2888:3888:observer;0.0.0.0:2181.",
            "The config 100000006 has the voters 1,2 (observers 3). No server line has changed."
        ]
    );
    assert_eq!(second.messages(Kind::Member)[1], "zk4:2181 is no longer a member.");
}

#[test]
fn time_without_probes_is_a_gap_and_what_is_seen_after_it_may_be_older() {
    let mut observer = Observer::default();
    observer.watch(0, 20, &three());
    assert_eq!(observer.probe(320, &down(&[3]))[0].kind, Kind::Gap);
    assert!(observer.messages(Kind::Gap)[0].starts_with("No probe is on record for 5m, from 1970-01-01 00:00:20 UTC."));
    assert_eq!(observer.timeline.since_in_words(at(320)), "1970-01-01 00:05:20 UTC or earlier");
    assert!(observer.timeline.incidents()[0].has_gaps);

    // A probe that could not be made ends nothing, however soon the next comes.
    assert_eq!(observer.timeline.observe(&Verdict::default(), at(325), MAX_GAP), []);
    observer.probe(330, &down(&[3]));
    assert_eq!((observer.messages(Kind::Gap).len(), observer.incidents()), (2, vec!["320- member_down".to_owned()]));
}

#[test]
fn a_clock_that_is_set_back_makes_nothing_end_before_it_began() {
    let mut observer = Observer::default();
    observer.probe(1000, &down(&[3]));
    observer.probe(500, &three());
    assert_eq!(observer.incidents(), ["1000-1000 member_down"]);
    assert_eq!(observer.stored().incidents().len(), 1);
}

#[test]
fn a_wait_keeps_its_beginning_and_an_end_that_only_jitters() {
    let mut timeline = Observer::default().timeline;
    let mut wait = |reason, until: Option<u64>, second| {
        timeline.set_wait(Some((reason, until.map(at))), at(second));
        timeline.wait().map(|wait| (wait.since, wait.until)).unwrap()
    };
    assert_eq!(wait("cooldown", Some(60), 0), (at(0), Some(at(60))));
    assert_eq!(wait("cooldown", Some(61), 5), (at(0), Some(at(60))));
    assert_eq!(wait("cooldown", Some(90), 10), (at(0), Some(at(90))));
    assert_eq!(wait("paused", None, 15), (at(15), None));
}

#[test]
fn a_refusal_that_is_repeated_is_one_entry() {
    let mut observer = Observer::default();
    for second in [0, 30, 60, 600] {
        let refusal = Entry::new(Kind::Refusal, at(second), "eviction", "zk-1", "Refused.");
        observer.timeline.record_refusal(refusal.done("admin", "refused"));
    }
    assert_eq!(
        observer.messages(Kind::Refusal),
        ["Refused.", "The last such request for zk-1 came 1m later.", "Refused."]
    );
}
