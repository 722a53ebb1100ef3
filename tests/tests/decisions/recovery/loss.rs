//! When the loss is certainly nothing.

use super::*;

fn is_nothing(members: &[Member]) -> bool {
    proposal(members).loss.is_certainly_nothing
}

#[test]
fn the_intact_disks_must_meet_every_quorum() {
    for (kinds, expected) in [
        ("iie", true),
        ("iee", false),
        ("iiieg", true),
        ("iieeg", false),
        ("ie", true),
        ("iiee", true),
        ("ieee", false),
    ] {
        assert_eq!(is_nothing(&members(kinds)), expected, "{kinds}");
    }
}

#[test]
fn a_member_without_logs_is_no_witness() {
    let mut members = members("iie");
    disk(&mut members, 1).may_have_forgotten = true;
    assert!(!is_nothing(&members));
}

#[test]
fn the_quorums_of_a_pending_reconfig_count_too() {
    for (next, expected) in [(&[1, 2, 3, 4][..], true), (&[1, 2, 3, 4, 5], false), (&[2, 3, 4], false)] {
        let mut members = members("iie");
        disk(&mut members, 1).next = lines(next, "version=100000009");
        assert_eq!(is_nothing(&members), expected, "{next:?}");
    }
}

#[test]
fn weights_decide_what_a_quorum_is() {
    for (kinds, expected) in [("iee", true), ("eii", false)] {
        let members = with(kinds, |disk| disk.config = lines(&[1, 2, 3], "group.1=1:2:3\nweight.1=10"));
        assert_eq!(is_nothing(&members), expected, "{kinds}");
    }
}

#[test]
fn a_list_that_was_cut_down_by_hand_proves_nothing() {
    for kinds in ["iee", "igg"] {
        let mut members = members(kinds);
        disk(&mut members, 1).config = lines(&[1], "");
        assert!(!is_nothing(&members), "{kinds}");
    }
}

#[test]
fn a_damaged_disk_counts_if_it_goes_further_or_has_another_history() {
    for (epochs, expected) in [((1, 5, 0), true), ((1, 12, 0), false), ((1, 5, -500), false)] {
        let mut members = members("iii");
        log(disk(&mut members, 3), &[epochs]);
        disk(&mut members, 3).condition = Condition::Damaged("It is.".into());
        assert_eq!(is_nothing(&members), expected, "{epochs:?}");
    }
}
