//! The verdict where addresses, counts or replies tell only part of the truth.

use zk_exporter::assess::{Quorum, Standing, Verdict};
use zk_exporter::discover::{Origin, Target};
use zk_exporter::membership::ServerId;
use zk_exporter::probe::{Probe, ProbeError, Reason, Word};

use crate::sketch::State::{Down, Hidden};
use crate::sketch::{NOT_SERVING, Sketch, address, first_look, verdict};

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

fn heavy_first() -> Sketch {
    Sketch { extra: "group.1=1:2:3\nweight.1=10\n", ..three() }
}

fn through_a_balancer(sketch: &Sketch, id: i64) -> Verdict {
    first_look([vec![Probe { reaches_several: true, ..sketch.probe_as(id, "balancer") }]])
}

/// The probe of a leader that counts no follower. A sketch, which knows no weights, would stop serving.
fn lone_leader(sketch: &Sketch) -> Vec<Probe> {
    let mut probes = sketch.probes(&[sketch.leader]);
    probes[0].mntr.as_mut().unwrap().learners.followers = Some(0);
    probes
}

#[test]
fn a_load_balancer_shows_a_quorum_only_if_a_server_behind_it_serves() {
    assert_eq!(
        verdict(&through_a_balancer(&three(), 2)),
        "held 0/0 tolerance 0 [no_failure_tolerance view_incomplete ambiguous_address membership_unknown]"
    );
    let outage = three().with(Down, &[2, 3]);
    assert_eq!(through_a_balancer(&outage, 1).quorum, Quorum::Lost);
    let silent = through_a_balancer(&outage, 2);
    assert_eq!((silent.quorum, silent.members[0].is_up()), (Quorum::Unknown, false));
}

#[test]
fn a_leader_that_is_listed_under_two_of_its_ip_addresses_is_no_split_brain() {
    let twice = |second: &Sketch| first_look([three().probes(&[1, 2, 3]), vec![second.probe_as(1, "other")]]);
    assert_eq!(verdict(&twice(&three())), "held 3/3 tolerance 1 [duplicate_address]");
    assert_eq!(twice(&Sketch::new(&[1], &[])).members[3].standing, Standing::SecondEnsemble);

    let alone = Sketch::new(&[1], &[]);
    let clones = first_look([vec![alone.probe_as(1, "a"), alone.probe_as(1, "b")]]);
    assert_eq!(clones.members[1].standing, Standing::SecondEnsemble);
}

#[test]
fn a_heavy_voter_that_we_cannot_reach_may_be_the_one_that_the_leader_counts() {
    let sketch = Sketch { leader: 2, ..heavy_first() }.with(Hidden, &[1]).with(Down, &[3]);
    assert_eq!(verdict(&sketch.assess()), "held 2/3 tolerance 0 [member_down no_failure_tolerance view_incomplete]");
}

#[test]
fn a_leader_without_followers_has_a_weighted_quorum_only_if_it_is_heavy() {
    assert_eq!(first_look([lone_leader(&heavy_first()), heavy_first().probes(&[2])]).quorum, Quorum::Held);
    assert_eq!(first_look([lone_leader(&Sketch { leader: 2, ..heavy_first() })]).quorum, Quorum::Lost);
}

#[test]
fn without_a_config_dead_observers_do_not_cost_the_quorum() {
    let sketch = Sketch { whitelist: vec![Word::Srvr, Word::Mntr], ..Sketch::new(&[1, 2, 3], &[4, 5]) };
    assert_eq!(sketch.with(Down, &[3, 4, 5]).assess().quorum, Quorum::Held);
}

#[test]
fn a_voter_that_says_imok_and_nothing_else_is_reported() {
    let sketch = Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[5]);
    let wedged = Probe::from_replies(Target::declared(address(5)), |word| match word {
        Word::Ruok => Ok("imok".into()),
        _ => Err(ProbeError::new(Reason::Timeout, "no full reply in time")),
    });
    assert_eq!(
        verdict(&first_look([sketch.probes(&[1, 2, 3, 4]), vec![wedged]])),
        "held 4/5 tolerance 1 [member_down]"
    );
}

#[test]
fn a_discovered_server_that_has_the_id_of_another_is_reported() {
    let mut twin = three().probe_as(2, "zk3");
    twin.target.origin = Origin::Config(ServerId(3));
    let assessment = first_look([three().with(Down, &[3]).probes(&[1, 2]), vec![twin]]);
    assert_eq!(verdict(&assessment), "held 2/3 tolerance 0 [duplicate_id no_failure_tolerance]");
}

#[test]
fn an_answer_from_the_admin_server_does_not_show_that_a_leader_serves_clients() {
    let reply = |word| if word == Word::Srvr { Ok(NOT_SERVING.into()) } else { three().reply(1, word) };
    let assessment = first_look([vec![Probe::from_replies(Target::declared(address(1)), reply)]]);
    assert_eq!((assessment.quorum, assessment.members[0].serves_clients()), (Quorum::Held, false));
}

#[test]
fn a_deposed_leader_that_steps_down_between_two_words_is_no_second_ensemble() {
    let elected = Sketch { leader: 2, epoch: 2, ..three().with(Down, &[1]) };
    for late in [&[Word::Conf][..], &[Word::Srvr], &[Word::Conf, Word::Srvr], &[Word::Conf, Word::Mntr]] {
        for instead in [NOT_SERVING, ""] {
            let reply = |word| if late.contains(&word) { Ok(instead.into()) } else { three().reply(1, word) };
            let old = Probe::from_replies(Target::declared(address(1)), reply);
            assert_eq!(
                verdict(&first_look([vec![old], elected.probes(&[2, 3])])),
                "held 2/3 tolerance 0 [deposed_leader no_failure_tolerance]",
                "{late:?} {instead:?}"
            );
        }
    }
}
