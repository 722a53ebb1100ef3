//! The manual's commands for hosts, on a real ensemble.

use std::fs;
use std::sync::Arc;

use zk_lab::{Authority, Ensemble, Supervisor, eventually};

use super::{Shell, blocks, runnable};
use crate::autopilot::ledger;

/// What is right to say of a healthy ensemble of the lab.
const ANSWERS: &[(&str, i32, &str)] = &[
    ("zk-exporter audit", 1, "open_reconfig"),
    ("zk-autopilot approve", 69, "propos"),
    ("zk-autopilot mend", 0, "Nothing was changed"),
    ("zk-autopilot recover", 69, "nothing to recover"),
];

#[tokio::test]
async fn the_commands_for_hosts_work() {
    let authority = Authority::default();
    let ensemble = Arc::new(Ensemble::builder().tls(&authority, &["zk"]).start().await);
    let (supervisor, home) = (Supervisor::new(ensemble.clone()), ensemble.conf_dir(1));
    let (client, server) = (authority.issue(&["client"]), authority.issue(&["localhost"]));
    for (name, text) in [
        ("ca.crt", authority.certificate()),
        ("client.crt", &client.certificate),
        ("client.key", &client.key),
        ("server.crt", &server.certificate),
        ("server.key", &server.key),
        ("tokens", "0123456789abcdef0123456789abcdef"),
    ] {
        fs::write(home.join(name), text).unwrap();
    }
    let shell = Shell::new(format!(
        "cd '{}'; export ZK_AUTOPILOT_OWNER=prod/zk ZK_AUTOPILOT_WEB_LISTEN_ADDRESS=127.0.0.1:0 \
         ZK_EXPORTER_WEB_LISTEN_ADDRESS=127.0.0.1:0",
        home.display()
    ));
    // Every member is on this machine, with a folder for a host.
    shell.add_program("ssh", r#"export ZK_HOST=$1; shift; cd "../../${ZK_HOST##*.}/conf" && exec "$@""#);
    shell.add_program("sudo", r#"exec "$@""#);
    let [stop, start] = ["stop", "start"].map(|verb| supervisor.command_for_host(verb));
    shell.add_program("systemctl", &format!("[ $1 = start ] || {{ {stop}; }}; [ $1 = stop ] || {{ {start}; }}"));
    shell.add_program("openssl", "echo 0123456789abcdef0123456789abcdef");
    let localise = |text: &str| {
        let text = text.replace("/etc/zookeeper/conf/", "").replace("/var/lib/zk-autopilot", "zoo.cfg.autopilot");
        (1..=5)
            .fold(text.replace(":9141", "127.0.0.1:0"), |text, id| text.replace(&format!("zk{id}"), &ensemble.ip(id)))
    };

    let configs: Vec<_> = blocks("yaml\n").into_iter().filter(|block| block.starts_with("ensembles:")).collect();
    let exporters = configs.iter().enumerate().map(|(number, config)| {
        fs::write(home.join(format!("{number}.yaml")), localise(config)).unwrap();
        format!("zk-exporter --config {number}.yaml")
    });
    let commands: Vec<_> = runnable().1.into_iter().chain(exporters).collect();
    assert!(commands.len() > 25 && !configs.is_empty(), "{commands:#?}");
    for command in commands.iter().map(|command| localise(command)) {
        let is_run = command.starts_with("zk-autopilot run") && !command.contains("--help");
        if is_run || command.starts_with("zk-exporter -") {
            let service = shell.start(&format!("exec {command}"));
            service.await_output("listening").await;
            if is_run {
                service.await_output("is the leader").await;
                eventually("a ledger", async || ledger(&ensemble, 1).await).await;
            }
            // One that is killed may leave the lock to its session's timeout, and the next command would find it.
            assert!(service.terminate(), "{command}");
        } else if command.contains("--tls.ca-file") {
            shell.expect(&format!("{command} --tls.server-name zk"), ANSWERS).await;
        } else {
            shell.expect(&command, ANSWERS).await;
        }
    }
    assert_eq!(ensemble.stopped().len(), 4, "one roll, and one restart under the lock");
}
