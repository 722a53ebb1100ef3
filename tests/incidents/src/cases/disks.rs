//! A full disk, and damaged files.

use std::fs::File;
use std::io::{self, Write};

use zk_lab::{Damage, Mount};

use crate::expect::Expect;
use crate::incident::Incident;
use crate::scene::{Scene, THREE};
use crate::setup::Setup;
use crate::signs;

/// The follower does not exit. It leaves the quorum at its next write and joins again, several times a second.
pub async fn full(setup: Setup) -> Incident {
    let (disk, ensemble) = (Mount::tmpfs(1024), setup.builder().start().await);
    let member = ensemble.leader().await % 3 + 1;
    // ZooKeeper refuses a `dataLogDir` while there are logs beside the snapshots.
    ensemble.wipe(member);
    let mut config = File::options().append(true).open(ensemble.conf_dir(member).join("zoo.cfg")).expect("no zoo.cfg");
    writeln!(config, "dataLogDir={}", disk.path().display()).expect("cannot edit zoo.cfg");
    ensemble.restart(member);
    ensemble.await_serving(&THREE).await;

    let scene = Scene::around(setup, ensemble, &THREE).await;
    let mut filler = File::create(disk.path().join("filler")).expect("cannot write to the disk");
    let error = io::copy(&mut io::repeat(0), &mut filler).expect_err("zeros never end");
    assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    let sign = signs::first("the member to stop serving", async || scene.ensemble.mode(member).await.is_none()).await;
    assert!(scene.ensemble.log(member).contains("No space left on device"), "it stopped for another reason");
    let expect = Expect::new("member_stranded", &["disk"]).or("member_stalled").or("member_down");
    scene.keeping(disk).shows(sign, expect.on(&[member]))
}

pub async fn damaged_log(setup: Setup) -> Incident {
    damaged(setup, "invalid magic number", Damage::ZeroedLogs).await
}

pub async fn damaged_snapshots(setup: Setup) -> Incident {
    damaged(setup, "Unable to load database on disk", Damage::ZeroedSnapshots).await
}

pub async fn damaged_epoch(setup: Setup) -> Incident {
    damaged(setup, "Found null in", Damage::EmptyEpoch).await
}

async fn damaged(setup: Setup, logged: &str, damage: Damage) -> Incident {
    let scene = Scene::three(setup).await;
    let member = scene.followers[0];
    scene.ensemble.damage(member, damage);
    scene.ensemble.restart(member);
    let sign = signs::exits(&scene.ensemble, member, logged).await;
    scene.shows(sign, Expect::new("member_down", &["damaged", "corrupt", "snapshot or epoch file"]).on(&[member]))
}
