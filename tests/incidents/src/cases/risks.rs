//! What will hurt later, and should be said beforehand.

use std::time::{Duration, Instant, SystemTime};

use tokio::time::sleep;
use zk_lab::Authority;

use crate::commands::{warns, warns_with};
use crate::expect::Expect;
use crate::incident::Incident;
use crate::report::Outcome;
use crate::scene::{Scene, THREE};
use crate::setup::{ALL, Setup};
use crate::{signs, tree};

/// Each log is padded to the default of 64 MiB. The padding is a hole, so the run needs no such disk.
pub async fn logs_pile_up() -> Outcome {
    let scene = Scene::start(ALL, |it| it.setting("snapCount", "10").property("zookeeper.preAllocSize", "65536")).await;
    let has_many = |&id: &u32| scene.ensemble.data_files(id, "log").len() >= 50;
    signs::first("50 logs on each member", async || THREE.iter().all(has_many)).await;
    warns(&scene, "logs_not_purged", &THREE, &["autopurge"])
}

/// A sync may take 0.2 s, which is enough while the tree is empty.
async fn tight_limit(setup: Setup) -> Scene {
    let limits = [("tickTime", "100"), ("initLimit", "2"), ("syncLimit", "100"), ("maxSessionTimeout", "10000")];
    Scene::start(setup, |it| limits.iter().fold(it.heap_megabytes(384), |it, (key, value)| it.setting(key, value)))
        .await
}

async fn outgrow(scene: &Scene) {
    tree::fill(&scene.ensemble, "/large", 200_000).await;
}

async fn fail_to_sync(scene: &Scene, id: u32) -> Instant {
    scene.ensemble.wipe(id);
    scene.ensemble.restart(id);
    let earlier = scene.ensemble.log(scene.leader).len();
    let sign = signs::not_serving(&scene.ensemble, &[id]).await;
    let has_given_up = async || scene.ensemble.log(scene.leader)[earlier..].contains("Read timed out");
    signs::first("the leader to give up a sync", has_given_up).await;
    sign
}

pub async fn tree_too_large() -> Outcome {
    let scene = tight_limit(ALL).await;
    // The first sync of a cold JVM is slow too, and the warning must come of the tree.
    for id in THREE {
        scene.ensemble.word(id, "srst").await.expect("cannot reset the statistics");
    }
    let audit = || warns(&scene, "slow_sync", &[], &["initlimit"]);
    if matches!(audit(), Outcome::Named { .. }) {
        return Outcome::Missed("slow_sync was reported before the fault".to_owned());
    }
    outgrow(&scene).await;
    let outcome = audit();
    // This proves that the warning was due.
    fail_to_sync(&scene, scene.followers[0]).await;
    outcome
}

pub async fn sync_never_finishes(setup: Setup) -> Incident {
    let scene = tight_limit(setup).await;
    outgrow(&scene).await;
    let member = scene.followers[0];
    let sign = fail_to_sync(&scene, member).await;
    scene.shows(sign, Expect::new("member_stranded", &["initlimit"]).on(&[member]))
}

pub async fn large_packet() -> Outcome {
    let scene = Scene::three(ALL).await;
    let client = scene.ensemble.client(scene.leader).await;
    client.create("/large", &vec![0; 950_000], &tree::PERSISTENT).await.expect("it is within the limit");
    warns(&scene, "packet_size", &[], &["jute.maxbuffer"])
}

/// The server times its fsyncs by the clock, so one that is held up is slow.
pub async fn slow_fsync() -> Outcome {
    let scene = Scene::start(ALL, |it| it.debuggable().property("zookeeper.forceSync", "yes")).await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.suspend_in(member, "SyncThread", "force0").await;
    sleep(Duration::from_secs(2)).await;
    ensemble.resume(member);
    signs::first("a slow fsync in the log", async || ensemble.log(member).contains("fsync-ing the write ahead")).await;
    warns(&scene, "slow_fsync", &[member], &["fsync"])
}

pub async fn short_certificate() -> Outcome {
    let authority = Authority::default();
    let identity = authority.issue_until(&["zk.test"], SystemTime::now() + Duration::from_hours(5 * 24));
    let scene = Scene::start(ALL, |it| it.tls_as(&authority, identity)).await;
    let tls = authority.client_flags("zk.test");
    let members = THREE.map(|id| format!("{}:2281", scene.ensemble.ip(id)));
    let flags = ["--members", &members.join(","), &tls[0], &tls[1], &tls[2], &tls[3]];
    warns_with(&flags, "certificate_expiry", &members, &["expire"])
}

pub async fn late_zxid() -> Outcome {
    const FIRST: u32 = 0xf800_0000;
    let scene = Scene::start(ALL, |it| it.property("zookeeper.testingonly.initialZxid", &FIRST.to_string())).await;
    let is_late = async || scene.ensemble.zxid(scene.leader).await.is_some_and(|zxid| zxid as u32 >= FIRST);
    signs::first("a late zxid", is_late).await;
    warns(&scene, "zxid_rollover", &[], &["zxid"])
}

pub async fn old_version() -> Outcome {
    let scene = Scene::start(ALL, |it| it.version("3.8.0")).await;
    let is_old = async || scene.ensemble.word(1, "srvr").await.is_some_and(|reply| reply.contains("version: 3.8.0"));
    signs::first("version 3.8.0", is_old).await;
    warns(&scene, "version_loses_writes", &THREE, &["zookeeper-4785"])
}
