//! The timeline in `/history.json`, in the log and in `zk-autopilot history`.

use serde_json::Value;
use zk_lab::install::{Install, text};
use zk_lab::{Ensemble, Output, Program, eventually_ok};

use crate::autopilot::{await_applied, await_looks, await_waiting, ledger, run};

const THREE: [u32; 3] = [1, 2, 3];

pub async fn served(program: &Program) -> Value {
    serde_json::from_str::<Value>(&program.get("/history.json").await.1).unwrap()["ensembles"][0].clone()
}

fn printed(output: &Output) -> Value {
    serde_json::from_str(&output.stdout).unwrap_or_default()
}

/// The messages of the events of one kind, less those of their ends.
pub fn messages<'a>(history: &'a Value, kind: &str) -> Vec<&'a str> {
    let events = history["events"].as_array().into_iter().flatten();
    events.filter(|it| it["kind"] == kind && it["end"] == false).map(|it| text(&it["message"])).collect()
}

/// The first history for which `wanted` holds.
pub async fn await_history(what: &str, read: impl AsyncFn() -> Value, wanted: impl Fn(&Value) -> bool) -> Value {
    eventually_ok(&format!("the history to show {what}"), async || {
        let history = read().await;
        if wanted(&history) { Ok(history) } else { Err(format!("{history:#}")) }
    })
    .await
}

pub async fn await_event(install: &Install, kind: &str, part: &str) {
    let read = async || printed(&install.command("history orders --json"));
    await_history(part, read, |history| messages(history, kind).iter().any(|message| message.contains(part))).await;
}

fn outages(history: &Value) -> Vec<&Value> {
    history["incidents"].as_array().into_iter().flatten().filter(|it| it["health"] == "critical").collect()
}

fn has_outage(history: &Value, is_over: bool) -> bool {
    outages(history).last().is_some_and(|it| it["ended"].is_string() == is_over)
}

#[tokio::test]
async fn on_hosts_an_outage_is_one_incident_for_the_exporter_each_copy_and_the_ledger() {
    let (ensemble, state) = (Ensemble::divergent().await, tempfile::tempdir().unwrap());
    let members = ensemble.addresses(&THREE);
    let history = |flags: &[&str]| Program::run("zk-autopilot", [&["history", "--members", &members], flags].concat());
    let refusal = history(&[]);
    assert!(refusal.code == 69 && refusal.stderr.contains("no such znode"), "{refusal:?}");

    let flags = format!("--local.state {0}/kept --pause-file {0}/pause", state.path().display());
    let copy = run(&ensemble, &THREE, &format!("--mode repair {flags}")).await;
    await_applied(&copy, "add", 2).await;
    await_waiting(&copy, "nothing_to_do").await;
    let other = run(&ensemble, &THREE, "--mode repair").await;
    let exporter = Program::serve("zk-exporter", ["--members", &members], &[]).await;
    let has_change = |it: &Value| messages(it, "config").iter().any(|message| message.contains("Added: server.3="));
    await_history("what the first copy has seen", async || served(&other).await, has_change).await;
    served(&exporter).await;

    let leader = ensemble.leader().await;
    let lost = [leader, leader % 3 + 1];
    lost.into_iter().for_each(|id| ensemble.kill(id));
    for program in [&copy, &other, &exporter] {
        await_history("the outage", async || served(program).await, |it| has_outage(it, false)).await;
    }
    let refusal = history(&[]);
    assert!(refusal.code == 69 && refusal.stderr.contains("/history.json"), "{refusal:?}");
    let status: Value = serde_json::from_str(&exporter.get("/status.json").await.1).unwrap();
    assert!(status["ensembles"][0]["findings_since"]["member_down"].is_string(), "{status}");

    lost.into_iter().for_each(|id| ensemble.restart(id));
    for program in [&copy, &other, &exporter] {
        await_history("its end", async || served(program).await, |it| has_outage(it, true)).await;
        ["was elected", "is down", "is back, after", "The incident is over"]
            .into_iter()
            .for_each(|part| assert!(program.log().contains(part), "{part}: {}", program.log()));
    }
    let stored = await_history("its end", async || printed(&history(&["--json"])), |it| has_outage(it, true)).await;
    let [outage] = outages(&stored)[..] else { panic!("{stored:#}") };
    assert!(outage["cause"] == "quorum_lost" && outage["seconds_without_quorum"].as_u64() > Some(0), "{outage:#}");
    assert_eq!(messages(&stored, "gap"), [""; 0]);
    let shown = history(&[]).stdout;
    for part in ["INCIDENT, critical: The quorum is lost", "Steps applied: add ", "At present it is HEALTHY"] {
        assert!(shown.contains(part), "{part}: {shown}");
    }
    assert_eq!(ledger(&ensemble, leader).await.unwrap()["format"], 1, "release 0.1 can still use it");

    // Neither may open a session, so the ledger is of no help.
    other.terminate();
    assert!(copy.terminate().success());
    std::fs::write(state.path().join("pause"), "").unwrap();
    for (restarts, mode) in [(1, "repair"), (2, "observe")] {
        let copy = run(&ensemble, &THREE, &format!("--mode {mode} {flags}")).await;
        await_looks(&copy, 2).await;
        let status: Value = serde_json::from_str(&copy.get("/status.json").await.1).unwrap();
        let steps = status["ensembles"][0]["autopilot"]["recent_steps"].as_array().unwrap();
        assert_eq!(steps.iter().filter(|it| it["step"] == "add" && it["outcome"] == "applied").count(), 2);
        let history = served(&copy).await;
        assert_eq!([outages(&history).len(), messages(&history, "pause").len()], [1, 1], "{history:#}");
        assert_eq!(messages(&history, "gap").len(), restarts, "{history:#}");
        assert!(copy.terminate().success());
    }

    let file = state.path().join("kept/timeline.json");
    std::fs::write(&file, "{").unwrap();
    let copy = run(&ensemble, &THREE, &flags).await;
    await_looks(&copy, 2).await;
    assert!(copy.terminate().success() && copy.log().contains("timeline.json: it is not JSON"), "{}", copy.log());
    assert_eq!(std::fs::read_to_string(file).unwrap(), "{");
}

#[tokio::test]
async fn under_the_controller_an_incident_outlasts_a_failover_and_a_restart() {
    const FLAGS: &str = "--allow-members 127.*";
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(3));
    install.apply("orders", &format!("members: ['{}']", ensemble.addresses(&THREE)));
    let stored = async || printed(&install.command("history orders --json"));
    let holder = install.controller("a", FLAGS).await;
    install.await_waiting("orders", "nothing_to_do").await;

    [2, 3].into_iter().for_each(|id| ensemble.kill(id));
    let began = outages(&await_history("the outage", stored, |it| has_outage(it, false)).await)[0]["began"].clone();
    let status = install.command("status orders").stdout;
    assert!(status.contains("quorum_lost, since 2") && status.contains("No timer ends it."), "{status}");
    let standby = install.controller("b", FLAGS).await;
    let is_seamless =
        |it: &Value| outages(it).first().is_some_and(|it| it["began"] == began && it["has_gaps"] == false);
    await_history("the holder's part", async || served(&standby).await, is_seamless).await;
    holder.kill();
    [2, 3].into_iter().for_each(|id| ensemble.restart(id));
    let history = await_history("its end", stored, |it| has_outage(it, true)).await;
    assert_eq!((&outages(&history)[0]["began"], messages(&history, "gap").len()), (&began, 0), "{history:#}");

    assert!(standby.terminate().success());
    ensemble.restart(ensemble.leader().await);
    ensemble.await_serving(&THREE).await;
    let successor = install.controller("c", FLAGS).await;
    let later = await_history("a gap", stored, |it| messages(it, "gap").len() == 1).await;
    assert_eq!(outages(&later), outages(&history));
    assert_eq!(messages(&later, "election").len(), messages(&history, "election").len() + 1, "{later:#}");
    assert_eq!(outages(&served(&successor).await), outages(&history));
}

#[tokio::test]
async fn a_crd_that_has_no_timeline_causes_a_warning_and_no_stream_of_writes() {
    let (install, ensemble) = tokio::join!(Install::without_crd(), Ensemble::start(1));
    let crd = Program::run("zk-autopilot", ["crd"]).stdout;
    install.cluster.apply(&crd.replace(" timeline:", " other:"));
    install.apply("orders", &format!("members: ['{}']", ensemble.address(1)));
    let controller = install.controller("a", "--allow-members 127.*").await;
    controller.await_log("the timeline is not stored").await;
    let writes = async || install.cluster.requests("zookeeperensembles", "status", &["PUT"]).await;
    let before = writes().await;
    await_looks(&controller, 15).await;
    assert!(writes().await <= before + 1);
}
