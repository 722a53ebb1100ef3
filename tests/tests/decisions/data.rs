//! Members that hold different data, and ensembles that have lost theirs.

use std::time::Duration;

use zk_exporter::assess::Verdict;
use zk_exporter::probe::Word;

use crate::sketch::State::{Down, Stranded};
use crate::sketch::{Sketch, verdict};
use crate::watch::{Watch, at, finding, members, stoppable};

const HEALTHY: &str = "held 3/3 tolerance 1 []";

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

fn sized(watch: &mut Watch, sketch: &Sketch, zxid: u64, znodes: [u64; 3]) -> Verdict {
    watch.probe(sketch, |id, word, it| if word == Word::Srvr { at(&it, zxid, znodes[id as usize - 1]) } else { it })
}

/// Each member gives these zxids and counts in turn, within one probe.
fn asked(watch: &mut Watch, product: &str, replies: [&[(u64, u64)]; 3]) -> Verdict {
    let srvr = |id: i64, (zxid, znodes)| {
        at(&three().reply(id, Word::Srvr).unwrap(), zxid, znodes).replace("Zookeeper version", product)
    };
    let mut all =
        members(&three(), |id, word, it| if word == Word::Srvr { srvr(id, replies[id as usize - 1][0]) } else { it });
    for (id, member) in (1..).zip(&mut all) {
        replies[id as usize - 1][1..].iter().for_each(|reply| member.add_srvr(&srvr(id, *reply)));
    }
    watch.probe_with(all, |_| {})
}

#[test]
fn each_side_is_shown_with_its_size_and_none_may_be_stopped_or_is_called_wrong() {
    for (znodes, sides) in [
        ([6, 6, 26], "6 znodes on server 1 (zk1:2181) and server 2 (zk2:2181), but 26 znodes on server 3 (zk3:2181)."),
        ([26, 6, 6], "6 znodes on server 2 (zk2:2181) and server 3 (zk3:2181), but 26 znodes on server 1 (zk1:2181)."),
    ] {
        let watch = &mut Watch::default();
        assert_eq!(verdict(&sized(watch, &three(), 1 << 32, znodes)), HEALTHY);
        let second = sized(watch, &three(), 1 << 32, znodes);
        let (message, advice) = finding(&second, "data_divergent");
        assert!(message.ends_with(sides) && advice.starts_with("Copy every member's data"), "{message}");
        assert_eq!((stoppable(&second).as_str(), second.failure_tolerance), ("", 0));
    }
}

#[test]
fn a_difference_outlasts_writes_and_elections_and_ends_when_the_counts_are_equal() {
    let watch = &mut Watch::default();
    sized(watch, &three(), 1 << 32, [6, 6, 26]);
    let first = finding(&sized(watch, &three(), 1 << 32, [6, 6, 26]), "data_divergent").0.to_owned();
    let elected = Sketch { leader: 3, epoch: 2, ..three() };
    for more in [1, 2, 2] {
        let later = sized(watch, &elected, (2 << 32) + more, [6 + more, 6 + more, 26 + more]);
        assert_eq!((finding(&later, "data_divergent").0, later.healthy_voters), (&*first, 1));
    }
    let without = sized(watch, &elected.clone().with(Stranded, &[1]), (2 << 32) + 2, [8, 8, 28]);
    assert!(without.can_stop(&without.members[0]).unwrap_err().contains("only good copy"));
    sized(watch, &elected, (2 << 32) + 8, [29; 3]);
    assert_eq!(verdict(&sized(watch, &elected, (2 << 32) + 9, [30; 3])), HEALTHY);
}

#[test]
fn writes_inside_or_between_replies_fool_neither_zookeepers_count_nor_keepers() {
    for product in ["Zookeeper version", "ClickHouse Keeper version"] {
        let (torn, differing) = (&mut Watch::default(), &mut Watch::default());
        for (probe, zxid) in (1..=4).map(|probe| (probe, (1 << 32) + 10 * probe)) {
            let (still, ahead) = (&[(zxid, zxid); 2][..], &[(zxid, zxid + 1), (zxid + 1, zxid + 1)][..]);
            assert_eq!(verdict(&asked(torn, product, [still, still, ahead])), HEALTHY);
            let other = &[(zxid, zxid + 20); 2][..];
            let it = verdict(&asked(differing, product, [still, still, other]));
            assert_eq!(it.contains("data_divergent"), probe > 1, "{product} {probe}: {it}");
        }
    }
}

#[test]
fn two_ensembles_are_shown_with_their_sizes_and_the_one_with_the_data_is_not_called_the_second() {
    let (empty, alone) = (three().with(Down, &[3]), Sketch::new(&[3], &[]));
    let mut all = members(&empty, |_, _, reply| reply);
    all[2] = members(&alone, |_, word, it| if word == Word::Srvr { at(&it, 1 << 32, 59) } else { it }).remove(0);
    assert_eq!(
        finding(&Watch::default().probe_with(all, |_| {}), "split_brain").0,
        "The members serve 2 ensembles: 5 znodes on server 1 (zk1:2181) and server 2 (zk2:2181), with voters 1,2,3; \
         59 znodes on server 3 (zk3:2181), with voters 3. The side that most members serve does not have the most data."
    );
}

#[test]
fn emptied_members_that_form_a_quorum_are_blamed_and_the_survivor_is_held() {
    let watch = &mut Watch::default();
    sized(watch, &three(), (3 << 32) + 54, [59; 3]);
    sized(watch, &three().with(Down, &[1, 2]), 0, [0; 3]);
    let emptied = three().with(Stranded, &[3]);
    watch.interval = Duration::from_secs(3600);
    for zxid in [1 << 32, 9 << 32] {
        let it = sized(watch, &emptied, zxid, [5; 3]);
        assert_eq!(
            finding(&it, "history_lost").0,
            "The leader's zxid has gone back, and it had 5 znodes where there were 59. The data may still be on \
             server 3 (zk3:2181)."
        );
        assert_eq!((it.all_findings()[1].follows_from, stoppable(&it).as_str()), (Some("history_lost"), ""));
    }
    assert_eq!(verdict(&sized(watch, &three(), 9 << 32, [5; 3])), HEALTHY);
}

#[test]
fn a_recovery_ends_the_loss_whichever_member_leads() {
    let watch = &mut Watch::default();
    sized(watch, &three(), (3 << 32) + 54, [59; 3]);
    assert!(verdict(&sized(watch, &three().with(Stranded, &[3]), 1 << 32, [5; 3])).contains("history_lost"));
    assert_eq!(verdict(&sized(watch, &three(), 1004 << 32, [59; 3])), HEALTHY);
}

#[test]
fn a_client_that_deletes_most_znodes_has_lost_no_history() {
    let watch = &mut Watch::default();
    sized(watch, &three(), 1 << 32, [5000; 3]);
    assert_eq!(verdict(&sized(watch, &three(), (1 << 32) + 4995, [5; 3])), HEALTHY);
}
