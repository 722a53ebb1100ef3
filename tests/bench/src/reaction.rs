//! How soon a controller with its default flags takes a step, and shows a change in the status.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use zk_lab::install::{Install, NAMESPACE};
use zk_lab::{Ensemble, Role, eventually};
use zookeeper_client::Client;

use crate::controller::{DEFAULTS, three_pods};
use crate::figures::{Samples, target};

const ROUNDS: u32 = 7;
/// Long enough to begin the pause in.
const COOLDOWN: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_secs(7);
const INTERVAL: Duration = Duration::from_secs(5);
const TOKEN: &str = "token-of-the-benchmark";

/// Two observers wait for an alert. The first gets its vote when that arrives, and the second when a pause ends,
/// which is the one timer whose end is known outside the controller.
pub async fn steps() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::builder().observers(2).start());
    let token = tempfile::NamedTempFile::new().expect("cannot make a temporary file");
    std::fs::write(&token, TOKEN).expect("cannot write the token");
    let flags = format!("{DEFAULTS} --allow-members 127.* --alert-token-file {}", token.path().display());
    let controller = install.controller("a", &flags).await;
    let (members, client) = (ensemble.addresses(&[1, 2, 3, 4, 5]), ensemble.client(1).await);

    let [mut after_alert, mut after_due, mut bare] = std::array::from_fn(|_| Samples::default());
    for round in 0..ROUNDS {
        let name = format!("round{round}");
        let policy = format!("{{stableFor: 500ms, cooldown: {COOLDOWN:?}}}");
        install.apply(&name, &format!("members: ['{members}'], mode: OnAlert, policy: {policy}"));
        // The holder of a new Lease waits before it acts, and then makes the ledger first.
        let is_ready = |status: &Value| status["historyId"].is_string() && status["waiting"]["reason"] == "no_alert";
        install.await_status(&name, "that only an alert is lacking", is_ready).await;
        let labels = json!({"ensemble": name, "ensemble_namespace": NAMESPACE});
        let alert = json!({"status": "firing", "labels": labels, "startsAt": Timestamp::now(), "fingerprint": name});
        let (body, bearer) = (json!({"version": "4", "alerts": [alert]}).to_string(), format!("Bearer {TOKEN}"));

        let (commit, headers) = (committed(&client, 4), [("Authorization", &*bearer)]);
        let posted = Instant::now();
        let (first, (code, _)) = tokio::join!(commit, controller.request("POST", "/alerts", &headers, &body));
        assert_eq!(code, 200);
        after_alert.push(first - posted);
        let (due, until) = (Instant::now() + PAUSE, Timestamp::now() + PAUSE);
        install.kubectl(&format!("annotate zke {name} zk-autopilot.dev/pause-until={until}"));
        after_due.push(committed(&client, 5).await.checked_duration_since(due).expect("no step is taken in a pause"));
        install.await_waiting(&name, "nothing_to_do").await;

        install.kubectl(&format!("delete zke {name}"));
        eventually("the ledger to be free", async || client.delete("/zk-autopilot", None).await.ok()).await;
        for id in [4, 5] {
            let start = Instant::now();
            ensemble.reconfig(&[ensemble.server_line(id, Role::Observer)], &[]).await.expect("it can be demoted");
            bare.push(start.elapsed());
            ensemble.await_serving(&[4, 5]).await;
        }
    }
    println!("Until a reconfig is committed, the median of {ROUNDS}; a bare client takes {:.1} ms", bare.median());
    target("ms from an alert", after_alert.median(), 250.0);
    target("ms from a step falling due", after_due.median(), 250.0);
}

/// When the config came to have this many voters.
pub async fn committed(client: &Client, voters: usize) -> Instant {
    loop {
        let (config, _, watch) = client.get_and_watch_data("/zookeeper/config").await.expect("the config can be read");
        if String::from_utf8_lossy(&config).matches(":participant").count() == voters {
            return Instant::now();
        }
        tokio::time::timeout(Duration::from_secs(60), watch.changed()).await.expect("no reconfig within a minute");
    }
}

pub async fn status() {
    let (install, ensemble) = tokio::join!(Install::new(), three_pods());
    let cluster = &install.cluster;
    cluster.create_stateful_set(NAMESPACE, "zk", 3).await;
    for id in 1..=3 {
        cluster.create_pod(NAMESPACE, "zk", id - 1, ensemble.ip(id)).await;
    }
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", DEFAULTS).await;
    let await_health = async || install.await_status("orders", "health", |it| it["healthyVoters"] == 3).await;

    let [mut after_event, mut after_loss, mut bare] = std::array::from_fn(|_| Samples::default());
    for round in 0..ROUNDS {
        await_health().await;
        // The losses are spread evenly between two probes, so that the worst case is among them.
        tokio::time::sleep(INTERVAL * round / ROUNDS).await;
        let start = Instant::now();
        [1, 2].into_iter().for_each(|id| ensemble.kill(id));
        after_loss.push(shown(&install, start, |status| status["quorum"] == "lost").await);
        [1, 2].into_iter().for_each(|id| ensemble.restart(id));
        ensemble.await_serving(&[1, 2, 3]).await;
        await_health().await;

        let start = Instant::now();
        cluster.delete_pod(NAMESPACE, "zk", 2).await;
        bare.push(start.elapsed());
        after_event.push(shown(&install, start, |status| status["members"][2]["state"] == "down").await);
        cluster.create_pod(NAMESPACE, "zk", 2, ensemble.ip(3)).await;
    }
    println!("Until the status shows it, the worst of {ROUNDS}; a bare write to the API takes {:.1} ms", bare.median());
    let most = (INTERVAL.as_millis() + 1000) as f64;
    target(&format!("ms from a pod event (median {:.0})", after_event.median()), after_event.percentile(100), most);
    target(&format!("ms from a lost quorum (median {:.0})", after_loss.median()), after_loss.percentile(100), most);
}

/// Polls faster than the lab's own waits do.
async fn shown(install: &Install, since: Instant, shows: impl Fn(&Value) -> bool) -> Duration {
    while !install.status("orders").await.is_ok_and(|status| shows(&status)) {
        assert!(since.elapsed() < Duration::from_secs(60), "the status never showed it");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    since.elapsed()
}
