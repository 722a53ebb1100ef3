//! The steps that act on pods. Member `n` is the pod with ordinal `n - 1`.

mod page;
mod pravega;
mod rebuild;
mod restart;

use std::time::Duration;

use zk_autopilot::orders::{Claim, Deployment, Pod, PodState, Storage};

use crate::sketch::{Sketch, address};
use crate::story::{Story, stateful_set};

/// Each member of `world` has a ready pod and a claim. Those above `replicas` are being scaled away.
fn deployed(world: Sketch, replicas: i64) -> Story {
    let ids: Vec<_> = world.states.keys().copied().collect();
    let pod = |&id: &i64| {
        let (ordinal, mounts) = (id as u32 - 1, vec![("/data".to_owned(), Storage::Templated)]);
        let name = format!("zk-{ordinal}");
        (address(id), Pod { uid: name.clone(), name, ordinal, ready: true, mounts, ..Pod::default() })
    };
    let claim = |&id: &i64| {
        let name = format!("data-zk-{}", id - 1);
        (id as u32 - 1, vec![Claim { uid: name.clone(), name, volume: Some(format!("pv-{id}")), terminating: false }])
    };
    let deployment = Deployment {
        name: "zk".into(),
        ordinals: 0..replicas as u32,
        pods: ids.iter().map(pod).collect(),
        claims: ids.iter().map(claim).collect(),
        may_restart: true,
        ..Deployment::default()
    };
    let leaving: Vec<_> = ids.iter().filter(|&&id| id > replicas).map(|&id| (id, PodState::Leaving)).collect();
    let mut story = Story::new(world, stateful_set(replicas, &leaving).deployed_as(deployment));
    story.policy.dead_after = Duration::from_secs(60);
    story
}

impl Story {
    fn edit_pod(&mut self, id: i64, change: impl FnOnce(&mut Pod)) {
        self.redeploy(|deployment| change(deployment.pods.get_mut(&address(id)).unwrap()));
    }
}
