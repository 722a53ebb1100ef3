//! One controller with many resources on a real API server, at rest.

use std::time::Duration;

use zk_lab::Ensemble;
use zk_lab::install::{Install, NAMESPACE, manifest};

use crate::figures::target;
use crate::replay::Recording;

const RESOURCES: u32 = 200;
const REST: Duration = Duration::from_secs(60);
pub const DEFAULTS: &str = "--interval 5s --lease-duration 15s";

pub async fn three_pods() -> Ensemble {
    Ensemble::builder().pods_of("zk").start().await
}

pub async fn run() {
    let (install, recording) = (Install::new().await, Recording::of(&three_pods().await, 3).await);
    let (cluster, names) = (&install.cluster, Vec::from_iter((0..RESOURCES).map(|index| format!("zk{index}"))));
    let mut replays = Vec::new();
    for name in &names {
        let replay = recording.replay(None, |conf| conf.replace("zk-", &format!("{name}-"))).await;
        cluster.create_stateful_set(NAMESPACE, name, 3).await;
        for ordinal in 0..3 {
            cluster.create_pod(NAMESPACE, name, ordinal, replay.subnet.ip(ordinal + 1)).await;
        }
        replays.push(replay);
    }
    let controller = install.controller("a", DEFAULTS).await;
    let idle = controller.usage().resident_mib;
    let manifests: Vec<_> =
        names.iter().map(|name| manifest(name, &format!("statefulSet: {{name: {name}}}"))).collect();
    cluster.apply(&manifests.join("---\n"));
    for name in &names {
        install.await_waiting(name, "nothing_to_do").await;
    }

    let (writes, before) = (cluster.writes().await, controller.usage());
    // Scrapes are part of what it costs.
    let mut scrapes = tokio::time::interval(REST / 4);
    for _ in 0..=4 {
        scrapes.tick().await;
        assert_eq!(controller.metric("zookeeper_ensemble_healthy_voters", &[]).await, Some(f64::from(3 * RESOURCES)));
    }
    let (usage, (renewals, others)) = (controller.usage(), cluster.writes().await);
    let (renewals, others) = (renewals - writes.0, others - writes.1);

    println!("One controller with {RESOURCES} resources of three pods each, at rest for {REST:?}");
    let cores = (usage.cpu - before.cpu).div_duration_f64(REST);
    println!(
        "  {cores:.3} cores, {} sockets, {renewals} Lease renewals; {idle:.1} MiB with no resource",
        usage.sockets
    );
    target("MiB", usage.peak_mib, 150.0);
    target("other writes", others as f64, 0.0);
    target("Leases lost", controller.log().matches("no longer holding the Lease").count() as f64, 0.0);
}
