//! Makes the probes of a large fleet take turns. The members' time begins only with the turn, so that they are not
//! blamed for this process's lack of sockets or of processor time.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::process::open_files::Share;

/// With the usual probe timeout, this leaves a scrape inside Prometheus's usual ten seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// A probe asks four words at once, and a session takes as many sockets.
const SOCKETS_PER_MEMBER: usize = 4;

/// One core works through this many probes in a tenth of their usual timeout.
const MAX_BUSY: usize = 64;
/// A probe that lasts longer is waiting for a member, and not for the processor.
const BUSY_TIME: Duration = Duration::from_millis(100);

/// A probe of a frozen member holds its sockets until the timeout, so such probes wait only for each other.
static QUEUES: LazyLock<[Queue; 2]> = LazyLock::new(|| [(); 2].map(|()| Queue::new(Share::Probes.sockets())));

pub(super) struct Queue {
    total: usize,
    sockets: Semaphore,
    busy: Semaphore,
}

pub(super) struct Sockets<'a>(SemaphorePermit<'a>);

impl Queue {
    /// `was_slow` says that the ensemble's last probe waited for a member.
    pub fn of(was_slow: bool) -> &'static Self {
        &QUEUES[usize::from(was_slow)]
    }

    fn new(total: usize) -> Self {
        Self { total, sockets: Semaphore::new(total), busy: Semaphore::new(MAX_BUSY) }
    }

    /// Runs a probe of that many members when its turn comes, or says why none came.
    pub async fn run<'a, F: Future>(
        &'a self,
        members: usize,
        probe: impl FnOnce(Sockets<'a>) -> F,
    ) -> Result<F::Output, String> {
        let turn = async {
            let sockets =
                self.sockets.acquire_many((SOCKETS_PER_MEMBER * members).min(self.total) as u32).await.ok()?;
            Some((Sockets(sockets), self.busy.acquire().await.ok()?))
        };
        let Ok(Some((sockets, busy))) = timeout(LONGEST_WAIT, turn).await else {
            return Err(format!("it waited {LONGEST_WAIT:?} behind other probes, which share {} sockets", self.total));
        };
        // A probe's future is large, and thousands may be waiting here.
        let mut probe = Box::pin(probe(sockets));
        if let Ok(output) = timeout(BUSY_TIME, &mut probe).await {
            return Ok(output);
        }
        drop(busy);
        Ok(probe.await)
    }
}

impl Sockets<'_> {
    /// Gives back all but those of that many members.
    pub fn keep_for(&mut self, members: usize) {
        drop(self.0.split(self.0.num_permits().saturating_sub(SOCKETS_PER_MEMBER * members)));
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures::FutureExt;
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn a_probe_that_waits_for_one_member_holds_only_that_members_sockets() {
        let queue = Queue::new(16);
        let frozen = |keep| {
            queue.run(3, async move |mut sockets| {
                sockets.keep_for(keep);
                pending::<()>().await
            })
        };
        for (keep, has_turn) in [(3, false), (1, true)] {
            let mut frozen = Box::pin(frozen(keep));
            assert!((&mut frozen).now_or_never().is_none());
            assert_eq!(queue.run(3, |_| ready(())).now_or_never().is_some(), has_turn);
        }
    }

    #[tokio::test]
    async fn only_so_many_probes_start_at_once_and_those_that_hang_make_way() {
        let (queue, started) = (Queue::new(10_000), &Semaphore::new(0));
        let frozen = async |_sockets| {
            started.add_permits(1);
            pending::<()>().await
        };
        let mut probes = Box::pin(tokio::task::unconstrained(join_all((0..=MAX_BUSY).map(|_| queue.run(1, frozen)))));
        assert!((&mut probes).now_or_never().is_none());
        assert_eq!(started.available_permits(), MAX_BUSY);
        tokio::select! {
            _ = probes => panic!("the probes never end"),
            all = timeout(4 * LONGEST_WAIT, started.acquire_many(MAX_BUSY as u32 + 1)) => assert!(all.is_ok()),
        }
    }
}
