//! Which members may be stopped.

use std::time::{Duration, Instant};

use zk_exporter::assess::{Observations, Recollection, Verdict};
use zk_exporter::probe::Word;

use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::sketch::{Sketch, first_look};
use crate::watch::{Watch, members, stoppable};

#[test]
fn a_member_may_be_stopped_only_if_the_others_that_we_see_in_sync_are_a_quorum() {
    let three = || Sketch::new(&[1, 2, 3], &[]);
    let weighted = "group.1=1:2:3\nweight.1=10\nweight.2=1\nweight.3=1\n";
    for (sketch, expected) in [
        (three(), "zk1 zk2 zk3"),
        (three().with(Down, &[3]), "zk3"),
        (three().with(Stranded, &[3]), "zk3"),
        (three().with(Hidden, &[3]), "zk3"),
        (three().with(Down, &[2, 3]), ""),
        (Sketch { lag: [(3, 5000)].into(), ..three() }, "zk3"),
        (Sketch { extra: weighted, ..three() }, "zk2 zk3"),
        (Sketch { whitelist: vec![Word::Srvr], ..three() }, ""),
        (Sketch { whitelist: vec![Word::Srvr], ..three().with(Down, &[3]) }, ""),
        (Sketch::new(&[1], &[]).with(Serving, &[2, 3]), "zk2 zk3"),
        (Sketch::new(&[1, 2], &[3]), "zk3"),
        (Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[5]), "zk1 zk2 zk3 zk4 zk5"),
    ] {
        assert_eq!(stoppable(&sketch.assess()), expected, "{sketch:?}");
    }
}

#[test]
fn a_voter_whose_data_differs_is_not_relied_on() {
    let mut probes = Sketch::new(&[1, 2, 3], &[]).probes(&[1, 2, 3]);
    probes[2].mntr.as_mut().unwrap().digest_mismatch = true;
    let assessment = first_look([probes]);
    let answers: Vec<_> = assessment.members.iter().map(|member| assessment.can_stop(member)).collect();
    let no =
        Err("Without it we see 1 of 3 voters in sync, which is no sure quorum. Server 3 (zk3:2181) has found its \
                  data to differ from the leader's."
            .to_owned());
    assert_eq!(answers[..2], [no.clone(), no]);
    assert!(answers[2].as_ref().unwrap_err().starts_with("It may hold the only good copy"));
}

#[test]
fn what_is_assumed_is_not_called_safe_unless_the_user_says_who_votes() {
    let lone = Sketch { whitelist: vec![Word::Srvr], ..Sketch::new(&[1], &[]).with(Serving, &[2, 3]) };
    let assumed = lone.assess();
    assert_eq!(assumed.headline(), "UNKNOWN: quorum held, but who votes is assumed");
    assert!(assumed.can_stop(&assumed.members[0]).unwrap_err().contains("--members-are-voters"));

    let three = Sketch { whitelist: vec![Word::Srvr], ..Sketch::new(&[1, 2, 3], &[]) };
    let said = Watch::default().probe_with(members(&three, |_, _, reply| reply), |it| it.members_are_voters = true);
    assert_eq!(said.headline(), "HEALTHY: quorum held, healthy voters 3 of 3, failure tolerance 1");
    assert!(said.members.iter().all(|member| said.can_stop(member).is_ok()));
}

#[test]
fn without_ids_the_leaders_count_decides() {
    let may_stop = |sketch: Sketch| {
        let size = format!("zk_quorum_size\t{}\n", sketch.voters().len());
        let sketch = Sketch { whitelist: vec![Word::Srvr, Word::Mntr], ..sketch };
        let verdict = Watch::default().probe(&sketch, |_, word, it| if word == Word::Mntr { it + &size } else { it });
        let answers = verdict.members.iter().map(|it| (verdict.can_stop(it).is_ok(), verdict.votes(it)));
        answers.collect::<Vec<_>>()
    };
    assert_eq!(may_stop(Sketch::new(&[1, 2, 3], &[])), [(true, Some(true)); 3]);
    let lone = Sketch::new(&[1], &[]).with(Serving, &[2, 3]);
    assert_eq!(may_stop(lone), [(false, Some(true)), (false, None), (false, None)]);
}

#[test]
fn a_slow_probe_that_shows_a_voter_to_spare_is_confirmed_by_another() {
    let needs_confirmation = |sketch: Sketch, millis| {
        let (members, start) = (sketch.probes(&[1, 2, 3]).into_iter().map(Into::into).collect(), Instant::now());
        let observations = Observations::new(members, start, start + Duration::from_millis(millis));
        Verdict::new(observations, &Recollection::default()).needs_confirmation()
    };
    let whole = Sketch::new(&[1, 2, 3], &[]);
    assert_eq!([20, 1500].map(|millis| needs_confirmation(whole.clone(), millis)), [false, true]);
    assert!(!needs_confirmation(whole.with(Down, &[3]), 1500));
}
