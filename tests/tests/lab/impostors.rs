//! Probes of fakes, for what a real server cannot be made to do on demand.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use zk_exporter::access::Access;
use zk_exporter::assess::{Assessment, FindingKind, Quorum, Standing};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Reason, Word};
use zk_exporter::survey::Survey;
use zk_lab::{Ensemble, Program, eventually};

/// Serves each connection with `serve`, and counts those that are open.
async fn fake<F>(bind: &str, serve: impl Fn(TcpStream) -> F + Send + 'static) -> (SocketAddr, Arc<AtomicUsize>)
where
    F: Future<Output = std::io::Result<()>> + Send + 'static,
{
    let (listener, open) = (TcpListener::bind(bind).await.unwrap(), Arc::new(AtomicUsize::new(0)));
    let (address, count) = (listener.local_addr().unwrap(), open.clone());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (count, served) = (count.clone(), serve(stream));
            count.fetch_add(1, Ordering::SeqCst);
            tokio::spawn(async move {
                _ = served.await;
                count.fetch_sub(1, Ordering::SeqCst);
            });
        }
    });
    (address, open)
}

/// Passes each connection on to the address that `pick` gives.
async fn proxy(bind: &str, pick: impl Fn() -> String + Send + 'static) -> SocketAddr {
    let relay = async |mut client: TcpStream, to: String| {
        tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(to).await?).await.map(drop)
    };
    fake(bind, move |client| relay(client, pick())).await.0
}

async fn look(survey: &mut Survey, members: &[String], timeout: u64) -> Assessment {
    let targets: Vec<_> = members.iter().map(|member| Target::declared(member.parse().unwrap())).collect();
    let access = Access { config_refresh: None, ..Access::default() };
    survey.look(&targets, &access, Duration::from_secs(timeout), |_| true).await
}

#[tokio::test]
async fn a_frozen_dripping_endless_or_foreign_member_costs_its_own_series_and_leaks_nothing() {
    let ensemble = Ensemble::start(1).await;
    let frozen = fake("127.0.0.1:0", async |mut stream| stream.read_to_end(&mut Vec::new()).await.map(drop)).await;
    let dripping = fake("127.0.0.1:0", async |mut stream| {
        loop {
            stream.write_all(b"z").await?;
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    let endless = fake("127.0.0.1:0", async |mut stream| {
        loop {
            stream.write_all(&vec![b'z'; 1 << 16]).await?;
        }
    });
    let foreign = fake("127.0.0.1:0", async |mut stream| {
        stream.read_u32().await?;
        stream.write_all(b"\x1b[2J\xff<script>").await
    });
    let full = fake("127.0.0.1:0", async |_| Ok(()));
    let fakes = [frozen, dripping.await, endless.await, foreign.await, full.await];

    let members: Vec<_> = fakes.iter().map(|(address, _)| address.to_string()).chain([ensemble.address(1)]).collect();
    let assessment = look(&mut Survey::default(), &members, 5).await;
    let reasons: Vec<_> = assessment.members[..5].iter().map(|member| member.errors[&Word::Srvr].reason).collect();
    assert_eq!(reasons, [Reason::Timeout, Reason::Timeout, Reason::TooLarge, Reason::Malformed, Reason::Empty]);
    assert_eq!((assessment.quorum, assessment.members[5].errors.len()), (Quorum::Held, 0));
    assert!(!zk_exporter::check::text(&assessment).contains('\x1b'));
    let all_closed = async || fakes.iter().all(|(_, open)| open.load(Ordering::SeqCst) == 0).then_some(());
    eventually("every connection to be closed", all_closed).await;
}

#[tokio::test]
async fn a_load_balancer_is_reported_and_serves_as_a_seed() {
    let ensemble = Ensemble::start(3).await;
    let backends = [1, 2, 3].map(|id| ensemble.address(id));
    let turn = AtomicUsize::new(0);
    let balancer = proxy("127.0.0.1:0", move || backends[turn.fetch_add(1, Ordering::SeqCst) % 3].clone()).await;
    let mut survey = Survey::default();
    for _ in 0..10 {
        look(&mut survey, &[balancer.to_string()], 20).await;
    }
    for _ in 0..10 {
        let assessment = look(&mut survey, &[balancer.to_string()], 20).await;
        let kinds: Vec<_> = assessment.findings.iter().map(|finding| finding.kind).collect();
        assert_eq!((kinds, assessment.healthy_voters), (vec![FindingKind::AmbiguousAddress], 3));
    }
}

#[tokio::test]
async fn names_and_ipv6_addresses_are_probed_and_two_that_reach_one_server_are_reported() {
    let ensemble = Ensemble::start(1).await;
    let (to_v4, to_v6) = (ensemble.address(1), ensemble.address(1));
    let (v4, v6) = (proxy("127.0.0.1:0", move || to_v4.clone()).await, proxy("[::1]:0", move || to_v6.clone()).await);
    let exporter = Program::serve("zk-exporter", ["--members", &v6.to_string()], &[]).await;
    exporter.await_metric("zookeeper_member_serving", &[("member", &v6.to_string())], 1).await;

    let assessment = look(&mut Survey::default(), &[v4.to_string(), format!("localhost:{}", v4.port())], 20).await;
    assert_eq!((assessment.members[1].standing, assessment.leaders), (Standing::Alias, 1));
}

#[tokio::test]
async fn a_member_that_answered_before_the_leader_under_load_shows_only_its_true_lag() {
    // Every reply finds 100 more transactions committed. The leader answers only after both followers have.
    let head = Arc::new(AtomicU64::new(0x1_0000_1000));
    let member = async |mode: &'static str, behind: u64| {
        let head = head.clone();
        let serve = move |mut stream: TcpStream, head: Arc<AtomicU64>| async move {
            if stream.read_u32().await?.to_be_bytes() != *b"srvr" {
                return Ok(());
            }
            while mode == "leader" && head.load(Ordering::SeqCst) < 0x1_0000_1000 + 200 {
                tokio::task::yield_now().await;
            }
            let zxid = head.fetch_add(100, Ordering::SeqCst) - behind;
            stream.write_all(format!("Zxid: {zxid:#x}\nMode: {mode}\nNode count: {zxid}\n").as_bytes()).await
        };
        fake("127.0.0.1:0", move |stream| serve(stream, head.clone())).await.0.to_string()
    };
    let members = [member("leader", 0).await, member("follower", 0).await, member("follower", 2000).await];
    let assessment = look(&mut Survey::default(), &members, 20).await;
    assert_eq!(assessment.members[1].lag, Some(0));
    assert!((1800..=2000).contains(&assessment.members[2].lag.unwrap()), "{:?}", assessment.members[2].lag);
    for member in &assessment.members {
        assert_eq!(member.znodes, member.zxid.map(|zxid| zxid.0), "both come from one reply");
    }
}

#[tokio::test]
async fn a_declared_address_that_the_config_shows_to_be_an_election_port_is_not_dialled() {
    let election = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    election.set_nonblocking(true).unwrap();
    let port = election.local_addr().unwrap().port();
    let member = fake("127.0.0.1:0", move |mut stream| async move {
        stream.read_u32().await?;
        let reply = format!("Mode: leader\nserverId=1\nmembership: \nserver.1=127.0.0.1:1:{port}\nversion=1");
        stream.write_all(reply.as_bytes()).await
    });
    let (member, mut survey) = (member.await.0.to_string(), Survey::default());
    look(&mut survey, std::slice::from_ref(&member), 20).await;
    let assessment = look(&mut survey, &[member, format!("127.0.0.1:{port}")], 20).await;
    assert_eq!(assessment.members[1].errors[&Word::Srvr].reason, Reason::PeerPort);
    assert!(election.accept().is_err());
}
