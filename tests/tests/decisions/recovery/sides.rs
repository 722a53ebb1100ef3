//! Lag, tails and forks.

use zk_autopilot::layers::recovery::{Way, sides, unfinished};

use super::*;

#[test]
fn a_member_that_only_lags_starts_on_its_own_data() {
    let mut members = members("iii");
    log(disk(&mut members, 1), &[(1, 12, 0), (2, 3, 20)]);
    let proposal = proposal(&members);
    assert_eq!(
        (proposal.way, &*proposal.record.survivor, proposal.loss.is_certainly_nothing),
        (Way::Start, "zk1", true)
    );
    assert_eq!(proposal.record.preparation("zk3"), Some(&Preparation::default()));
}

#[test]
fn the_late_tail_of_a_deposed_leader_is_no_second_ensemble_and_is_set_aside() {
    let mut members = with("iii", |disk| log(disk, &[(1, 9, 0), (2, 3, 10)]));
    log(disk(&mut members, 3), &[(1, 30, 0)]);
    let proposal = proposal(&members);
    assert_eq!((sides(&members).len(), proposal.way, &*proposal.record.survivor), (1, Way::Start, "zk2"));
    assert!(proposal.record.preparation("zk3").unwrap().sets_data_aside);
    assert!(proposal.loss.message.starts_with("Every write to zk3 that zk2 lacks"), "{}", proposal.loss.message);
}

#[test]
fn nor_is_the_tail_of_a_leader_that_has_removed_itself() {
    let mut members = with("iii", |disk| {
        log(disk, &[(1, 9, 0), (2, 3, 10)]);
        disk.config = lines(&[1], "");
    });
    members[0].state = SERVING;
    log(disk(&mut members, 3), &[(1, 14, 0)]);
    disk(&mut members, 3).config = lines(&[1, 2], "");
    assert_eq!(sides(&members).len(), 1);
    disk(&mut members, 3).config = lines(&[1, 2, 3], "");
    assert_eq!(sides(&members).len(), 2);
}

#[test]
fn a_person_chooses_between_the_forks_of_a_forced_quorum() {
    // The others wrote on beside it, or had stopped long before.
    for second in [6, 5000] {
        let mut members = with("iii", |disk| log(disk, &[(1, 20, 0)]));
        log(disk(&mut members, 1), &[(1, 5, 0), (2, 3, second)]);
        disk(&mut members, 1).config = lines(&[1], "");
        assert!(refusal(&members).contains("--keep zk1 or --keep zk3"), "{second}");
        let proposal = propose(&members, Some("zk2"), Timestamp::UNIX_EPOCH).unwrap();
        assert!(proposal.record.preparation("zk1").unwrap().sets_data_aside && !proposal.loss.is_certainly_nothing);
    }
}

#[test]
fn an_election_that_changed_no_zxid_ends_a_recovery_whose_survivor_it_would_outvote() {
    let mut members = members("iie");
    log(disk(&mut members, 1), &[(1, 12, 0)]);
    disk(&mut members, 1).record = Some(proposal(&members).record);
    assert!(unfinished(&members, None).unwrap().is_ok());
    disk(&mut members, 2).current_epoch = 2;
    assert!(unfinished(&members, None).unwrap().unwrap_err().contains("zk2 has been in an election"));
    assert_eq!(proposal(&members).record.preparation("zk1").unwrap().epochs, Some([2, 2]));
}

#[test]
fn another_history_at_the_survivors_zxid_ends_a_recovery() {
    let mut members = members("iee");
    disk(&mut members, 1).record = Some(proposal(&members).record);
    log(disk(&mut members, 1), &[(1, 9, 500)]);
    assert!(unfinished(&members, None).unwrap().unwrap_err().contains("zk1 now has other data"));
}
