//! Proves a commit through a member, without changing a znode.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use zookeeper_client::MultiWriteError;

use crate::access::Access;
use crate::assess::{Canary, CanaryOutcome};
use crate::discover::{Host, Origin};
use crate::probe::{Probe, Role};
use crate::session::{Session, SessionError};

/// The least time between two canaries of one ensemble. Each is three transactions for each member.
const INTERVAL: Duration = Duration::from_secs(10);

/// The client library gives up on a silent server after two fifths of this, which is longer than we wait.
const SESSION_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// Silence for less than this shows only that the probe's time had run out.
const SHORTEST_WAIT: Duration = Duration::from_millis(500);

/// When the last canary began, and the last that has ended. Probes that overlap share it.
#[derive(Clone, Debug, Default)]
pub(super) struct Schedule(Arc<Mutex<(Option<Instant>, Option<Canary>)>>);

impl Schedule {
    /// True at most once in each interval.
    pub fn take_turn(&self, now: Instant) -> bool {
        let (began, _) = &mut *self.lock();
        let is_due = began.is_none_or(|began| now >= began + INTERVAL);
        *began = if is_due { Some(now) } else { *began };
        is_due
    }

    /// Keeps a new canary, if there is one, and gives the last. One that was sent to nobody has used up no turn.
    pub fn last(&self, new: Option<Canary>) -> Option<Canary> {
        let (began, last) = &mut *self.lock();
        if new.as_ref().is_some_and(|new| new.members.is_empty()) {
            *began = None;
        }
        *last = new.or(last.take());
        last.clone()
    }

    fn lock(&self) -> MutexGuard<'_, (Option<Instant>, Option<Canary>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Where to send it, if the member serves writes. Only a declared member may see our credentials.
pub(super) fn server(probe: &Probe) -> Option<SocketAddr> {
    let serves = probe.srvr.as_ref().is_ok_and(|srvr| srvr.role != Role::ReadOnly);
    if serves && probe.target.origin == Origin::Declared { probe.reached } else { None }
}

pub(super) async fn send(server: SocketAddr, host: Host, access: &Access, deadline: Instant) -> CanaryOutcome {
    let start = Instant::now();
    let deadline = deadline.min(start + LONGEST_WAIT);
    let commit = async {
        let session = Session::open(server, &host, access, SESSION_TIMEOUT).await?;
        // A bare check can bring a server down (ZOOKEEPER-2623), and opening a local session commits nothing.
        let mut multi = session.client().new_multi_writer();
        multi.add_check_version("/", -1)?;
        match multi.commit().await {
            // A multi that an ACL refuses is committed too, as a failure.
            Ok(_) | Err(MultiWriteError::OperationFailed { .. }) => {}
            Err(MultiWriteError::RequestFailed { source }) => return Err(source.into()),
        }
        Ok::<_, SessionError>(session)
    };
    match timeout_at(deadline, commit).await {
        Ok(Ok(session)) => {
            let duration = start.elapsed();
            _ = timeout_at(deadline, session.close()).await;
            CanaryOutcome::Committed(duration)
        }
        Ok(Err(error)) => CanaryOutcome::Failed(error.to_string()),
        Err(_) if deadline < start + SHORTEST_WAIT => CanaryOutcome::Failed("the probe's time ran out".to_owned()),
        Err(_) => CanaryOutcome::Unanswered(start.elapsed()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_of_a_schedule_share_one_turn_in_each_interval() {
        let (schedule, start) = (Schedule::default(), Instant::now());
        let turns = (0..30).filter(|second| schedule.clone().take_turn(start + Duration::from_secs(*second)));
        assert_eq!(turns.collect::<Vec<_>>(), [0, 10, 20]);
    }
}
