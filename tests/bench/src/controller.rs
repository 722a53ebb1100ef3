//! One controller with a large fleet on a real API server.

use std::time::{Duration, Instant};

use serde_json::json;
use zk_lab::install::{Install, NAMESPACE};
use zk_lab::{Ensemble, Program, Role, eventually};

use crate::figures::{Samples, target};
use crate::reaction::committed;
use crate::replay::Recording;
use crate::resources::{create, create_fleet, create_resource, create_workload};

pub const DEFAULTS: &str = "--interval 5s --lease-duration 15s";
const LARGE: &str = "--interval 30s --lease-duration 120s";

const SCRAPE_INTERVAL: Duration = Duration::from_secs(15);
const REST: Duration = Duration::from_secs(120);
const PATIENCE: Duration = Duration::from_secs(600);
const REPAIRS: usize = 5;
const VOTERS: &str = "zookeeper_ensemble_healthy_voters";
const HELD: &str = "zookeeper_autopilot_lease_held";

pub async fn three_pods() -> Ensemble {
    Ensemble::builder().pods_of("zk").start().await
}

pub async fn on_defaults() {
    let (install, recording) = (Install::new().await, Recording::of(&three_pods().await, 3).await);
    let _members = create_fleet(&install, &recording, 500, |_| false).await;
    println!("One controller with 500 resources of three pods each, on the defaults");
    let controller = at_rest(&install, DEFAULTS, 500, 500).await;
    print_peaks(&controller, 60.0);
    hand_over(&install, controller, DEFAULTS, 500, 500).await;
}

pub async fn large() {
    let (install, recording) = (Install::new().await, Recording::of(&three_pods().await, 3).await);
    let ensemble = Ensemble::builder().pods_of("zk").observers(2).start().await;
    create_workload(&install, "zk", &[1, 2, 3, 4, 5].map(|id| ensemble.ip(id))).await;
    let controller = install.controller("a", LARGE).await;
    let alone = repairs(&install, &ensemble, "alone").await;
    drop(controller);

    let _members = create_fleet(&install, &recording, 1999, |index| index % 10 == 0).await;
    println!("One controller with 2,000 resources, a tenth of them frozen, and {LARGE}");
    let controller = at_rest(&install, LARGE, 1999, 1799).await;
    let among = repairs(&install, &ensemble, "among").await;
    print_peaks(&controller, 150.0);
    println!("  a repair, the median of {REPAIRS}: {among:.0} ms, and {alone:.0} ms with no other resource");
    target("times its time alone", among / alone, 2.0);
    hand_over(&install, controller, LARGE, 1999, 1799).await;
}

/// Starts a controller, lets it take in the fleet, and then watches it for a while.
async fn at_rest(install: &Install, flags: &str, resources: usize, healthy: usize) -> Program {
    let (start, controller) = (Instant::now(), install.controller("a", flags).await);
    let mut connections = 0;
    let mut count = || connections = connections.max(controller.connections_to(install.cluster.address()));
    await_count(&controller, HELD, resources, &mut count).await;
    println!("  it held every Lease {:.0?} after its start", start.elapsed());
    // Until the holder of a new Lease may act, and the statuses have stopped changing.
    let mut writes = install.cluster.writes().await;
    loop {
        tokio::time::sleep(SCRAPE_INTERVAL).await;
        count();
        let before = std::mem::replace(&mut writes, install.cluster.writes().await);
        if before.1 == writes.1 || start.elapsed() > PATIENCE {
            break;
        }
    }

    let (start, before, mut scrapes) = (Instant::now(), controller.usage(), tokio::time::interval(SCRAPE_INTERVAL));
    let mut unhealthy = 0.0;
    while scrapes.tick().await.into_std() < start + REST {
        let voters = controller.metric(VOTERS, &[]).await.unwrap_or_default();
        unhealthy = f64::max(unhealthy, (3 * healthy) as f64 - voters);
        count();
    }
    let (time, usage, (renewals, others)) = (start.elapsed(), controller.usage(), install.cluster.writes().await);
    let cores = (usage.cpu - before.cpu).div_duration_f64(time);
    let rate = (renewals - writes.0) as f64 / time.as_secs_f64();
    println!(
        "  at rest for {time:.0?}, and scraped every {SCRAPE_INTERVAL:?}: {cores:.2} cores, {rate:.0} renewals a second"
    );
    target("other writes", (others - writes.1) as f64, 0.0);
    target("healthy voters that a scrape lacked", unhealthy, 0.0);
    target("connections to the API server", connections as f64, 29.0);
    controller
}

fn print_peaks(controller: &Program, most_mib: f64) {
    target("MiB at the peak", controller.usage().peak_mib, most_mib);
    let log = controller.log();
    let is_loss = |line: &&str| line.contains("no longer holding the Lease") || line.contains("was renewed late");
    // The resources of the repairs are deleted, and have other names.
    let lost = log.lines().filter(is_loss).filter(|line| line.contains(&format!("{NAMESPACE}/zk")));
    target("Leases lost or renewed late", lost.count() as f64, 0.0);
}

async fn hand_over(install: &Install, holder: Program, flags: &str, resources: usize, healthy: usize) {
    let standby = install.controller("b", flags).await;
    await_count(&standby, VOTERS, 3 * healthy, || ()).await;
    let start = Instant::now();
    holder.terminate();
    await_count(&standby, HELD, resources, || ()).await;
    let (time, mib) = (start.elapsed(), standby.usage().peak_mib);
    println!("  a standby held every Lease {time:.0?} after SIGTERM, with {mib:.1} MiB at the peak");
}

async fn await_count(controller: &Program, metric: &str, count: usize, mut meanwhile: impl FnMut()) {
    let start = Instant::now();
    while controller.metric(metric, &[]).await < Some(count as f64) {
        assert!(start.elapsed() < PATIENCE, "{metric} has not reached {count}");
        meanwhile();
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// The median time from the creation of a resource until both of its observers vote, in milliseconds.
async fn repairs(install: &Install, ensemble: &Ensemble, prefix: &str) -> f64 {
    let (client, mut times) = (ensemble.client(1).await, Samples::default());
    for round in 0..REPAIRS {
        let name = format!("{prefix}{round}");
        // The holder of a new Lease would wait before it acts.
        let lease = json!({"kind": "Lease", "metadata": {"name": format!("zk-autopilot-{name}")}});
        create(install, "coordination.k8s.io/v1", "leases", lease).await;
        let policy = json!({"stableFor": "1s", "cooldown": "1s"});
        let start = Instant::now();
        create_resource(install, &name, json!({"statefulSet": {"name": "zk"}, "mode": "Repair", "policy": policy}))
            .await;
        times.push(committed(&client, 5).await - start);
        install.await_waiting(&name, "nothing_to_do").await;

        install.kubectl(&format!("delete zke {name}"));
        eventually("the ledger to be free", async || client.delete("/zk-autopilot", None).await.ok()).await;
        for id in [4, 5] {
            ensemble.reconfig(&[ensemble.server_line(id, Role::Observer)], &[]).await.expect("it can be demoted");
            ensemble.await_serving(&[4, 5]).await;
        }
    }
    times.median()
}
