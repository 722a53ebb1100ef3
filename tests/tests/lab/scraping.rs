//! Scrapes that need more of the lab than a listener: a TLS ensemble, or an API server.

use zk_lab::install::{Install, NAMESPACE, manifest};
use zk_lab::{Authority, Ensemble, Program, StandIn, Visitor};

#[tokio::test]
async fn the_old_exporters_tls_flags_reach_an_ensemble_that_demands_a_certificate() {
    let authority = Authority::default();
    let ensemble = Ensemble::builder().voters(3).tls(&authority, &["zk.test"]).start().await;
    let hosts = [1, 2, 3].map(|id| format!("{}:2281", ensemble.ip(id))).join(",");
    for (name, issuer, up) in [("known", &authority, 3), ("stranger", &Authority::default(), 0)] {
        let identity = issuer.issue(&["client"]);
        let file = |kind: &str, pem: &str| authority.file(&format!("{name}.{kind}"), pem).display().to_string();
        let (cert, key) = (file("crt", &identity.certificate), file("key", &identity.key));
        let args =
            format!("-zk-hosts {hosts} -timeout 10 -zk-tls-auth -zk-tls-auth-cert {cert} -zk-tls-auth-key {key}");
        let exporter = Program::launch("zk-exporter", args.split_whitespace(), &[], "-listen").await;
        exporter.await_metric("zk_up", &[], up).await;
    }
}

#[tokio::test]
async fn the_controller_serves_one_namespaces_ensemble_or_all_of_a_name() {
    let (install, member) = (Install::new().await, StandIn::start().await);
    let spec = format!("members: ['{}']", member.address());
    install.cluster.create_namespace("test").await;
    install.cluster.apply(&manifest("orders", &spec).replace(NAMESPACE, "test"));
    install.apply("orders", &spec);
    install.apply("kafka", &spec);
    let controller = install.controller("a", "--allow-members 127.*").await;
    controller.await_metric("zookeeper_member_up", &[], 3).await;

    let scrape = async |name: &str| {
        let reply = Visitor::plain(&controller).await.get(&format!("/metrics?ensemble={name}"), &[]).await.unwrap();
        let up = |namespace| reply.metric("zookeeper_member_up", &[("ensemble_namespace", namespace)]);
        (reply.status, up(NAMESPACE), up("test"))
    };
    assert_eq!(scrape("prod/orders").await, (200, Some(1.0), None));
    assert_eq!(scrape("test%2Forders").await, (200, None, Some(1.0)));
    assert_eq!(scrape("orders").await, (200, Some(1.0), Some(1.0)));
    assert_eq!(scrape("test/kafka").await, (404, None, None));
}
