//! Clients that are turned away at `maxClientCnxns`.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use zk_lab::Builder;

use crate::expect::Expect;
use crate::incident::Incident;
use crate::scene::Scene;
use crate::setup::Setup;
use crate::signs;

const LIMIT: usize = 10;
const RETRY: Duration = Duration::from_millis(100);

pub async fn another_host_leaks(setup: Setup) -> Incident {
    leak_from(setup, Ipv4Addr::new(127, 0, 0, 2)).await
}

pub async fn our_host_leaks(setup: Setup) -> Incident {
    leak_from(setup, Ipv4Addr::LOCALHOST).await
}

async fn leak_from(setup: Setup, host: Ipv4Addr) -> Incident {
    // A connection without a session is closed after ten seconds otherwise.
    let patient = |builder: Builder| builder.property("zookeeper.nio.sessionlessCnxnTimeout", "600000");
    let scene = Scene::start(setup, |it| patient(it).setting("maxClientCnxns", &LIMIT.to_string())).await;
    let member = scene.followers[0];
    let server = scene.ensemble.address(member).parse().expect("the lab's addresses are numeric");
    let mut leaked = Vec::new();
    for _ in 0..LIMIT {
        leaked.extend(connect(host, server).await);
    }
    let sign = signs::first("a connection to be turned away", async || leak(host, server, &mut leaked).await).await;
    assert!(scene.ensemble.log(member).contains("Too many connections"), "it was closed for another reason");
    let mut leaking = JoinSet::<()>::new();
    leaking.spawn(async move {
        loop {
            leak(host, server, &mut leaked).await;
            sleep(RETRY).await;
        }
    });
    scene.keeping(leaking).shows(sign, Expect::new("connections_rejected", &["maxclientcnxns"]).on(&[member]))
}

/// Opens one more connection, and says whether it was turned away.
async fn leak(from: Ipv4Addr, to: SocketAddr, leaked: &mut Vec<TcpStream>) -> bool {
    let Some(mut stream) = connect(from, to).await else { return true };
    let is_closed = timeout(RETRY, stream.read_u8()).await.is_ok();
    leaked.extend((!is_closed).then_some(stream));
    is_closed
}

/// The member's reset can arrive before the call has returned.
async fn connect(from: Ipv4Addr, to: SocketAddr) -> Option<TcpStream> {
    let socket = TcpSocket::new_v4().expect("cannot make a socket");
    socket.bind((from, 0).into()).expect("all of 127.0.0.0/8 is ours");
    socket.connect(to).await.ok()
}
