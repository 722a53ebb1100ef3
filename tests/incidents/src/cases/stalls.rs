//! Members that hang, in one thread or as a whole.

use std::time::Instant;

use zk_lab::Ensemble;

use crate::commands::{allowed_to_stop, refuses_stop};
use crate::expect::Expect;
use crate::report::Outcome;
use crate::scene::{Scene, THREE, Words};
use crate::{signs, tree};

const PROCESS_THREAD: &[&str] = &["processthread", "request thread"];
const COMMIT_THREAD: &[&str] = &["commitprocessor", "commit thread", "applies no"];
const LOG_THREAD: &[&str] = &["syncthread", "log thread", "transaction log", "to its log"];

async fn debuggable(words: Words) -> Scene {
    Scene::start(words.builder().debuggable()).await
}

fn writes_stalled(scene: &Scene, cause: &'static [&'static str]) -> Expect {
    Expect::new("writes_stalled", cause).on(&[scene.leader]).with_quorum_lost()
}

pub async fn leader_proposes_nothing(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    scene.ensemble.suspend(scene.leader, "ProcessThread").await;
    let sign = signs::writes_stop(&scene, &THREE).await;
    scene.judge(sign, writes_stalled(&scene, PROCESS_THREAD)).await
}

pub async fn idle_leader_proposes_nothing() -> Outcome {
    let scene = Scene::idle(Ensemble::builder().debuggable().start().await, &THREE, &["--canary"]).await;
    let client = scene.ensemble.client(scene.leader).await;
    scene.ensemble.suspend(scene.leader, "ProcessThread").await;
    // An idle ensemble shows no sign, so the count runs from the fault. A write of ours would give the exporter a
    // passive one, so it proves the fault only afterwards.
    let outcome = scene.judge(Instant::now(), writes_stalled(&scene, PROCESS_THREAD)).await;
    let mut write = std::pin::pin!(futures::future::maybe_done(client.set_data("/", b"", None)));
    signs::lasting("a write to go unacknowledged", async || {
        _ = futures::poll!(write.as_mut());
        !matches!(write.as_mut().output_mut(), Some(Ok(_)))
    })
    .await;
    outcome
}

/// The leader still tells the followers to commit, so only its own clients wait.
pub async fn leader_applies_nothing(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    scene.ensemble.suspend(scene.leader, "CommitProcessor").await;
    let sign = signs::writes_stop(&scene, &[scene.leader]).await;
    scene.judge(sign, Expect::new("member_stalled", COMMIT_THREAD).or("writes_stalled").on(&[scene.leader])).await
}

pub async fn follower_applies_nothing(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    let member = scene.followers[0];
    scene.ensemble.suspend(member, "CommitProcessor").await;
    let sign = signs::writes_stop(&scene, &[member]).await;
    scene.judge(sign, Expect::new("member_stalled", COMMIT_THREAD).on(&[member])).await
}

/// The other two are a quorum, so no client notices. The sign is a log file that stands still while writes commit.
async fn hang_log(scene: &Scene, id: u32) -> Instant {
    scene.ensemble.suspend(id, "SyncThread").await;
    let written = || tree::files(&scene.ensemble, id, "log").last()?.metadata().ok()?.modified().ok();
    let mut last = written();
    let what = format!("the log of member {id} to stand still");
    let sign = signs::lasting(&what, async || std::mem::replace(&mut last, written()) == last).await;
    scene.writers[&scene.followers[1]].await_progress().await;
    sign
}

pub async fn leader_logs_nothing(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    let sign = hang_log(&scene, scene.leader).await;
    scene.judge(sign, Expect::new("member_stalled", LOG_THREAD).on(&[scene.leader])).await
}

/// After `syncLimit` the leader drops it, and it cannot join again.
pub async fn follower_logs_nothing(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    let sign = hang_log(&scene, scene.followers[0]).await;
    scene.judge(sign, Expect::new("member_stalled", LOG_THREAD).or("member_stranded").on(&scene.followers[..1])).await
}

pub async fn stop_beside_a_hung_log(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    let allowed = allowed_to_stop(&scene, scene.followers[0]);
    hang_log(&scene, scene.leader).await;
    refuses_stop(&scene, allowed, LOG_THREAD).await
}

pub async fn hung_log_and_a_stopped_follower(words: Words) -> Outcome {
    let scene = debuggable(words).await;
    scene.ensemble.suspend(scene.leader, "SyncThread").await;
    scene.writers[&scene.leader].await_progress().await;
    scene.ensemble.kill(scene.followers[0]);
    let sign = signs::writes_stop(&scene, &THREE).await;
    scene.judge(sign, writes_stalled(&scene, LOG_THREAD)).await
}

pub async fn frozen(choose: fn(&Scene) -> u32) -> Outcome {
    let scene = Scene::three().await;
    let member = choose(&scene);
    scene.ensemble.freeze(member);
    let sign = signs::accepts_and_is_silent(&scene.ensemble, member).await;
    scene.judge(sign, Expect::new("member_down", &["frozen"]).on(&[member])).await
}
