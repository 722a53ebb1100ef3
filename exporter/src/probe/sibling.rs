//! Whether the other IP addresses of a name are the server that was probed.

use std::net::SocketAddr;

use itertools::Itertools;

use super::line::Line;
use super::{Conf, Probe, ProbeError, Reason, Srvr, Word};

pub(super) struct Sibling {
    server: SocketAddr,
    conf: Result<Conf, ProbeError>,
    srvr: Result<Srvr, ProbeError>,
}

impl Sibling {
    pub async fn ask(line: Line<'_>) -> Self {
        let (conf, srvr) = tokio::join!(line.ask(Word::Conf, None), line.ask(Word::Srvr, None));
        let (conf, srvr) = (conf.and_then(|text| Conf::parse(&text)), srvr.and_then(|text| Srvr::parse(&text)));
        Self { server: line.server, conf, srvr }
    }
}

/// Marks a probe whose replies cannot all be one server's.
pub(super) fn compare(probe: Probe, siblings: Vec<Sibling>) -> Probe {
    let confs = siblings.iter().map(|sibling| &sibling.conf).chain([&probe.conf]);
    let srvrs = || siblings.iter().map(|sibling| &sibling.srvr).chain([&probe.srvr]);
    let roles = srvrs().flatten().map(|srvr| srvr.role).chain(probe.mntr.iter().map(|mntr| mntr.role));
    let roles_differ = roles.dedup().count() > 1;
    let says = |srvr: &Result<Srvr, ProbeError>, reason| srvr.as_ref().is_err_and(|error| error.reason == reason);
    // A sibling that times out shows nothing: we may just have no route to that address.
    let idle = says(&probe.srvr, Reason::Timeout) || srvrs().any(|srvr| says(srvr, Reason::NotServing));
    let reaches_several =
        confs.flatten().map(|conf| conf.id).dedup().count() > 1 || roles_differ || (idle && srvrs().any(Result::is_ok));

    // One server without a quorum must not speak for a name behind which others have one.
    match siblings.into_iter().find(|sibling| sibling.srvr.is_ok()) {
        Some(Sibling { server, conf, srvr }) if reaches_several && probe.srvr.is_err() => {
            Probe { reached: Some(server), reaches_several, conf, srvr, ..probe }
        }
        _ => Probe { reaches_several, ..probe },
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;
    use tokio::time::Instant;

    use super::*;
    use crate::access::Access;
    use crate::discover::Target;
    use crate::probe::{Notes, Pace, observe_at};

    const ONE: &str = "Mode: follower\nserverId=1\n";
    const TWO: &str = "Mode: follower\nserverId=2\n";
    const IDLE: &str = "This ZooKeeper instance is not currently serving requests\n";

    /// Probes a name that has an IP address for each reply, at which every word gets that reply.
    async fn probe_name(replies: &[&'static str]) -> Probe {
        let (mut resolved, mut port) = (Vec::new(), 0);
        for (host, &reply) in (1..).zip(replies) {
            let listener = TcpListener::bind((Ipv4Addr::new(127, 0, 52, host), port)).await.unwrap();
            resolved.push(listener.local_addr().unwrap());
            port = resolved[0].port();
            tokio::spawn(async move {
                while let Ok((mut stream, _)) = listener.accept().await {
                    _ = stream.read_u32().await;
                    _ = stream.write_all(reply.as_bytes()).await;
                }
            });
        }
        let target = Target::declared(format!("zk:{port}").parse().unwrap());
        let deadline = Instant::now() + Duration::from_secs(60);
        observe_at(target, resolved, &Access::default(), Pace::AllAtOnce, &Notes::default(), deadline).await.probe
    }

    #[tokio::test]
    async fn a_name_reaches_several_servers_if_its_addresses_differ_in_id_or_role() {
        assert!(!probe_name(&[ONE, ONE]).await.reaches_several);
        assert!(probe_name(&[ONE, TWO]).await.reaches_several);
        assert!(probe_name(&["Mode: follower", "Mode: follower", "Mode: leader"]).await.reaches_several);
    }

    #[tokio::test]
    async fn a_server_without_a_quorum_does_not_speak_for_the_others_of_its_name() {
        let probe = probe_name(&[IDLE, TWO]).await;
        assert!(probe.reaches_several && probe.srvr.is_ok() && probe.conf.is_ok(), "{probe:?}");
    }
}
