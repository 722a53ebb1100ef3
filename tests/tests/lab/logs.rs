//! The log as JSON.

use serde_json::Value;
use zk_lab::{Program, StandIn};

fn records(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[tokio::test]
async fn every_line_of_a_json_log_is_an_object_with_the_fields_of_its_event() {
    let member = StandIn::start().await;
    let members = member.address();
    let exporter = Program::serve("zk-exporter", ["--members", &members, "--log-format", "json"], &[]).await;
    let variable = [("ZK_AUTOPILOT_LOG_FORMAT", "json")];
    let autopilot = Program::serve("zk-autopilot", ["run", "--members", &members], &variable).await;
    autopilot.await_log(r#""reason":"#).await;
    for program in [exporter, autopilot] {
        program.terminate();
        let records = records(&program.log());
        assert!(records.iter().all(|record| record["timestamp"].is_string()), "{records:?}");
        assert!(records.iter().any(|it| it["level"] == "INFO" && it["message"] == "stopping"), "{records:?}");
    }
}

#[test]
fn a_failure_to_start_is_in_the_json_log_too() {
    let output = Program::run("zk-exporter", ["--config", "/no/such/file", "--log.format", "json"]);
    let [record] = &records(&output.stderr)[..] else { panic!("{output:?}") };
    assert_eq!((output.code, &record["level"]), (64, &"ERROR".into()));
    assert!(record["message"].as_str().unwrap().contains("/no/such/file"), "{record}");
}
