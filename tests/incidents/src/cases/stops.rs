//! Maintenance that would take the quorum.

use std::time::Instant;

use crate::commands::{allowed_to_stop, refuses_stop};
use crate::expect::Expect;
use crate::incident::Incident;
use crate::report::Outcome;
use crate::scene::Scene;
use crate::setup::{ALL, Setup};
use crate::signs;

const TOO_FEW: &[&str] = &["quorum"];

async fn without_reconfig(setup: Setup) -> Scene {
    Scene::start(setup, |it| it.setting("reconfigEnabled", "false")).await
}

async fn strand(scene: &Scene) -> Instant {
    // Three members are no majority of these.
    scene.ensemble.start_with(scene.followers[0], &[1, 2, 3, 4, 5, 6, 7], &[]);
    signs::not_serving(&scene.ensemble, &scene.followers[..1]).await
}

pub async fn stranded_voter(setup: Setup) -> Incident {
    let scene = without_reconfig(setup).await;
    let (sign, expect) = (strand(&scene).await, Expect::new("member_stranded", &[]).on(&scene.followers[..1]));
    scene.shows(sign, expect)
}

pub async fn beside_a_stranded_voter() -> Outcome {
    let scene = without_reconfig(ALL).await;
    let allowed = allowed_to_stop(&scene, scene.followers[1]);
    strand(&scene).await;
    refuses_stop(&scene, allowed, TOO_FEW).await
}

pub async fn beside_a_stopped_voter() -> Outcome {
    let scene = Scene::three(ALL).await;
    let allowed = allowed_to_stop(&scene, scene.followers[1]);
    scene.ensemble.kill(scene.followers[0]);
    refuses_stop(&scene, allowed, TOO_FEW).await
}

/// Member 4 and one follower have the new list, and the other two the old.
async fn resize(scene: &mut Scene, voters: &[u32]) {
    for id in [4, scene.followers[0]] {
        scene.ensemble.start_with(id, voters, &[]);
        scene.ensemble.await_serving(&[id]).await;
    }
    scene.members.push(4);
}

/// The followers count as the faulty ones, so that it is the leader that is stopped next.
pub async fn half_resized(setup: Setup, voters: &[u32]) -> Incident {
    let mut scene = without_reconfig(setup).await;
    resize(&mut scene, voters).await;
    let expect = Expect::new("config_divergent", &[]).including(&scene.followers);
    scene.shows(Instant::now(), expect)
}

pub async fn during_a_static_resize(voters: &[u32]) -> Outcome {
    let mut scene = without_reconfig(ALL).await;
    let allowed = allowed_to_stop(&scene, scene.leader);
    resize(&mut scene, voters).await;
    refuses_stop(&scene, allowed, &["different configs", "own config", "own list"]).await
}
