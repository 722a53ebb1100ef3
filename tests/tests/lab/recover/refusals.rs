//! Where `recover` changes nothing.

use zk_lab::{Outage, Program};

use super::{THREE, assert_says, create, dynamic, files, fixed};

#[tokio::test]
async fn an_ensemble_that_commits_writes_is_refused_with_a_member_down_or_none() {
    let outage = Outage::start(fixed()).await;
    assert_says(&outage.offer(&[])["refusal"], &["commits writes as one"]);
    assert_says(&outage.offer(&["--gone", &outage.ensemble.ip(2)])["refusal"], &["answers, so it is not gone"]);

    let leader = outage.ensemble.leader().await;
    outage.ensemble.kill(leader);
    outage.await_writes().await;
    let refused = outage.run(&["--approve", "0000000000000000"]);
    assert_eq!(refused.code, 69);
    assert_says(refused.stderr, &["commits writes as one"]);
    outage.cut_off(leader);
    assert_says(&outage.offer(&["--gone", &outage.ensemble.ip(leader)])["refusal"], &["commits writes as one"]);
    assert!(outage.supervisor.commands().is_empty());
}

#[tokio::test]
async fn a_quorum_that_runs_and_does_not_answer_is_not_stopped() {
    let outage = Outage::start(dynamic()).await;
    THREE.into_iter().for_each(|id| outage.ensemble.freeze(id));
    assert_says(&outage.offer(&[])["refusal"], &["A quorum may be serving unseen"]);
}

#[tokio::test]
async fn a_proposal_lapses_when_the_data_has_moved_on() {
    let outage = Outage::start(dynamic()).await;
    outage.stop_all(1).await;
    let id = outage.proposal(&[]).await.1;
    assert_eq!(outage.proposal(&[]).await.1, id);
    [1, 2].into_iter().for_each(|id| outage.ensemble.restart(id));
    create(&outage, 1, "/since").await;
    [1, 2].into_iter().for_each(|id| outage.ensemble.kill(id));

    let before = THREE.map(|id| files(&outage, id));
    assert_says(outage.run(&["--approve", &id]).stderr, &[&format!("proposal {id} has lapsed")]);
    assert!(THREE.map(|id| files(&outage, id)) == before && outage.supervisor.commands().is_empty());
}

#[test]
fn a_via_that_fails_or_a_missing_setting_is_named() {
    let subnet = zk_lab::Subnet::claim();
    let (member, program) = (subnet.ip(1).to_string(), Program::path("zk-autopilot").display().to_string());
    for (via, cause) in [
        ("echo \x1b[2Jdenied >&2; false", "did not start zk-autopilot, saying \"\\u{1b}[2Jdenied\""),
        ("echo zk-autopilot recover, format 9; :", "another release"),
        (&format!("{program} </dev/null"), "leave out ssh -n"),
        (&program, "Give --local.config to recover, or set ZK_AUTOPILOT_LOCAL_CONFIG"),
    ] {
        let output = Program::run("zk-autopilot", ["recover", "--members", &member, "--via", via]);
        assert_eq!(output.code, 69);
        assert_says(output.stdout, &[cause]);
    }
    assert_eq!(Program::run("zk-autopilot", ["recover", "--members", &member]).code, 64);
}
