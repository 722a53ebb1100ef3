//! Members that run and cannot reach each other.

use std::fs;

use tokio::sync::Mutex;
use zk_lab::{Builder, Mount};

use crate::expect::Expect;
use crate::incident::Incident;
use crate::scene::{Scene, THREE};
use crate::setup::{Product, Setup};
use crate::signs;

const ELECTION_PORT: u16 = 3888;
const BLOCKED: &[&str] = &["election port", "election and quorum port"];

pub async fn name_does_not_resolve(setup: Setup) -> Incident {
    // The process has one /etc/hosts.
    static HOSTS_FILE: Mutex<()> = Mutex::const_new(());
    let has_product = setup.product != Product::None;
    let turn = if has_product { Some(HOSTS_FILE.lock().await) } else { None };
    let ensemble = setup.builder().named(|id| format!("zk-{id}.incident.test")).start().await;
    let names = fs::read_to_string(ensemble.hosts_file()).expect("the lab has written it");
    // The product resolves what the members do, and asks no DNS server either.
    let mounts =
        has_product.then(|| (Mount::over("/etc/hosts", &names), Mount::over("/etc/nsswitch.conf", "hosts: files\n")));
    let scene = Scene::around(setup, ensemble, &THREE).await;
    let (lost, member) = (scene.ensemble.host(scene.leader), scene.followers[0]);

    let rest: String = names.split_inclusive('\n').filter(|line| !line.contains(&lost)).collect();
    for file in mounts.iter().map(|(hosts, _)| hosts.path()).chain([&*scene.ensemble.hosts_file()]) {
        fs::write(file, &rest).expect("cannot take the name away");
    }
    // A running member keeps the addresses that it has.
    scene.ensemble.restart(member);
    let sign = signs::not_serving(&scene.ensemble, &[member]).await;
    scene.keeping((mounts, turn)).shows(sign, Expect::new("member_stranded", &["resolve"]).on(&[member]))
}

/// A blocked election port does no harm until a member needs an election.
async fn blocked(setup: Setup) -> Scene {
    let scene = Scene::start(setup, Builder::on_hosts).await;
    scene.ensemble.network().block_port(&THREE, ELECTION_PORT);
    scene
}

pub async fn blocked_follower(setup: Setup) -> Incident {
    let scene = blocked(setup).await;
    let member = scene.followers[0];
    scene.ensemble.restart(member);
    let sign = signs::not_serving(&scene.ensemble, &[member]).await;
    scene.shows(sign, Expect::new("member_stranded", BLOCKED).on(&[member]))
}

pub async fn blocked_election(setup: Setup) -> Incident {
    let scene = blocked(setup).await;
    scene.ensemble.kill(scene.leader);
    let sign = signs::not_serving(&scene.ensemble, &scene.followers).await;
    scene.shows(sign, Expect::new("quorum_lost", BLOCKED).with_quorum_lost())
}

/// Until its leader drops it, it falls behind just as one does whose threads hang.
pub async fn follower_is_cut_off(setup: Setup) -> Incident {
    let scene = Scene::start(setup, Builder::on_hosts).await;
    let (member, others) = (scene.followers[0], [scene.leader, scene.followers[1]]);
    scene.ensemble.network().cut(0, &others, &[member], true);
    let sign = signs::not_serving(&scene.ensemble, &[member]).await;
    scene.shows(sign, Expect::new("member_stranded", BLOCKED).on(&[member]))
}

/// A listener that fails on its socket takes the process with it, so this one is hung instead.
pub async fn deaf_election_listener(setup: Setup) -> Incident {
    let scene = Scene::start(setup, Builder::debuggable).await;
    // Of two members, the one with the higher id makes the connection that they keep.
    let (lower, higher) = (scene.followers[0], scene.followers[1]);
    scene.ensemble.suspend(lower, "ListenerHandler").await;
    scene.ensemble.kill(scene.leader);
    scene.ensemble.restart(higher);
    let sign = signs::not_serving(&scene.ensemble, &scene.followers).await;
    Incident { faulty: vec![lower], ..scene.shows(sign, Expect::new("quorum_lost", &["listener"]).with_quorum_lost()) }
}
