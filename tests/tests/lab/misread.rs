//! Real set-ups that are easily misread.

use std::time::Duration;

use tokio::net::TcpStream;
use zk_lab::{Ensemble, Program, StandIn, Writer, eventually};

use crate::stalls::{ALL, await_code, await_first, check, kinds};

#[tokio::test]
async fn one_of_two_voters_is_a_quorum_with_an_oracle() {
    let oracle = tempfile::NamedTempFile::new().unwrap();
    // Both read this file. If it said yes at the start, each could elect itself before it hears the other.
    std::fs::write(&oracle, "0").unwrap();
    let builder = Ensemble::builder().voters(2).setting("reconfigEnabled", "false");
    let ensemble = builder.setting("oraclePath", oracle.path().to_str().unwrap()).start().await;
    let leader = ensemble.leader().await;
    let writer = Writer::start_on(&ensemble, &[leader]);
    std::fs::write(&oracle, "1").unwrap();
    ensemble.kill(3 - leader);
    let is_alone = async || ensemble.word(leader, "mntr").await?.contains("zk_synced_followers\t0").then_some(());
    eventually("the leader to miss its follower", is_alone).await;
    writer.await_progress().await;
    let verdict = await_code(&ensemble.addresses(&[1, 2]), &[], 1).await;
    assert_eq!((&verdict["quorum"], &verdict["healthy_voters"]), (&"held".into(), &1.into()));
}

#[tokio::test]
async fn a_low_connection_limit_costs_no_reply_and_only_the_clients_rejections_are_a_finding() {
    let ensemble = Ensemble::builder().setting("maxClientCnxns", "2").start().await;
    let members = ensemble.addresses(&ALL);
    let _client = ensemble.client(1).await;
    let exporter = Program::serve("zk-exporter", ["--members", &members], &[]).await;
    for _ in 0..20 {
        let (_, status) = exporter.get("/status.json").await;
        assert!(status.contains(r#""health":"healthy""#) && !status.contains("maxClientCnxns does"), "{status}");
    }

    eventually("the rejections to be found", async || {
        let crowd = futures::future::join_all([(); 20].map(|()| TcpStream::connect(ensemble.address(2)))).await;
        drop(crowd);
        let labels = [("kind", "connections_rejected"), ("member", &ensemble.address(2))];
        exporter.metric("zookeeper_member_finding", &labels).await
    })
    .await;

    let _second = ensemble.client(1).await;
    let verdict = await_first(&members, &[], "connections_rejected").await;
    assert_eq!(verdict["findings"][0]["members"][0], ensemble.address(1));
}

#[tokio::test]
async fn a_load_balancer_without_conf_leads_to_the_members() {
    let ensemble = Ensemble::builder().property("zookeeper.4lw.commands.whitelist", "srvr").start().await;
    let listener = tokio::net::TcpListener::bind((ensemble.ip(50), 2181)).await.unwrap();
    let behind = ALL.map(|id| ensemble.address(id));
    let balancer = tokio::spawn(async move {
        for member in behind.into_iter().cycle() {
            let (mut client, _) = listener.accept().await.unwrap();
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(member).await?).await
            });
        }
    });
    let verdict = await_first(&ensemble.address(50), &[], "ambiguous_address").await;
    assert_eq!((&verdict["healthy_voters"], &verdict["failure_tolerance"]), (&3.into(), &1.into()), "{verdict}");
    balancer.abort();
}

#[tokio::test]
async fn a_follower_of_another_ensemble_is_not_counted() {
    let start = || Ensemble::builder().setting("reconfigEnabled", "false").start();
    let (ours, theirs) = tokio::join!(start(), start());
    let leaders = [ours.leader().await, theirs.leader().await];
    let swapped = ALL.into_iter().find(|id| !leaders.contains(id)).unwrap();
    ours.kill(swapped);
    let members = ALL.map(|id| if id == swapped { theirs.address(id) } else { ours.address(id) }).join(",");
    let verdict = await_first(&members, &[], "split_brain").await;
    assert_eq!(
        (&verdict["healthy_voters"], &verdict["findings"][0]["members"][0]),
        (&2.into(), &theirs.address(swapped).into())
    );
}

#[tokio::test]
async fn a_frozen_member_is_not_called_stopped() {
    let member = StandIn::start().await;
    member.freeze();
    let verdict = check(&member.address(), &["--timeout", "500ms"]).await;
    assert_eq!(kinds(&verdict), ["quorum_unknown", "member_down"]);
    assert!(verdict["findings"][1]["message"].as_str().unwrap().contains("frozen or starting"), "{verdict}");
}

#[tokio::test]
async fn a_member_is_not_blamed_for_a_probe_that_ran_out_while_we_were_paused() {
    let member = StandIn::start().await;
    let exporter = Program::serve("zk-exporter", ["--members", &member.address(), "--timeout", "3s"], &[]).await;
    member.freeze();
    let pause = async {
        member.await_probes(1).await;
        exporter.freeze();
        // The length of the pause is the fault.
        tokio::time::sleep(Duration::from_secs(5)).await;
        exporter.thaw();
        member.await_probes(2).await;
        member.thaw();
    };
    let (is_up, ()) = tokio::join!(exporter.metric("zookeeper_member_up", &[]), pause);
    assert_eq!(is_up, Some(1.0));
}
