//! Config files and ids that are wrong.

use std::fs;

use zk_lab::{Damage, Ensemble};

use crate::expect::Expect;
use crate::incident::Incident;
use crate::scene::{Scene, THREE};
use crate::setup::Setup;
use crate::signs;

pub async fn leftover_proposal(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.damage(member, Damage::NextFile);
    ensemble.restart(member);
    let sign = signs::not_serving(ensemble, &[member]).await;
    scene.shows(sign, Expect::new("member_stranded", &[".next"]).on(&[member]))
}

pub async fn extra_line(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let (ensemble, member) = (&scene.ensemble, scene.followers[0]);
    ensemble.damage(member, Damage::ExtraLine);
    ensemble.restart(member);
    let has_the_line = async || ensemble.config(member).await.is_some_and(|held| held.observers == [9]);
    let sign = signs::lasting("the follower to serve with another config", has_the_line).await;
    scene.shows(sign, Expect::new("config_divergent", &["config"]).including(&[member]))
}

pub async fn higher_version(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let member = scene.followers[0];
    scene.ensemble.damage(member, Damage::HigherVersion);
    scene.ensemble.restart(member);
    let sign = signs::not_serving(&scene.ensemble, &[member]).await;
    scene.shows(sign, Expect::new("member_stranded", &["higher version"]).on(&[member]))
}

/// Members 8 and 9 do not exist.
pub async fn absent_peers(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let member = scene.followers[0];
    scene.ensemble.start_with(member, &[member, 8, 9], &[]);
    let sign = signs::not_serving(&scene.ensemble, &[member]).await;
    scene.shows(sign, Expect::new("member_stranded", &["other voters"]).on(&[member]))
}

pub async fn unlisted(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let member = scene.followers[0];
    scene.ensemble.start_with(member, &[scene.leader, scene.followers[1]], &[]);
    let sign = signs::exits(&scene.ensemble, member, "not in the peer list").await;
    scene.shows(sign, Expect::new("member_down", &["peer list"]).on(&[member]))
}

pub async fn restored(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let ensemble = &scene.ensemble;
    THREE.into_iter().for_each(|id| ensemble.damage(id, Damage::HigherVersion));
    THREE.into_iter().for_each(|id| ensemble.restart(id));
    let sign = signs::first("a config version above the leader's zxid", async || {
        let leader = ensemble.leader().await;
        ensemble.config(leader).await.zip(ensemble.zxid(leader).await).is_some_and(|(it, zxid)| it.version > zxid)
    })
    .await;
    scene.shows(sign, Expect::new("config_version_ahead", &["above the leader's zxid"]))
}

fn restart_as(ensemble: &Ensemble, member: u32, id: u32) {
    ensemble.kill(member);
    fs::write(ensemble.data_dir(member).join("myid"), id.to_string()).expect("cannot edit myid");
    ensemble.restart(member);
}

pub async fn wrong_id(setup: Setup) -> Incident {
    let scene = Scene::three(setup).await;
    let member = scene.followers[0];
    restart_as(&scene.ensemble, member, 9);
    let sign = signs::exits(&scene.ensemble, member, "My id 9 not in the peer list").await;
    scene.shows(sign, Expect::new("member_down", &["myid"]).on(&[member]))
}

/// It listens on every address, as in a container. Otherwise it would fail to bind its twin's address, and exit.
pub async fn doubled_id(setup: Setup) -> Incident {
    let scene = Scene::start(setup, |it| it.on_hosts().setting("quorumListenOnAllIPs", "true")).await;
    let (member, twin) = (scene.followers[0], scene.followers[1]);
    restart_as(&scene.ensemble, member, twin);
    let sign = signs::not_serving(&scene.ensemble, &[member]).await;
    let expect = Expect::new("duplicate_id", &["myid"]).or("member_stranded");
    scene.shows(sign, expect.including(&[member]))
}
