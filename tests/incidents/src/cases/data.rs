//! Data that differs between members, or is gone.

use std::fs;
use std::time::Instant;

use zk_lab::Ensemble;

use crate::expect::Expect;
use crate::report::Outcome;
use crate::scene::{Scene, THREE};
use crate::{signs, tree};

async fn has(ensemble: &Ensemble, id: u32, path: &str) -> bool {
    ensemble.client(id).await.check_stat(path).await.expect("cannot read").is_some()
}

/// The leader knows the zxid at which the other tree ends, so it sends only what came after.
pub async fn another_tree() -> Outcome {
    let builder =
        || Ensemble::builder().setting("forceSnapshotSync", "false").property("zookeeper.digest.enabled", "false");
    let (ensemble, other) = tokio::join!(builder().start(), builder().voters(1).start());
    tree::fill(&other, "/other", 20).await;
    other.kill(1);
    tree::advance(&ensemble, 20).await;

    let scene = Scene::around(ensemble, &THREE).await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.wipe(member);
    fs::rename(tree::directory(&other, 1), tree::directory(ensemble, member)).expect("cannot move the other tree");
    ensemble.restart(member);
    ensemble.await_serving(&[member]).await;
    let sign = Instant::now();
    assert!(has(ensemble, member, "/other").await, "the sync has replaced the other tree");
    scene.judge(sign, Expect::new("data_divergent", &["znodes"]).including(&[member])).await
}

pub async fn second_ensemble() -> Outcome {
    let scene = Scene::three().await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.wipe(member);
    ensemble.start_with(member, &[member], &[]);
    let leads = async |id| ensemble.mode(id).await.is_some_and(|mode| mode == "leader");
    let sign = signs::lasting("two leaders", async || leads(member).await && leads(scene.leader).await).await;
    scene.judge(sign, Expect::new("split_brain", &["ensembles"]).including(&[member])).await
}

/// Leaves member 1 stopped, with the only copy. Its epoch is above that of a new ensemble, as after any election.
async fn wipe_two() -> (Scene, Instant) {
    let ensemble = Ensemble::start(3).await;
    tree::fill(&ensemble, "/kept", 2000).await;
    ensemble.restart(ensemble.leader().await);
    ensemble.await_serving(&THREE).await;

    let scene = Scene::around(ensemble, &THREE).await;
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

pub async fn majority_wiped() -> Outcome {
    let (scene, sign) = wipe_two().await;
    scene.judge(sign, history_lost()).await
}

pub async fn majority_wiped_and_survivor_started() -> Outcome {
    let (scene, _) = wipe_two().await;
    scene.ensemble.restart(1);
    let sign = signs::not_serving(&scene.ensemble, &[1]).await;
    scene.judge(sign, history_lost()).await
}
