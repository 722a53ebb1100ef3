//! What loopback cannot show: there a server that has moved can listen on its old address, and no route is ever lost.

use std::time::Duration;

use zk_exporter::access::Access;
use zk_exporter::discover::Host;
use zk_exporter::session::Session;
use zk_lab::{Ensemble, Program, Writer, eventually};

async fn autopilot(ensemble: &Ensemble, members: &[u32], retired: &[u32]) -> Program {
    let retire = retired.iter().map(|&id| format!(" --retire {}", ensemble.address(id))).collect::<String>();
    let members = ensemble.addresses(members);
    let args =
        format!("run --members {members}{retire} --mode repair --interval 200ms --stable-for 500ms --cooldown 200ms");
    Program::serve("zk-autopilot", args.split(' '), &[]).await
}

/// The server `id` now runs on host 4.
async fn assert_has_moved(ensemble: &Ensemble, id: u32, others: [u32; 2], writer: Writer) {
    let line = format!("server.{id}={}:2888:3888:participant", ensemble.ip(4));
    let is_listed = async || ensemble.config(4).await?.lines.iter().any(|it| it.starts_with(&line)).then_some(());
    eventually("its new line", is_listed).await;
    ensemble.restart(4);
    ensemble.await_serving(&[others[0], others[1], 4]).await;
    ensemble.kill(others[0]);
    writer.await_progress().await;
    writer.finish(ensemble, &[others[1], 4]).await;
}

async fn moves_in_one_step(id: u32, others: [u32; 2]) {
    let ensemble = Ensemble::builder().on_hosts().setting("quorumListenOnAllIPs", "true").start().await;
    let writer = Writer::start_on(&ensemble, &others);
    ensemble.kill(id);
    ensemble.start_as(4, id, &others);
    let autopilot = autopilot(&ensemble, &[others[0], others[1], 4], &[id]).await;
    autopilot.await_metric("zookeeper_autopilot_steps_total", &[("step", "move"), ("outcome", "applied")], 1).await;
    assert_has_moved(&ensemble, id, others, writer).await;
}

async fn moves_by_leaving_and_joining(id: u32, others: [u32; 2]) {
    let ensemble = Ensemble::builder().on_hosts().start().await;
    let writer = Writer::start_on(&ensemble, &others);
    let retiring = autopilot(&ensemble, &others, &[id]).await;
    ensemble.await_config(&others, &[id]).await;
    ensemble.kill(id);
    ensemble.await_config(&others, &[]).await;
    assert!(retiring.terminate().success());

    ensemble.start_as(4, id, &others);
    let _autopilot = autopilot(&ensemble, &[others[0], others[1], 4], &[]).await;
    assert_has_moved(&ensemble, id, others, writer).await;
}

async fn a_session_ends_when_the_route_to_its_server_goes() {
    let ensemble = Ensemble::builder().voters(1).on_hosts().start().await;
    let server: std::net::SocketAddr = ensemble.address(1).parse().unwrap();
    let session =
        Session::open(server, &Host::Ip(server.ip()), &Access::default(), Duration::from_secs(2)).await.unwrap();
    ensemble.network().unroute(1);
    eventually("the session to end", async || session.client().state().is_terminated().then_some(())).await;
}

/// One test, since entering the network starts the whole program again.
#[test]
fn on_hosts_of_their_own() {
    zk_lab::enter_private_network();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        a_session_ends_when_the_route_to_its_server_goes().await;
        moves_in_one_step(3, [1, 2]).await;
        moves_by_leaving_and_joining(1, [2, 3]).await;
    });
}
