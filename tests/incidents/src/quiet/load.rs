//! Clients that keep requests queued on every member, and leave the size of the tree as it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures::future::{try_join, try_join_all};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use zk_lab::Ensemble;
use zookeeper_client::{Client, Error};

use crate::scene::THREE;

/// Its children are written and read.
pub const PARENT: &str = "/load";
pub const READS_PER_WRITE: usize = 2;

const PAUSE: Duration = Duration::from_millis(20);
const TIMEOUT: Duration = Duration::from_secs(10);

/// Runs until it is dropped.
pub struct Load {
    writes: Arc<AtomicUsize>,
    _clients: JoinSet<()>,
}

impl Load {
    /// Each member's client sends this many writes at once, with their reads.
    pub fn start(ensemble: &Ensemble, batch: usize) -> Self {
        let (writes, mut clients) = (Arc::new(AtomicUsize::new(0)), JoinSet::new());
        for id in THREE {
            let (address, writes) = (ensemble.address(id), writes.clone());
            clients.spawn(async move {
                loop {
                    // Whatever went wrong, the cure is a new session.
                    _ = send(&address, batch, &writes).await;
                    sleep(10 * PAUSE).await;
                }
            });
        }
        Self { writes, _clients: clients }
    }

    /// Those that were acknowledged.
    pub fn writes(&self) -> usize {
        self.writes.load(Ordering::Relaxed)
    }
}

async fn send(address: &str, batch: usize, acknowledged: &AtomicUsize) -> Result<(), Error> {
    let client = Client::connector().with_session_timeout(TIMEOUT).with_fail_eagerly().connect(address).await?;
    let paths: Vec<_> = (0..batch).map(|name| format!("{PARENT}/{name}")).collect();
    loop {
        let sent = Instant::now();
        let writes = try_join_all(paths.iter().map(|path| client.set_data(path, &[1; 100], None)));
        let reads = try_join_all((0..READS_PER_WRITE * batch).map(|index| client.get_data(&paths[index % batch])));
        timeout(TIMEOUT, try_join(writes, reads)).await.unwrap_or(Err(Error::Timeout))?;
        acknowledged.fetch_add(batch, Ordering::Relaxed);
        // Without this rest the busy ensembles would starve the others on a small machine.
        sleep(PAUSE.max(sent.elapsed())).await;
    }
}
