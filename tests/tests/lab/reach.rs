//! Real servers with weights, and with an AdminServer on HTTPS.

use zk_lab::{Authority, Ensemble, Role};
use zookeeper_client::EnsembleUpdate;

use crate::servers::await_verdict;

#[tokio::test]
async fn a_heavy_member_is_a_quorum_alone_and_the_light_ones_together_are_none() {
    let ensemble = Ensemble::builder().property("zookeeper.admin.enableServer", "true").start().await;
    let servers = [1, 2, 3].map(|id| ensemble.server_line(id, Role::Voter));
    let lines = servers.iter().map(String::as_str).chain(["group.1=1:2:3", "weight.1=10", "weight.2=1", "weight.3=1"]);
    ensemble.client(1).await.update_ensemble(EnsembleUpdate::New { ensemble: lines }, None).await.unwrap();
    let members = format!("--members {}", ensemble.addresses(&[1, 2, 3]));
    await_verdict(&members, "held 3/3 [no_failure_tolerance]").await;

    ensemble.kill(1);
    await_verdict(&members, "lost 0/3 [quorum_lost member_down]").await;
    ensemble.kill(2);
    ensemble.kill(3);
    ensemble.restart(1);
    // The AdminServer shows no weights, so by its view this leader has too few followers.
    for args in [members.clone(), format!("{members} --admin.port 8080 --admin.only")] {
        await_verdict(&args, "held 1/3 [member_down no_failure_tolerance]").await;
    }
}

#[tokio::test]
async fn the_admin_server_is_verified_over_https_under_the_server_name() {
    let (authority, stranger) = (Authority::default(), Authority::default());
    let file = |name, contents: &str| authority.file(name, contents).display().to_string();
    let (identity, ca) = (authority.issue(&["zk.test"]), file("ca.pem", authority.certificate()));
    let ensemble = Ensemble::builder()
        .voters(1)
        .property("zookeeper.admin.enableServer", "true")
        .property("zookeeper.admin.portUnification", "true")
        .property("zookeeper.admin.commandURL", "/zk/admin")
        .property("zookeeper.ssl.quorum.keyStore.location", &file("admin.pem", &(identity.key + &identity.certificate)))
        .property("zookeeper.ssl.quorum.trustStore.location", &ca)
        .start()
        .await;
    let admin = "--admin.port 8080 --admin.only --admin.tls --admin.path /zk/admin --tls.server-name zk.test";
    let args = |ca| format!("--members {} {admin} --timeout 20s --tls.ca-file {ca}", ensemble.address(1));
    await_verdict(&args(ca), "held 1/1 [no_failure_tolerance]").await;
    let other = args(file("other.crt", stranger.certificate()));
    let json = await_verdict(&other, "unknown 0/1 [quorum_unknown member_down]").await;
    assert_eq!(json["members"][0]["errors"]["srvr"]["reason"], "tls");
}
