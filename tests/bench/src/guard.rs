//! How much the disruption guard adds to an eviction.

use std::time::Instant;

use serde_json::{Value, json};
use zk_lab::install::NAMESPACE;
use zk_lab::{Ensemble, Guarded, Writer};

use crate::controller::DEFAULTS;
use crate::figures::{Samples, target};

const ROUNDS: usize = 200;

/// A budget refuses each eviction after the guard has admitted it, so the same pod serves for every round.
pub async fn run() {
    let lab = Guarded::start(Ensemble::builder(), "disruptionGuard: Disabled", DEFAULTS).await;
    let _writer = Writer::start(&lab.ensemble);
    lab.install.kubectl("create poddisruptionbudget zk --selector app=zk --max-unavailable 0");
    lab.install.kubectl(r#"patch pdb zk --subresource status --type merge -p {"status":{"observedGeneration":1}}"#);
    let off = evictions(&lab).await;
    lab.apply("disruptionGuard: Deny").await;
    let on = evictions(&lab).await;
    assert!(lab.install.status("orders").await.is_ok_and(|status| status["stops"].is_array()), "no record was taken");
    lab.install.kubectl("delete validatingwebhookconfiguration zk-autopilot-guard");
    let bare = evictions(&lab).await.median();
    println!(
        "What the guard adds to {ROUNDS} evictions, with its probe and its record; without it one takes {bare:.1} ms"
    );
    target("ms at the median", on.median() - bare, 50.0);
    target("ms at the 99th percentile", on.percentile(99) - bare, 50.0);
    target("ms at the median for a pod that is not guarded", off.median() - bare, 50.0);
}

async fn evictions(lab: &Guarded) -> Samples {
    let body = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "zk-0"}}).to_string();
    let mut samples = Samples::default();
    for _ in 0..ROUNDS {
        let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/zk-0/eviction");
        let start = Instant::now();
        let refusal = lab.install.post(path, &body).await.map(|reply: Value| reply.to_string());
        samples.push(start.elapsed());
        assert!(refusal.as_ref().is_err_and(|why| why.contains("disruption budget")), "{refusal:?}");
    }
    samples
}
