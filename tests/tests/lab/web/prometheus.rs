//! A real Prometheus scrapes the exporter on a real ensemble.

use serde_json::json;
use zk_lab::{Authority, Ensemble, Prometheus, Visitor};
use zookeeper_client::{Acls, CreateMode};

use super::{File, start, tls};

#[tokio::test]
async fn new_queries_and_old_alerts_follow_an_ensemble_through_an_outage() {
    let ensemble = Ensemble::start(3).await;
    let client = ensemble.client(1).await;
    for path in ["/é", "/a-b", "/a_b", "/with space", "/q\"u\\o{t=\"e\"}"] {
        client.create(path, b"data", &CreateMode::Persistent.with_acls(Acls::anyone_all())).await.unwrap();
    }
    drop(client);

    let authority = Authority::default();
    let ((tls, _files), identity) =
        (tls::serving(&authority.issue(&[Visitor::HOST])), authority.issue(&[Visitor::HOST]));
    let [ca, cert, key] = [authority.certificate(), &identity.certificate, &identity.key].map(File::new);
    let (users, tokens) = (File::new("prometheus:password"), File::new("token"));
    let exporter = start(&format!(
        "zk-exporter -zk-hosts {} -timeout 30 --metrics.set all {tls} --web.tls-client-ca-file {} \
         --web.basic-auth-file {} --web.bearer-token-file {}",
        ensemble.addresses(&[1, 2, 3]),
        ca.path,
        users.path,
        tokens.path,
    ))
    .await;
    let job = |name: &str, credentials| {
        json!({
            "job_name": name,
            name: credentials,
            "scheme": "https",
            "params": {"ensemble": ["default"]},
            "tls_config":
                {"ca_file": ca.path, "cert_file": cert.path, "key_file": key.path, "server_name": Visitor::HOST},
            "static_configs": [{"targets": [exporter.address().to_string()]}],
        })
    };
    let prometheus = Prometheus::start(&[
        job("basic_auth", json!({"username": "prometheus", "password": "password"})),
        job("authorization", json!({"credentials_file": tokens.path})),
    ]);
    // Both jobs must give the answer.
    let answers = async |series: &str, value: u8| {
        prometheus.await_value(&format!("count(sum by (job) ({series}) == {value})"), 2).await;
    };

    answers("zookeeper_ensemble_failure_tolerance", 1).await;
    answers("zk_server_leader", 1).await;
    answers("zk_synced_followers", 2).await;
    answers("zk_cnt_a_b_write_per_namespace > bool 0", 3).await;
    answers("count by (job) (count by (job, member) ({znode='with space', __name__=~'.*write.*_total'}))", 3).await;

    // The timeout of 30 s would outlast every scrape, were it not for the header that Prometheus sends.
    ensemble.freeze(1);
    answers(&format!("zk_up{{zk_host='{}'}}", ensemble.address(1)), 0).await;
    ensemble.kill(2);
    answers("zookeeper_ensemble_quorum{state='lost'}", 1).await;
    answers("zk_up", 1).await;
    answers("zk_server_leader", 0).await;
}
