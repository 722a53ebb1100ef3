//! Asks a member `srvr` again within one probe, where its first reply leaves a doubt. A healthy ensemble seldom does.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::access::Access;
use crate::assess::{REPEATS, Recollection};
use crate::discover::Host;
use crate::probe::{Observation, ProbeError, Role, Srvr, Stats, Zxid, ask_srvr};

/// Many times what a read takes.
const PAUSE: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    /// It has requests outstanding at the zxid of the last probe. They may be stuck, or be a stream of reads.
    Outstanding(Zxid),
    /// Its number of znodes may differ from another's, or a write may have fallen inside a reply.
    Znodes,
    /// Under load, a member that answered before the leader seems to lag. Asked after it, it shows what it truly lacks.
    Lag,
}

pub(super) fn doubts(member: &Observation, all: &[Observation], recollection: &Recollection) -> Vec<Doubt> {
    let position = |it: &Observation| it.probe.srvr.as_ref().ok().and_then(|it| Some((it.role, it.zxid?, it.znodes)));
    let Some((role, zxid, znodes)) = position(member) else { return Vec::new() };
    let others = || all.iter().filter_map(position);
    let waits = member.details.stats.first().is_some_and(Stats::has_outstanding)
        && recollection.awaits_answers(&member.probe.target.address, zxid);
    let is_level = |other: Zxid| zxid.is_level_with(other) || other.is_level_with(zxid);
    let differs = recollection.doubts_data() || others().any(|(_, other, count)| is_level(other) && count != znodes);
    let lags = !role.leads() && others().any(|(role, head, _)| role == Role::Leader && zxid.lag_behind(head) > 0);
    let doubts = [(waits, Doubt::Outstanding(zxid)), (differs, Doubt::Znodes), (lags, Doubt::Lag)];
    doubts.into_iter().filter(|(is_so, _)| *is_so).map(|(_, doubt)| doubt).collect()
}

/// The replies in their order. Only the last can be an error.
pub(super) async fn ask(
    doubt: Doubt,
    host: Host,
    server: SocketAddr,
    access: &Access,
    deadline: Instant,
) -> Vec<Result<String, ProbeError>> {
    let mut replies = Vec::new();
    for _ in 0..if doubt == Doubt::Lag { 1 } else { REPEATS } {
        if matches!(doubt, Doubt::Outstanding(_)) {
            if Instant::now() + PAUSE >= deadline {
                break;
            }
            sleep(PAUSE).await;
        }
        let reply = ask_srvr(&host, server, access, deadline).await;
        let stats = reply.as_ref().ok().and_then(|text| Some(Stats::new(&Srvr::parse(text).ok()?, text)));
        replies.push(reply);
        let goes_on = stats.is_some_and(|stats| match doubt {
            Doubt::Outstanding(zxid) => stats.zxid == Some(zxid) && stats.has_outstanding(),
            Doubt::Znodes | Doubt::Lag => true,
        });
        if !goes_on {
            break;
        }
    }
    replies
}
