//! Members that are reached over TLS, and that take a reconfig only from the super user.

use zk_lab::{Authority, Outage};

use super::{THREE, assert_says, dynamic};
use crate::security::{PASSWORD, with_acls};

#[tokio::test]
async fn a_recovery_over_tls_that_lacks_the_right_to_reconfig_says_so_and_carries_on_with_it() {
    let authority = Authority::default();
    let mut outage = Outage::start(with_acls(dynamic()).tls(&authority, &["zk.test"])).await;
    let (ensemble, tls) = (outage.ensemble.clone(), authority.client_flags("zk.test"));
    let tls = tls.each_ref().map(String::as_str);
    outage.port = 2281;
    assert_says(&outage.offer(&[])["refusal"], &["serving unseen", "TLS"]);

    // Host 3 is lost, and 4 replaces it.
    outage.stop_all(1).await;
    ensemble.start_with(4, &[1, 2, 4], &[]);
    ensemble.wipe(4);
    outage.members = vec![1, 2, 4];
    let gone = ensemble.ip(3);
    let flags = [&tls[..], &["--gone", &gone]].concat();
    let (_, id) = outage.proposal(&flags).await;
    let unauthorized = outage.spawn(&[&flags[..], &["--approve", &id]].concat());
    unauthorized.await_output("superDigest").await;
    drop(unauthorized);

    let digest = authority.file("digest", &format!("super:{PASSWORD}\n")).display().to_string();
    let output = outage.approve(&id, &[&flags[..], &["--digest-file", &digest]].concat()).await;
    assert!(output.contains("Recovered.") && !output.contains(PASSWORD), "{output}");
    let config = ensemble.committed().await;
    assert!(config.voters == [&THREE[..], &[4]].concat() && config.lines.iter().all(|it| it.ends_with(":2181")));
    outage.finish(&[1, 2, 4]).await;
}
