//! Asks members `srvr` again within one probe, where their first replies leave a doubt. Healthy ones seldom do.

use std::net::SocketAddr;
use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools;
use tokio::time::{Instant, sleep};

use crate::access::Access;
use crate::assess::{REPEATS, Recollection};
use crate::discover::Host;
use crate::probe::{Observation, Role, Srvr, Stats, Unanswered, Zxid, ask_srvr};

/// Many times what a read takes.
const PAUSE: Duration = Duration::from_millis(40);

/// How often two members are asked at most, to catch them both between the same two writes.
const COMPARISONS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    /// It has requests outstanding at the zxid of the last probe. They may be stuck, or be a stream of reads.
    Outstanding(Zxid),
    /// Its number of znodes may differ from that of the leader, which has this index and is asked along with it.
    Znodes(usize),
    /// Under load, a member that answered before the leader seems to lag. Asked after it, it shows what it truly lacks.
    Lag,
}

pub(super) type Replies = Vec<Result<String, Unanswered>>;

pub(super) fn doubts(member: &Observation, all: &[Observation], recollection: &Recollection) -> Vec<Doubt> {
    let position = |it: &Observation| it.probe.srvr.as_ref().ok().and_then(|it| Some((it.role, it.zxid?, it.znodes)));
    let Some((role, zxid, znodes)) = position(member) else { return Vec::new() };
    let address = &member.probe.target.address;
    let mut doubts = Vec::new();
    if member.details.stats.first().is_some_and(Stats::has_outstanding) && recollection.awaits_answers(address, zxid) {
        doubts.push(Doubt::Outstanding(zxid));
    }
    let positions = all.iter().enumerate().filter_map(|(index, other)| Some((index, position(other)?)));
    let mut leaders = positions.filter(|(_, (theirs, ..))| *theirs == Role::Leader && !role.leads());
    if let Some((leader, (_, head, count))) = leaders.next() {
        // Most transactions add or remove at most one znode.
        let apart = zxid.lag_behind(head).max(zxid.0.saturating_sub(head.0));
        let differs = znodes.zip(count).is_some_and(|(own, theirs)| own.abs_diff(theirs) > apart);
        doubts.extend((differs || recollection.doubts_data(address)).then_some(Doubt::Znodes(leader)));
        doubts.extend((zxid.lag_behind(head) > 0).then_some(Doubt::Lag));
    }
    doubts
}

/// Asks the servers at the same instants, and gives the replies of each in their order.
pub(super) async fn ask(
    doubt: Doubt,
    servers: &[(Host, SocketAddr)],
    access: &Access,
    deadline: Instant,
) -> Vec<Replies> {
    let turns = match doubt {
        Doubt::Outstanding(_) => REPEATS,
        Doubt::Znodes(_) => COMPARISONS,
        Doubt::Lag => 1,
    };
    let (mut replies, mut earlier) = (vec![Replies::new(); servers.len()], Vec::new());
    for _ in 0..turns {
        if matches!(doubt, Doubt::Outstanding(_)) {
            if Instant::now() + PAUSE >= deadline {
                break;
            }
            sleep(PAUSE).await;
        }
        let turn = join_all(servers.iter().map(|(host, server)| ask_srvr(host, *server, access, deadline))).await;
        let parse = |text: &String| Some(Stats::new(&Srvr::parse(text).ok()?, text));
        let stats: Option<Vec<_>> = turn.iter().map(|reply| parse(reply.as_ref().ok()?)).collect();
        replies.iter_mut().zip(turn).for_each(|(replies, reply)| replies.push(reply));
        match stats {
            Some(stats) if !is_settled(doubt, &earlier, &stats) => earlier = stats,
            _ => break,
        }
    }
    replies
}

fn is_settled(doubt: Doubt, earlier: &[Stats], now: &[Stats]) -> bool {
    let counts = |stats: &[Stats]| stats.iter().map(|stats| (stats.zxid, stats.znodes)).collect_vec();
    match (doubt, now) {
        (Doubt::Outstanding(zxid), [stats]) => stats.zxid != Some(zxid) || !stats.has_outstanding(),
        (Doubt::Znodes(_), [member, leader]) => {
            let is_level = member.zxid.zip(leader.zxid).is_some_and(|(own, head)| own.is_level_with(head));
            is_level && (member.znodes == leader.znodes || counts(earlier) == counts(now))
        }
        _ => true,
    }
}
