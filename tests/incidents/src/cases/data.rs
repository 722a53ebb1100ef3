//! Data that differs between members, or is gone.

use std::fs;
use std::time::Instant;

use zk_lab::Ensemble;

use crate::expect::Expect;
use crate::incident::Incident;
use crate::scene::{Scene, THREE};
use crate::setup::Setup;
use crate::{signs, tree};

async fn has(ensemble: &Ensemble, id: u32, path: &str) -> bool {
    ensemble.client(id).await.check_stat(path).await.expect("cannot read").is_some()
}

/// The leader knows the zxid at which the other tree ends, so it sends only what came after.
pub async fn another_tree(setup: Setup) -> Incident {
    let builder = || setup.builder().property("zookeeper.digest.enabled", "false");
    let (ensemble, other) = tokio::join!(builder().start(), builder().voters(1).start());
    tree::fill(&other, "/other", 20).await;
    other.kill(1);
    tree::advance(&ensemble, 20).await;

    let scene = Scene::around(setup, ensemble, &THREE).await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.wipe(member);
    fs::rename(tree::directory(&other, 1), tree::directory(ensemble, member)).expect("cannot move the other tree");
    ensemble.restart(member);
    ensemble.await_serving(&[member]).await;
    let sign = Instant::now();
    assert!(has(ensemble, member, "/other").await, "the sync has replaced the other tree");
    scene.shows(sign, Expect::new("data_divergent", &["znodes"]).including(&[member]))
}

pub async fn second_ensemble(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.wipe(member);
    ensemble.start_with(member, &[member], &[]);
    let leads = async |id| ensemble.mode(id).await.is_some_and(|mode| mode == "leader");
    let sign = signs::lasting("two leaders", async || leads(member).await && leads(scene.leader).await).await;
    scene.shows(sign, Expect::new("split_brain", &["ensembles"]).including(&[member]))
}

/// Leaves member 1 stopped, with the only copy. Its epoch is above that of a new ensemble, as after any election.
async fn wipe_two(setup: Setup) -> (Scene, Instant) {
    let ensemble = setup.builder().start().await;
    tree::fill(&ensemble, "/kept", 2000).await;
    ensemble.restart(ensemble.leader().await);
    ensemble.await_serving(&THREE).await;

    let scene = Scene::around(setup, ensemble, &THREE).await;
    let ensemble = &scene.ensemble;
    ensemble.kill(1);
    [2, 3].into_iter().for_each(|id| ensemble.wipe(id));
    [2, 3].into_iter().for_each(|id| ensemble.restart(id));
    ensemble.await_serving(&[2, 3]).await;
    let sign = Instant::now();
    assert!(!has(ensemble, 2, "/kept").await, "the data has survived");
    (scene, sign)
}

fn history_lost() -> Expect {
    Expect::new("history_lost", &["gone back", "went back"]).on(&[1])
}

pub async fn majority_wiped(setup: Setup) -> Incident {
    let (scene, sign) = wipe_two(setup).await;
    scene.shows(sign, history_lost())
}

pub async fn majority_wiped_and_survivor_started(setup: Setup) -> Incident {
    let (scene, _) = wipe_two(setup).await;
    scene.ensemble.restart(1);
    let sign = signs::not_serving(&scene.ensemble, &[1]).await;
    scene.shows(sign, history_lost())
}
