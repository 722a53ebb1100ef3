//! Risks of outgrowing one of ZooKeeper's settings.

use crate::audit::evidence::Server;
use crate::audit::rule::{Judge, Judgement, Outcome, Rule, present_if};
use crate::audit::units::{size, time};
use crate::audit::{Figures, gap};
use crate::probe::srvr_as_mntr;

const DEFAULT_MAX_BUFFER: f64 = 0xf_ffff as f64;
const PACKET_SHARE: f64 = 0.75;

const SYNC_SHARE: f64 = 0.5;
/// One gigabit a second.
const BYTES_PER_MS: f64 = 125_000.0;

/// A probe alone takes four connections.
const FEW_CONNECTIONS: f64 = 10.0;

pub(super) const SLOW_SYNC: Rule = Rule {
    kind: "slow_sync",
    title: "A sync may not finish within initLimit",
    when: "Half of `initLimit` x `tickTime` is used up by a past sync, by loading and writing a snapshot, or by \
           sending the data at 1 Gbit/s.",
    cure: "Raise `initLimit` on every member, or shrink the tree. A member that cannot sync in time starts again, for \
           ever.",
    judge: Judge::EachServer(slow_sync),
};

pub(super) const PACKET_SIZE: Rule = Rule {
    kind: "packet_size",
    title: "Packets are near jute.maxbuffer",
    when: "A proposal or a response has reached three quarters of the default `jute.maxbuffer`.",
    cure: "Split the large znode, `multi` or list of children. Otherwise raise `jute.maxbuffer` to one value on every \
           server and every client.",
    judge: Judge::EachServer(packet_size),
};

pub(super) const CONNECTION_LIMIT: Rule = Rule {
    kind: "connection_limit",
    title: "Clients run into a limit on connections",
    when: "A member has rejected a connection, or its `maxClientCnxns` is from 1 to 9.",
    cure: "Find the address in the member's log. Stop that client's leak, or raise `maxClientCnxns`: clients behind \
           one proxy share its allowance.",
    judge: Judge::EachServer(connection_limit),
};

fn slow_sync(server: &Server) -> Judgement {
    let figures = server.figures()?;
    if server.is_standalone() {
        return Ok(Outcome::Absent);
    }
    let limit = server.limit("initLimit")?;
    let synced = [&figures.follower_sync, &figures.observer_sync].into_iter().filter_map(|it| it.longest());
    // A member that is sent the whole tree loads it, and then writes a snapshot before it answers.
    let handled = [&figures.snapshot_load, &figures.snapshot_write].into_iter().filter_map(|it| it.longest());
    let measures = [
        ("a sync with the leader took", synced.reduce(f64::max)),
        ("loading a snapshot and writing one took", handled.reduce(|load, write| load + write)),
        ("sending its data at 1 Gbit/s would take", figures.data_size.map(|bytes| bytes / BYTES_PER_MS)),
    ];
    let measures = measures.into_iter().filter_map(|(what, taken)| Some((what, taken?)));
    let (what, taken) = measures.max_by(|a, b| a.1.total_cmp(&b.1)).ok_or(&gap::NO_FIGURE)?;
    if taken < limit * SYNC_SHARE && figures.snapshot_write.count.is_none() {
        return Err(&gap::NO_FIGURE);
    }
    present_if(taken >= limit * SYNC_SHARE, || {
        let data = figures.data_size.map(|bytes| format!(" It holds {}.", size(bytes))).unwrap_or_default();
        format!("{what} {}, and `initLimit` x `tickTime` is {}.{data}", time(taken), time(limit))
    })
}

/// Only packets that were sent count, so this misses a large znode that nobody has read or written since the start.
fn packet_size(server: &Server) -> Judgement {
    server.require_zookeeper()?;
    let figures = server.figures();
    // A leader has this in `srvr` too, which every whitelist allows.
    let by_srvr = || Figures::read(&srvr_as_mntr(&server.details.srvr)).largest_proposal;
    let proposal = figures.ok().and_then(|it| it.largest_proposal).or_else(by_srvr);
    let response = figures.and_then(|it| it.largest_response.ok_or(&gap::NO_FIGURE));
    let (what, bytes) = if proposal > response.ok() { ("proposal", proposal) } else { ("response", response.ok()) };
    match bytes.filter(|bytes| *bytes >= DEFAULT_MAX_BUFFER * PACKET_SHARE) {
        Some(bytes) => Ok(Outcome::Present(format!(
            "its largest {what} had {bytes:.0} bytes, {:.0}% of the default `jute.maxbuffer`. No word shows the value \
             in use.",
            100.0 * bytes / DEFAULT_MAX_BUFFER
        ))),
        None => response.map(|_| Outcome::Absent),
    }
}

fn connection_limit(server: &Server) -> Judgement {
    let limit = server.setting("maxClientCnxns");
    let rejected = server.figures().and_then(|it| it.rejected_connections.ok_or(&gap::NO_FIGURE));
    let setting = || limit.map(|limit| format!(" `maxClientCnxns` is {limit}.")).unwrap_or_default();
    match (rejected, limit) {
        (Ok(count), _) if count > 0.0 => {
            Ok(Outcome::Present(format!("connections rejected: {count:.0}.{}", setting())))
        }
        (_, Ok(limit)) if (1.0..FEW_CONNECTIONS).contains(&limit) => {
            Ok(Outcome::Present(format!("`maxClientCnxns` is {limit} for each address, and a probe alone takes 4.")))
        }
        _ => rejected.and(limit).map(|_| Outcome::Absent),
    }
}
