//! The steps that act on pods. Member `n` is the pod with ordinal `n - 1`.

mod dead_ends;
mod hung;
mod page;
mod pravega;
mod rebuild;
mod restart;
mod unapproved;

use std::time::Duration;

use zk_autopilot::layers::model::{Claim, Pod, PodState, StatefulSetState, Storage};

use crate::sketch::{Sketch, address};
use crate::story::{Story, stateful_set};

/// Each member of `world` has a ready pod and a claim. Those above `replicas` are being scaled away.
pub fn deployed(world: Sketch, replicas: i64) -> Story {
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
    let mut set = StatefulSetState::default();
    (set.name, set.ordinals) = ("zk".into(), 0..replicas as u32);
    (set.pods, set.claims) = (ids.iter().map(pod).collect(), ids.iter().map(claim).collect());
    let leaving: Vec<_> = ids.iter().filter(|&&id| id > replicas).map(|&id| (id, PodState::Leaving)).collect();
    let mut story = Story::new(world, stateful_set(replicas, &leaving).with_stateful_set(set));
    story.consents.settings.insert("restart".into());
    story.policy.dead_after = Duration::from_secs(60);
    story
}

impl Story {
    pub fn edit_pod(&mut self, id: i64, change: impl FnOnce(&mut Pod)) {
        self.redeploy(|set| change(set.pods.get_mut(&address(id)).unwrap()));
    }
}
