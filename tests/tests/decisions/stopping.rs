//! Which members may be stopped.

use zk_exporter::probe::Word;

use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::sketch::{Sketch, first_look};

fn stoppable(sketch: &Sketch) -> String {
    let assessment = sketch.assess();
    let safe = assessment.members.iter().filter(|member| assessment.can_stop(member).is_ok());
    safe.map(|member| member.address.host.to_string()).collect::<Vec<_>>().join(" ")
}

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
        (Sketch { whitelist: vec![Word::Srvr], ..three() }, "zk1 zk2 zk3"),
        (Sketch { whitelist: vec![Word::Srvr], ..three().with(Down, &[3]) }, "zk3"),
        (Sketch::new(&[1], &[]).with(Serving, &[2, 3]), "zk2 zk3"),
        (Sketch::new(&[1, 2], &[3]), "zk3"),
        (Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[5]), "zk1 zk2 zk3 zk4 zk5"),
    ] {
        assert_eq!(stoppable(&sketch), expected, "{sketch:?}");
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
    assert_eq!(answers, [no.clone(), no, Ok(())]);
}
