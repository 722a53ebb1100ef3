//! The disruption guard, with a real `kubectl drain` and the real StatefulSet controller.

mod drain;
mod laptop;
mod rollout;
mod webhook;

use zk_lab::{Builder, Ensemble, Guarded};

const THREE: [u32; 3] = [1, 2, 3];
const DENY: &str = "disruptionGuard: Deny";

fn members() -> Builder {
    Ensemble::builder().static_list()
}

/// The leader, and the followers in the order of their ids.
async fn roles(ensemble: &Ensemble) -> (u32, u32, u32) {
    let leader = ensemble.leader().await;
    let followers: Vec<_> = THREE.into_iter().filter(|&id| id != leader).collect();
    (leader, followers[0], followers[1])
}

/// How many each replica has given.
async fn answers(lab: &Guarded, request: &str, outcome: &str) -> Vec<u32> {
    let mut counts = Vec::new();
    for replica in &lab.replicas {
        let labels = [("request", request), ("outcome", outcome)];
        counts.push(replica.metric("zookeeper_autopilot_guard_requests_total", &labels).await.unwrap() as u32);
    }
    counts
}

#[track_caller]
fn assert_quorum_kept(ensemble: &Ensemble) {
    assert!(!ensemble.stops().iter().any(|stop| stop.took_the_quorum(3)), "{:?}", ensemble.stops());
}
