//! A static ensemble that starts as Bitnami's chart does, with no `conf`, no termination message and a quiet log.

use std::time::Instant;

use serde_json::json;
use zk_cluster::{Ensemble, Grant, Install, Load, Resource, Status, Workload, eventually, items};

use crate::rebuild::OldVolume;

/// A static ensemble never waits with `nothing_to_do`.
#[track_caller]
pub fn await_healthy(resource: &Resource) -> Status {
    let status = resource.until("three healthy voters and no step under way", |status| {
        let settled = items(&status["recentSteps"]).iter().all(|step| step["outcome"] != "pending");
        let is_idle = status.condition("Repairing")["status"] == "False";
        status["healthyVoters"] == 3 && status.condition("Healthy")["status"] == "True" && settled && is_idle
    });
    assert_eq!(status.condition("Blocked")["status"], "False", "{:#}", *status);
    status
}

/// Waits until `Repairable` asks for just these grants, and asserts that it is true only without any.
#[track_caller]
fn await_missing_grants(resource: &Resource, missing: &[&str]) {
    let status = resource.until(&format!("the missing grants to be {missing:?}"), |status| {
        let repairable = status.condition("Repairable");
        let is_asked_for = |grant: &&str| repairable["message"].to_string().contains(&format!("the {grant} grant"));
        let asked_for: Vec<_> = ["evictions", "volumes"].into_iter().filter(is_asked_for).collect();
        repairable["status"] != "Unknown" && asked_for == missing
    });
    let repairable = status.condition("Repairable");
    assert_eq!(repairable["status"] == "True", missing.is_empty(), "{repairable:#}");
}

#[test]
fn a_leader_that_commits_nothing_is_evicted() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("bitnami-hung", Workload::bitnami());
    let resource = ensemble.declare(json!({"mode": "Repair", "policy": {"hungAfter": "10s"}}));
    let load = Load::start(&ensemble);

    let status = await_healthy(&resource);
    let repairable = status.condition("Repairable");
    assert!(repairable["status"] == "False" && repairable["message"].to_string().contains("Bitnami"), "{repairable:#}");
    eventually("the guard to be in force", || ensemble.try_resize(1).stderr.contains("cannot reconfigure"));
    resource.change(json!({"repairs": {"hung": true}}));
    await_missing_grants(&resource, &["evictions"]);
    Grant::Evictions.give(&ensemble.namespace);
    await_missing_grants(&resource, &[]);
    await_healthy(&resource).assert_no_step();

    let (leader, pods, volumes) = (ensemble.leader(), ensemble.uids(), ensemble.volumes());
    let (uid, before) = (leader.uid(), resource.object());
    leader.hang("ProcessThread");
    let hung_at = Instant::now();
    eventually("a new pod", || leader.uid() != uid);
    load.await_writes();
    println!("writes resumed within {:.1?} of the hang", hung_at.elapsed());
    let status = await_healthy(&resource);
    println!("three voters were healthy {:.1?} after the hang", hung_at.elapsed());

    assert_eq!(status.steps(), [format!("hung {}", leader.pod)]);
    resource.until("the restart to be forgotten", |status| status["outageRestarts"].is_null());
    let history = resource.statuses_since(&before);
    let stalled = history.iter().find(|status| status.finding("writes_stalled").is_some());
    assert_eq!(stalled.map(|status| status.text("/quorum")), Some("lost"), "{history:#?}");
    let most_recorded = history.iter().map(|status| items(&status["outageRestarts"]).len()).max();
    assert_eq!(most_recorded, Some(1), "{history:#?}");
    load.assert_nothing_lost();
    assert_eq!(ensemble.uids().iter().filter(|uid| !pods.contains(uid)).count(), 1);
    assert_eq!(ensemble.volumes(), volumes);
}

#[test]
fn a_member_with_a_damaged_log_gets_a_new_volume_without_approval() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("bitnami-damaged", Workload::bitnami());
    let resource =
        ensemble.declare(json!({"mode": "Repair", "repairs": {"rebuild": true}, "policy": {"deadAfter": "10s"}}));
    let load = Load::start(&ensemble);

    await_missing_grants(&resource, &["evictions", "volumes"]);
    Grant::Evictions.give(&ensemble.namespace);
    await_missing_grants(&resource, &["volumes"]);
    Grant::Volumes.give(&ensemble.namespace);
    await_missing_grants(&resource, &[]);
    await_healthy(&resource).assert_no_step();

    let (member, pods) = (ensemble.follower(), ensemble.uids());
    let (volume, uid) = (OldVolume::of(&member), member.uid());
    // The server only appends, so it notices at its next start.
    let zero_headers = "cd /bitnami/zookeeper/data/version-2
                        for log in log.*; do dd if=/dev/zero of=$log bs=16 count=1 conv=notrunc; done";
    member.exec(&["sh", "-ec", zero_headers]).ok();
    let (damaged_at, before) = (Instant::now(), resource.object());
    member.crash();
    eventually("a new pod", || member.uid() != uid);
    let status = await_healthy(&resource);
    println!("three voters were healthy {:.1?} after the damage", damaged_at.elapsed());

    assert_eq!(status.steps(), [format!("rebuild {}", member.pod)]);
    let history = resource.statuses_since(&before);
    let mut causes = history.iter().map(|status| status.member(&member.pod)["cause"].to_string());
    assert!(causes.any(|cause| cause.contains("damaged transaction log")), "{history:#?}");
    let label = volume.object()["metadata"]["labels"]["zk-autopilot.dev/set-aside"].take();
    let proposal = label.as_str().filter(|label| label.starts_with("unapproved-"));
    volume.assert_set_aside(&member, proposal.unwrap_or_else(|| panic!("the volume's label is {label}")));
    load.assert_nothing_lost();
    assert_eq!(ensemble.uids().iter().filter(|uid| !pods.contains(uid)).count(), 1);
}
