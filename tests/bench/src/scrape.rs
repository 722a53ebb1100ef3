//! One scrape of three real members, beside the floor and another exporter.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use zk_lab::{Ensemble, Program};

use crate::figures::{Samples, millis, target};

const MEMBERS: [u32; 3] = [1, 2, 3];
const WORDS: [&[u8]; 4] = [b"mntr", b"ruok", b"conf", b"srvr"];
/// Enough for the servers' compilers to settle.
const WARM_UP: u32 = 1000;
const SCRAPES: u32 = 2000;
const REQUEST: &[u8] = b"GET /metrics HTTP/1.0\r\n\r\n";

pub async fn run(peer: Option<&Path>) {
    let ensemble = Ensemble::start(3).await;
    let members = ensemble.addresses(&MEMBERS);
    let mut programs = vec![Program::serve("zk-exporter", ["--members", &members, "--metrics.set", "all"], &[]).await];
    if let Some(peer) = peer {
        programs.push(Program::launch(&peer.display().to_string(), ["-zk-hosts", &members], &[], "-listen").await);
    }
    let member = |id| ensemble.address(id).parse().expect("the lab's address");
    let floor = WORDS.iter().flat_map(|&word| MEMBERS.map(|id| (member(id), word))).collect();
    let contenders: Vec<Vec<_>> = programs.iter().map(|it| vec![(it.address(), REQUEST)]).chain([floor]).collect();

    race(&contenders, WARM_UP);
    let before: Vec<_> = programs.iter().map(Program::usage).collect();
    let latencies = race(&contenders, SCRAPES);

    println!("A scrape of three real members, with --metrics.set all; the median of {SCRAPES}");
    let mut rows = Vec::new();
    for (index, (program, name)) in programs.iter().zip(["zk-exporter", "the peer"]).enumerate() {
        let (usage, latency) = (program.usage(), latencies[index].median());
        let (cpu, peak) = (millis((usage.cpu - before[index].cpu) / SCRAPES), usage.peak_mib);
        let series = program.get("/metrics").await.1.lines().filter(|line| !line.starts_with('#')).count();
        println!("  {name}: {latency:.2} ms, {cpu:.2} ms of CPU, {peak:.1} MiB at most, {series} series");
        rows.push([latency, cpu, peak]);
    }
    let floor = latencies[programs.len()].median();
    println!("  the floor: {floor:.2} ms");
    target("latency over the floor's", rows[0][0] / floor, 1.25);
    if let [ours, theirs] = rows[..] {
        for (index, (what, most)) in [("latency", 0.6), ("CPU", 0.45), ("memory", 0.7)].into_iter().enumerate() {
            target(&format!("{what} over the peer's"), ours[index] / theirs[index], most);
        }
    }

    let spent = || MEMBERS.map(|id| (ensemble.usage(id).cpu, ensemble.log(id).len()));
    let before = spent();
    race(&contenders[..1], SCRAPES);
    let (cpu, logged) = (before.iter().zip(spent()))
        .fold((Duration::ZERO, 0), |sum, (old, new)| (sum.0 + new.0 - old.0, sum.1 + new.1 - old.1));
    let probes = SCRAPES * MEMBERS.len() as u32;
    println!(
        "  a probe costs a server {:.2} ms of CPU and {} bytes of log",
        millis(cpu / probes),
        logged / probes as usize
    );
}

/// They take turns, so that whatever else the machine does slows all alike.
fn race(contenders: &[Vec<(SocketAddr, &[u8])>], rounds: u32) -> Vec<Samples> {
    let (mut latencies, mut reply): (Vec<_>, _) = (contenders.iter().map(|_| Samples::default()).collect(), Vec::new());
    for _ in 0..rounds {
        for (requests, latencies) in contenders.iter().zip(&mut latencies) {
            let start = Instant::now();
            exchange(requests, &mut reply).expect("every server answers");
            latencies.push(start.elapsed());
            // A server goes on working for a moment after its reply, which is not the next contender's fault.
            std::thread::sleep(Duration::from_millis(2));
        }
    }
    latencies
}

/// Sends all, and then reads all.
fn exchange(requests: &[(SocketAddr, &[u8])], reply: &mut Vec<u8>) -> std::io::Result<()> {
    let send = |(address, request): &(SocketAddr, &[u8])| {
        let mut stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(Duration::from_secs(20)))?;
        stream.write_all(request).map(|()| stream)
    };
    for mut stream in requests.iter().map(send).collect::<Result<Vec<_>, _>>()? {
        reply.clear();
        assert!(stream.read_to_end(reply)? > 0, "an empty reply");
    }
    Ok(())
}
