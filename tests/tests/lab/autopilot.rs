//! The autopilot as the scenarios run it.

use serde_json::Value;
use zk_lab::install::{text, with_defaults};
use zk_lab::{Ensemble, Program, eventually, eventually_ok};

/// `zk-autopilot run` on these members, with short timers.
pub async fn run(ensemble: &Ensemble, ids: &[u32], flags: &str) -> Program {
    run_at(&ensemble.addresses(ids), flags).await
}

pub async fn run_at(members: &str, flags: &str) -> Program {
    let args = with_defaults(flags, "--stable-for 500ms --cooldown 200ms");
    Program::serve("zk-autopilot", ["run", "--members", members].into_iter().chain(args), &[]).await
}

pub async fn await_waiting(autopilot: &Program, reason: &str) {
    autopilot.await_metric("zookeeper_autopilot_waiting", &[("reason", reason)], 1).await;
}

/// Lets it look this many more times, and so have as many chances to do something.
pub async fn await_looks(autopilot: &Program, looks: u32) {
    let count = async || autopilot.metric("zookeeper_autopilot_assessments_total", &[]).await.unwrap_or(0.0);
    let goal = count().await + f64::from(looks);
    eventually("the autopilot to look again", async || (count().await >= goal).then_some(())).await;
}

/// The steps that it has tried and that have these labels.
pub async fn steps(autopilot: &Program, labels: &[(&str, &str)]) -> u32 {
    autopilot.metric("zookeeper_autopilot_steps_total", labels).await.unwrap() as u32
}

/// A step is counted a moment after the config shows it.
pub async fn await_applied(autopilot: &Program, step: &str, count: u32) {
    autopilot.await_metric("zookeeper_autopilot_steps_total", &[("step", step), ("outcome", "applied")], count).await;
}

/// `/zk-autopilot`, as this member has it.
pub async fn ledger(ensemble: &Ensemble, id: u32) -> Option<Value> {
    let client = ensemble.client(id).await;
    serde_json::from_slice(&client.get_data("/zk-autopilot").await.ok()?.0).ok()
}

/// Waits until the ledger's steps are exactly these, each as `step id outcome`.
pub async fn await_history(ensemble: &Ensemble, expected: &[&str]) -> Value {
    eventually_ok(&format!("the history {expected:?}"), async || {
        let ledger = ledger(ensemble, ensemble.leader().await).await.ok_or("there is no ledger")?;
        let line = |step: &Value| format!("{} {} {}", text(&step["step"]), step["ids"][0], text(&step["outcome"]));
        let found: Vec<_> = ledger["steps"].as_array().unwrap().iter().map(line).collect();
        if found == expected { Ok(ledger) } else { Err(format!("{found:?}")) }
    })
    .await
}
