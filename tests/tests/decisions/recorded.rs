//! The verdict on replies that were recorded from real servers.

use zk_exporter::assess::Verdict;
use zk_exporter::discover::Target;
use zk_exporter::probe::{Probe, ProbeError, Reason};

use crate::sketch::{first_look, verdict};

/// Each member is the stem of its files, and the last byte of its address.
pub fn recorded(folder: &str, members: &[(&str, u8)]) -> Verdict {
    let probe = |(stem, host): &(&str, u8)| {
        Probe::from_replies(Target::declared(format!("127.0.51.{host}").parse().unwrap()), |word| {
            let path = format!("{}/../exporter/tests/replies/{folder}/{stem}.{word}", env!("CARGO_MANIFEST_DIR"));
            std::fs::read_to_string(path).map_err(|_| ProbeError::new(Reason::Timeout, "not recorded"))
        })
    };
    first_look([members.iter().map(probe).collect()])
}

pub fn lone_voter() -> Verdict {
    recorded("3.8.0-lone-voter", &[("member1", 1), ("member2", 2), ("member3", 3)])
}

#[test]
fn three_members_that_all_look_healthy_have_one_voter() {
    assert_eq!(verdict(&lone_voter()), "held 1/1 tolerance 0 [member_not_voting no_failure_tolerance]");
    insta::assert_snapshot!(lone_voter().text());
}

#[test]
fn the_leader_of_every_version_vouches_for_the_voters_that_were_not_probed() {
    for version in ["3.4.14", "3.5.10", "3.6.3", "3.8.0", "3.9.3"] {
        let assessment = recorded(version, &[("leader", 3)]);
        assert_eq!(
            (assessment.voters, assessment.healthy_voters, assessment.failure_tolerance),
            (3, 3, usize::from(!version.starts_with("3.4"))),
            "{version}"
        );
        assert_eq!(assessment.members[0].version.as_deref(), Some(version));
    }
}

#[test]
fn imok_without_a_quorum_is_a_lost_quorum() {
    for (folder, stem) in [("3.6.3", "no-quorum"), ("3.9.3", "no-quorum"), ("3.8.0-odd", "read-only")] {
        let assessment = recorded(folder, &[(stem, 1)]);
        assert_eq!((assessment.quorum.to_string().as_str(), assessment.leaders), ("lost", 0), "{folder}");
        assert!(assessment.members[0].ruok);
    }
}

#[test]
fn a_standalone_server_is_a_quorum_of_one() {
    assert_eq!(verdict(&recorded("3.8.0-odd", &[("standalone", 1)])), "held 1/1 tolerance 0 [no_failure_tolerance]");
}
