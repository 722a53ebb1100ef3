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

/// Each holds its replies. With fewer, 1,000 distant ensembles would not all get a turn within [`LONGEST_WAIT`].
const MAX_BUSY: usize = 32;
/// A probe that lasts longer is waiting for a member, and not for the processor.
const BUSY_TIME: Duration = Duration::from_millis(100);

pub(super) static QUEUE: LazyLock<Queue> = LazyLock::new(|| Queue::new(Share::Probes.sockets()));

/// A probe of a frozen member holds its sockets until the timeout. So the ensembles whose last probe was slow may have
/// only three quarters of the sockets, and have turns of their own.
pub(super) struct Queue {
    sockets: Pool,
    slow_sockets: Pool,
    /// For the other ensembles, and for the slow ones.
    busy: [Semaphore; 2],
}

struct Pool {
    total: usize,
    free: Semaphore,
}

pub(super) struct Sockets<'a>([SemaphorePermit<'a>; 2]);

impl Queue {
    fn new(total: usize) -> Self {
        let [sockets, slow_sockets] =
            [total, total - total / 4].map(|total| Pool { total, free: Semaphore::new(total) });
        Self { sockets, slow_sockets, busy: [MAX_BUSY; 2].map(Semaphore::new) }
    }

    /// Runs a probe of that many members when its turn comes, or says why none came.
    pub async fn run<'a, F: Future>(
        &'a self,
        members: usize,
        was_slow: bool,
        probe: impl FnOnce(Sockets<'a>) -> F,
    ) -> Result<F::Output, String> {
        let wanted = (SOCKETS_PER_MEMBER * members).min(self.slow_sockets.total) as u32;
        let turn = async {
            let slow = self.slow_sockets.free.acquire_many(if was_slow { wanted } else { 0 }).await.ok()?;
            let sockets = Sockets([slow, self.sockets.free.acquire_many(wanted).await.ok()?]);
            Some((sockets, self.busy[usize::from(was_slow)].acquire().await.ok()?))
        };
        let Ok(Some((sockets, busy))) = timeout(LONGEST_WAIT, turn).await else {
            let total = self.sockets.total;
            return Err(format!("it waited {LONGEST_WAIT:?} behind other probes, which share {total} sockets"));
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
        for held in &mut self.0 {
            drop(held.split(held.num_permits().saturating_sub(SOCKETS_PER_MEMBER * members)));
        }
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
            queue.run(3, false, async move |mut sockets| {
                sockets.keep_for(keep);
                pending::<()>().await
            })
        };
        for (keep, has_turn) in [(3, false), (1, true)] {
            let mut frozen = Box::pin(frozen(keep));
            assert!((&mut frozen).now_or_never().is_none());
            assert_eq!(queue.run(3, false, |_| ready(())).now_or_never().is_some(), has_turn);
        }
    }

    #[tokio::test]
    async fn only_so_many_probes_start_at_once_and_those_that_hang_make_way() {
        let (queue, started) = (Queue::new(10_000), &Semaphore::new(0));
        let frozen = async |_sockets| {
            started.add_permits(1);
            pending::<()>().await
        };
        let mut probes =
            Box::pin(tokio::task::unconstrained(join_all((0..=MAX_BUSY).map(|_| queue.run(1, false, frozen)))));
        assert!((&mut probes).now_or_never().is_none());
        assert_eq!(started.available_permits(), MAX_BUSY);
        tokio::select! {
            _ = probes => panic!("the probes never end"),
            all = timeout(4 * LONGEST_WAIT, started.acquire_many(MAX_BUSY as u32 + 1)) => assert!(all.is_ok()),
        }
    }
}
