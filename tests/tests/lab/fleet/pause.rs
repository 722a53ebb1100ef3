use zk_lab::Ensemble;
use zk_lab::install::{Install, text};

use super::QUICK;
use crate::autopilot::{await_looks, await_waiting, ledger, run};
use crate::controller::{deploy, pods};

#[tokio::test]
async fn a_pause_outlasts_a_sync_and_the_fleets_limit_outranks_the_resource() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().divergent().start());
    deploy(&install, &ensemble, 3).await;
    let sync = || install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, {QUICK}"));
    sync();
    let limited = install.controller("a", "--max-mode observe").await;
    assert_eq!(install.await_waiting("orders", "observe_mode").await["mode"], "Observe");
    assert!(install.command("scale orders --to 1").stderr.contains("--max-mode"));
    assert!(limited.terminate().success());

    assert!(install.command("pause orders").success);
    sync();
    let controller = install.controller("b", "").await;
    install
        .await_status("orders", "the plan", |it| it["waiting"]["reason"] == "paused" && it["nextStep"]["step"] == "add")
        .await;
    controller.await_metric("zookeeper_autopilot_paused", &[], 1).await;
    await_looks(&controller, 30).await;
    install.kubectl("annotate zke orders --overwrite zk-autopilot.dev/pause-until=tomorrow");
    install
        .await_status("orders", "the cause", |it| text(&it["waiting"]["message"]).contains("neither forever nor"))
        .await;
    assert_eq!((ensemble.committed().await.voters, ledger(&ensemble, 1).await), (vec![1], None));

    assert_eq!(install.command("pause orders --until 2001-01-01T00:00:00Z").code, 64);
    assert!(install.command("pause orders --for 2s").success);
    ensemble.await_config(&[1, 2, 3], &[]).await;
    assert!(install.command("pause orders --for 1h").success);
    let status = install.await_waiting("orders", "paused").await;
    assert!(status["timeline"]["wait"]["until"].is_string(), "{status:#}");
    assert!(install.command("resume orders").success);
    install.await_waiting("orders", "nothing_to_do").await;
    controller.await_metric("zookeeper_autopilot_paused", &[], 0).await;
}

#[tokio::test]
async fn a_pause_ends_at_its_time_and_not_at_the_next_probe() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(3));
    install.apply("orders", &format!("members: ['{}']", ensemble.addresses(&[1, 2, 3])));
    assert!(install.command("pause orders").success);
    let _controller = install.controller("a", "--allow-members 127.* --interval 10m").await;
    install.await_waiting("orders", "paused").await;
    assert!(install.command("pause orders --for 3s").success);
    install.await_waiting("orders", "nothing_to_do").await;
}

#[tokio::test]
async fn run_takes_no_step_while_its_pause_file_exists() {
    let (ensemble, file) = (Ensemble::divergent().await, tempfile::NamedTempFile::new().unwrap());
    let autopilot = run(&ensemble, &[1, 2, 3], &format!("--mode repair --pause-file {}", file.path().display())).await;
    await_waiting(&autopilot, "paused").await;
    await_looks(&autopilot, 15).await;
    assert_eq!((ensemble.committed().await.voters, ledger(&ensemble, 1).await), (vec![1], None));
    drop(file);
    ensemble.await_config(&[1, 2, 3], &[]).await;
}

#[tokio::test]
async fn a_recovery_holds_the_controller_back_until_its_annotation_goes() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().divergent().start());
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, canary: true, {QUICK}"));
    install.kubectl("annotate zke orders zk-autopilot.dev/recovery=");
    let controller = install.controller("a", "").await;
    let status = install.await_waiting("orders", "recovering").await;
    assert!(text(&status["waiting"]["message"]).contains("`zk-autopilot recover orders -n prod` command again"));
    let zxid = ensemble.zxid(1).await;
    await_looks(&controller, 30).await;
    assert!(install.status("orders").await.unwrap()["nextStep"].is_null() && ensemble.zxid(1).await == zxid);

    install.kubectl("annotate zke orders zk-autopilot.dev/recovery-");
    ensemble.await_config(&[1, 2, 3], &[]).await;
}
