//! A new server line has the shape of the others, on real servers.

use zk_lab::{Authority, Ensemble, Role, eventually};

use crate::autopilot::{await_applied, await_waiting, run, run_at, steps};
use crate::security::secure_members;

#[tokio::test]
async fn a_plaintext_port_that_the_others_keep_on_loopback_stays_there() {
    // The members share this machine, so one more address of their subnet stands in for 127.0.0.1.
    let private =
        |it: &Ensemble, id, role| format!("server.{id}={}:2888:3888:{role};{}:1218{id}", it.ip(id), it.ip(50));
    let authority = Authority::default();
    let ensemble = Ensemble::builder().voters(2).server_lines(private).tls(&authority, &["zk.test"]).spawn().await;
    let identity = authority.issue(&["client"]);
    let flags = format!(
        "--mode repair --tls.insecure-skip-verify --tls.cert-file {} --tls.key-file {}",
        authority.file("client.crt", &identity.certificate).display(),
        authority.file("client.key", &identity.key).display()
    );
    let autopilot = run_at(secure_members(&ensemble).trim_start_matches("--members "), &flags).await;
    autopilot.await_metric("zookeeper_ensemble_healthy_voters", &[], 2).await;

    ensemble.start_with(3, &[1, 2], &[3]);
    await_applied(&autopilot, "add", 1).await;
    let has_all = async || ensemble.stored_configs(1).into_iter().find(|it| it.config.voters == [1, 2, 3]);
    let stored = eventually("member 1 to store the new config", has_all).await;
    assert_eq!(stored.config.lines[2], ensemble.server_line(3, Role::Voter));
}

#[tokio::test]
async fn beside_lines_with_two_addresses_it_waits_and_writes_none_with_one() {
    let two = |it: &Ensemble, id, role| {
        format!("server.{id}={}:2888:3888|{}:2888:3888:{role};{}", it.ip(id), it.ip(id + 50), it.address(id))
    };
    let builder = Ensemble::builder().voters(2).server_lines(two).property("zookeeper.multiAddress.enabled", "true");
    let ensemble = builder.start().await;
    ensemble.start_with(3, &[1, 2], &[3]);
    let autopilot = run(&ensemble, &[1, 2, 3], "--mode repair").await;
    await_waiting(&autopilot, "unusable_address").await;
    autopilot.await_log("add it with `reconfig -add`").await;
    assert_eq!((steps(&autopilot, &[]).await, ensemble.committed().await.voters), (0, vec![1, 2]));
}
