//! Members that hang, in one thread or as a whole.

use std::time::Instant;

use zk_lab::Builder;

use crate::commands::{allowed_to_stop, refuses_stop};
use crate::expect::Expect;
use crate::incident::Incident;
use crate::report::Outcome;
use crate::scene::{Scene, THREE};
use crate::setup::{ALL, Product, Setup};
use crate::signs;

const PROCESS_THREAD: &[&str] = &["processthread", "request thread"];
const COMMIT_THREAD: &[&str] = &["commitprocessor", "commit thread", "applies no"];
const LOG_THREAD: &[&str] = &["syncthread", "log thread", "transaction log", "to its log"];

async fn debuggable(setup: Setup) -> Scene {
    Scene::start(setup, Builder::debuggable).await
}

fn writes_stalled(scene: &Scene, cause: &'static [&'static str]) -> Expect {
    Expect::new("writes_stalled", cause).on(&[scene.leader]).with_quorum_lost()
}

pub async fn leader_proposes_nothing(setup: Setup) -> Incident {
    let scene = debuggable(setup).await;
    scene.ensemble.suspend(scene.leader, "ProcessThread").await;
    let sign = signs::writes_stop(&scene, &THREE).await;
    let expect = writes_stalled(&scene, PROCESS_THREAD);
    scene.shows(sign, expect)
}

pub async fn idle_leader_proposes_nothing() -> Outcome {
    let setup = Setup { product: Product::Exporter(&["--canary"]), ..ALL };
    let scene = Scene::idle(setup, setup.builder().debuggable().start().await).await;
    let client = scene.ensemble.client(scene.leader).await;
    scene.ensemble.suspend(scene.leader, "ProcessThread").await;
    // An idle ensemble shows no sign, so the count runs from the fault. A write of ours would give the exporter a
    // passive one, so it proves the fault only afterwards.
    let expect = writes_stalled(&scene, PROCESS_THREAD);
    let incident = scene.shows(Instant::now(), expect);
    let outcome = incident.judge().await;
    let mut write = std::pin::pin!(futures::future::maybe_done(client.set_data("/", b"", None)));
    signs::lasting("a write to go unacknowledged", async || {
        _ = futures::poll!(write.as_mut());
        !matches!(write.as_mut().output_mut(), Some(Ok(_)))
    })
    .await;
    outcome
}

/// The leader still tells the followers to commit, so only its own clients wait.
pub async fn leader_applies_nothing(setup: Setup) -> Incident {
    let scene = debuggable(setup).await;
    scene.ensemble.suspend(scene.leader, "CommitProcessor").await;
    let sign = signs::writes_stop(&scene, &[scene.leader]).await;
    let expect = Expect::new("member_stalled", COMMIT_THREAD).or("writes_stalled").on(&[scene.leader]);
    scene.shows(sign, expect)
}

pub async fn follower_applies_nothing(setup: Setup) -> Incident {
    let scene = debuggable(setup).await;
    let member = scene.followers[0];
    scene.ensemble.suspend(member, "CommitProcessor").await;
    let sign = signs::writes_stop(&scene, &[member]).await;
    scene.shows(sign, Expect::new("member_stalled", COMMIT_THREAD).on(&[member]))
}

/// The other two are a quorum, so no client notices. The sign is a log file that stands still while writes commit.
async fn hang_log(scene: &Scene, id: u32) -> Instant {
    scene.ensemble.suspend(id, "SyncThread").await;
    let written = || scene.ensemble.data_files(id, "log").last()?.metadata().ok()?.modified().ok();
    let mut last = written();
    let what = format!("the log of member {id} to stand still");
    let sign = signs::lasting(&what, async || std::mem::replace(&mut last, written()) == last).await;
    scene.writers[&scene.followers[1]].await_progress().await;
    sign
}

pub async fn leader_logs_nothing(setup: Setup) -> Incident {
    let scene = debuggable(setup).await;
    let sign = hang_log(&scene, scene.leader).await;
    let expect = Expect::new("member_stalled", LOG_THREAD).on(&[scene.leader]);
    scene.shows(sign, expect)
}

/// After `syncLimit` the leader drops it, and it cannot join again.
pub async fn follower_logs_nothing(setup: Setup) -> Incident {
    let scene = debuggable(setup).await;
    let sign = hang_log(&scene, scene.followers[0]).await;
    let expect = Expect::new("member_stalled", LOG_THREAD).or("member_stranded").on(&scene.followers[..1]);
    scene.shows(sign, expect)
}

pub async fn stop_beside_a_hung_log(setup: Setup) -> Outcome {
    let scene = debuggable(setup).await;
    let allowed = allowed_to_stop(&scene, scene.followers[0]);
    hang_log(&scene, scene.leader).await;
    refuses_stop(&scene, allowed, LOG_THREAD).await
}

pub async fn hung_log_and_a_stopped_follower(setup: Setup) -> Incident {
    let scene = debuggable(setup).await;
    scene.ensemble.suspend(scene.leader, "SyncThread").await;
    scene.writers[&scene.leader].await_progress().await;
    scene.ensemble.kill(scene.followers[0]);
    let sign = signs::writes_stop(&scene, &THREE).await;
    let expect = writes_stalled(&scene, LOG_THREAD);
    scene.shows(sign, expect)
}

pub async fn frozen(setup: Setup, choose: fn(&Scene) -> u32) -> Incident {
    let scene = Scene::three(setup).await;
    let member = choose(&scene);
    scene.ensemble.freeze(member);
    let sign = signs::accepts_and_is_silent(&scene.ensemble, member).await;
    scene.shows(sign, Expect::new("member_down", &["frozen"]).on(&[member]))
}
