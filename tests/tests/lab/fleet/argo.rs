use std::process::Command;

use serde_json::Value;
use zk_lab::install::Install;
use zk_lab::{eventually_ok, locate};

use crate::controller::{deploy, pods};

fn lua(value: &Value) -> String {
    let table = |items: Vec<String>| format!("{{{}}}", items.join(","));
    let text = |text: &str| format!("'{}'", text.bytes().map(|byte| format!("\\{byte:03}")).collect::<String>());
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(string) => text(string),
        Value::Array(items) => table(items.iter().map(lua).collect()),
        Value::Object(fields) => table(fields.iter().map(|(key, it)| format!("[{}]={}", text(key), lua(it))).collect()),
        plain => plain.to_string(),
    }
}

/// Runs the script as Argo CD does by default: with the resource as `obj`, and none of the optional libraries.
async fn await_health(install: &Install, expected: &str) {
    eventually_ok(expected, async || {
        let resource = serde_json::from_str(&install.kubectl("get zke orders -o json")).unwrap();
        let script = include_str!("../../../../deploy/argocd/health.lua");
        let program = format!(
            "obj = {}\nstring, math = nil, nil\nlocal health = (function() {script} end)()\nio.write(health.status, ': ', health.message)",
            lua(&resource)
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, program).unwrap();
        let output = Command::new(locate("lua", "LUA")).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let health = String::from_utf8(output.stdout).unwrap();
        if health.starts_with(expected) { Ok(()) } else { Err(health) }
    })
    .await;
}

#[tokio::test]
async fn argo_cd_sees_a_drain_a_pause_and_an_outage_for_what_they_are() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(3).start());
    deploy(&install, &ensemble, 3).await;
    let apply = |more: &str| install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, {more}"));
    apply("retire: []");
    await_health(&install, "Progressing: Waiting for the controller").await;
    let _controller = install.controller("a", "").await;
    await_health(&install, "Healthy: Nothing is wrong").await;

    apply("retire: [zk-1, zk-2], policy: {cooldown: 1h}");
    await_health(&install, "Progressing: Take the vote").await;
    assert!(install.command("pause orders").success);
    await_health(&install, "Suspended").await;
    assert!(install.command("resume orders").success);
    apply("retire: [zk-1, zk-2], policy: {cooldown: 0s}");
    await_health(&install, "Healthy: One more failure").await;

    ensemble.kill(1);
    await_health(&install, "Degraded: No member serves writes").await;
}
