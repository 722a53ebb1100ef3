//! A real `kubectl drain`. It cordons the node, so no other scenario may run.

use std::thread;

use zk_cluster::{Ensemble, Install, Load, Output, Until, Workload, eventually, kubectl};

use crate::disruption::guard;

/// Uncordons the node when dropped.
struct Node(String);

impl Node {
    fn drain(&self, ensemble: &Ensemble, timeout: &str) -> Output {
        let pods = format!("--pod-selector=app=zk,scenario={}", ensemble.namespace.name);
        kubectl(&["drain", &self.0, &pods, "--delete-emptydir-data", "--timeout", timeout])
    }

    fn uncordon(&self) {
        let _ = kubectl(&["uncordon", &self.0]);
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.uncordon();
    }
}

#[test]
fn a_drain_takes_only_the_stranded_member_and_then_one_voter_at_a_time() {
    let _install = Install::exclusive();
    let ensemble = Ensemble::start("drain", Workload::plain(3));
    let (resource, load, pods) = (guard(&ensemble), Load::start(&ensemble), ensemble.uids());
    let sick = ensemble.follower();
    let node = Node(sick.object()["spec"]["nodeName"].as_str().expect("it runs").to_owned());
    let label = format!("scenario={}", ensemble.namespace.name);
    ensemble.namespace.kubectl(&["label", "pods", "--selector=app=zk", &label]).ok();
    let on_node = ensemble.members().iter().filter(|it| it.object()["spec"]["nodeName"] == *node.0).count();
    let replaced = || ensemble.uids().iter().filter(|uid| !pods.contains(uid)).count();
    sick.strand(Until::NewPod);
    sick.await_stranded();

    let (before, uid) = (resource.object(), sick.uid());
    let output = thread::scope(|scope| {
        let drain = scope.spawn(|| node.drain(&ensemble, "8m"));
        eventually("the stranded member's pod to go", || sick.uid() != uid);
        load.await_writes();
        // With one node, no new pod can start until it is uncordoned.
        if on_node == 3 {
            assert_eq!(replaced(), 1);
        }
        node.uncordon();
        drain.join().expect("the drain does not panic")
    });
    assert!(on_node == 1 || output.stderr.contains("ensemble orders cannot spare"), "{output:?}");
    output.ok();
    resource.until("every voter trusted", |status| status["healthyVoters"] == 3 && status["stops"].is_null());
    assert_eq!(replaced(), on_node);
    let most_stops = resource.statuses_since(&before).iter().map(|it| zk_cluster::items(&it["stops"]).len()).max();
    assert_eq!(most_stops, Some(1));
    load.assert_nothing_lost();
}
