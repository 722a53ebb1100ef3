//! Advice is for the ensemble as it is, and what follows from a finding stands under it.

use zk_exporter::assess::Verdict;
use zk_exporter::probe::{Probe, ProbeError, Reason};

use crate::sketch::State::{Down, Serving, Stranded};
use crate::sketch::{Sketch, first_look};
use crate::watch::{Watch, finding, members};

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

fn outline(verdict: &Verdict) -> String {
    let line = |it: &zk_exporter::assess::AnyFinding| match it.follows_from {
        Some(cause) => format!("{} < {cause}", it.kind.name),
        None => it.kind.name.to_owned(),
    };
    verdict.all_findings().iter().map(line).collect::<Vec<_>>().join(", ")
}

/// A sketch's tree is empty, so the advice first warns that the member may have the only copy.
fn beside_data(advice: &str) -> &str {
    advice.split_once("only copy. Otherwise: ").unwrap().1
}

#[test]
fn a_static_ensemble_is_never_told_to_reconfigure() {
    let troubled = Sketch { edited: [(2, "server.9=zk9:2888:3888\n")].into(), ..Sketch::new(&[1, 2, 3, 4, 5], &[]) };
    let troubled = troubled.with(Down, &[3]).with(Stranded, &[4]).with(Serving, &[6]);
    let reconfigs = |sketch: &Sketch| {
        let verdict = sketch.assess();
        verdict
            .all_findings()
            .iter()
            .filter(|it| it.advice.contains("reconfig") || it.advice.contains("dynamic"))
            .count()
    };
    assert_eq!((reconfigs(&troubled), reconfigs(&Sketch { version: 0, ..troubled })), (4, 0));
}

#[test]
fn a_frozen_member_is_not_to_be_started_and_a_stopped_one_only_after_its_log_is_read() {
    let stopped = three().with(Down, &[3]);
    let verdict = stopped.assess();
    let advice = beside_data(finding(&verdict, "member_down").1);
    assert!(advice.starts_with("Read the end of its log") && advice.contains("No space left"), "{advice}");
    assert_eq!(outline(&verdict), "member_down, no_failure_tolerance < member_down");

    let mut probes = stopped.probes(&[1, 2, 3]);
    let silent = Probe::from_replies(probes[2].target.clone(), |_| Err(ProbeError::new(Reason::Timeout, "no reply")));
    probes[2] = Probe { reached: "10.0.0.3:2181".parse().ok(), ..silent };
    let verdict = first_look([probes]);
    let (message, advice) = finding(&verdict, "member_down");
    assert!(
        message.contains("frozen or starting, not stopped") && beside_data(advice).starts_with("Look at its process")
    );
    assert!(!advice.contains("remove"), "{advice}");
}

#[test]
fn under_a_lost_quorum_nothing_says_to_remove_a_member() {
    let verdict = three().with(Down, &[2, 3]).assess();
    assert_eq!(outline(&verdict), "quorum_lost, member_down < quorum_lost");
    assert!(finding(&verdict, "quorum_lost").1.starts_with("Start the stopped voters"));
    assert!(!finding(&verdict, "member_down").1.contains("left for good"));
}

#[test]
fn where_enough_voters_run_the_advice_is_about_the_way_between_them() {
    let (mut watch, idle) = (Watch::default(), three().with(Stranded, &[1, 2, 3]));
    watch.probe(&three(), |_, _, reply| reply);
    let mut advice = |resolved: [bool; 3]| {
        let ips = |resolves| if resolves { vec![[10, 0, 0, 1].into()] } else { Vec::new() };
        let names = (1..).zip(resolved).map(|(id, resolves)| (format!("zk{id}").parse().unwrap(), ips(resolves)));
        let verdict = watch.probe_with(members(&idle, |_, _, reply| reply), |it| it.names.extend(names));
        finding(&verdict, "quorum_lost").1.to_owned()
    };
    assert!(advice([true, false, true]).starts_with("Make zk2 resolve"));
    for resolved in [[true; 3], [false; 3]] {
        assert!(advice(resolved).starts_with("Check that the running voters resolve each other's names"));
    }
}

#[test]
fn a_member_that_serves_under_another_id_than_its_address_has_is_told_to_check_its_myid() {
    let sketch = three().with(Down, &[3]).with(Serving, &[7]);
    let verdict = first_look([sketch.probes(&[1, 2]), vec![sketch.probe_as(7, "zk3")]]);
    assert!(finding(&verdict, "member_not_voting").1.starts_with("Check the myid of server 7 (zk3:2181)"));
}
