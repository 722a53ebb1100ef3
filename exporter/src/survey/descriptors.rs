//! Keeps the probes of a large fleet within this process's limit on open files.

use std::sync::LazyLock;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

/// With the usual probe timeout, this leaves a scrape inside Prometheus's usual ten seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Half of the limit. The rest is for the listener's clients, sessions and files.
static SOCKETS: LazyLock<(u32, Semaphore)> = LazyLock::new(|| {
    let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(soft, _)| soft);
    let total = (limit / 2).clamp(1, 1 << 20) as u32;
    (total, Semaphore::new(total as usize))
});

/// Waits until that many sockets are free. The members' time begins only then.
pub(super) async fn reserve(sockets: usize) -> Result<SemaphorePermit<'static>, String> {
    let (total, free) = &*SOCKETS;
    let permit = timeout(LONGEST_WAIT, free.acquire_many(sockets.min(*total as usize) as u32)).await;
    permit.ok().and_then(Result::ok).ok_or_else(|| format!("other probes held all {total} of its sockets"))
}
