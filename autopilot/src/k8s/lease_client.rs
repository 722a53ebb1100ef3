//! What the elections have to themselves, so that no other work can delay a renewal.

use kube::{Client, Config};
use tokio::runtime::{Builder, Handle};
use zk_exporter::process::Failure;

use super::api::{self, Queue};

/// At 20 ms for a write, these are 400 renewals a second.
const RENEWALS: usize = 8;
const BIDS: usize = 4;

#[derive(Clone)]
pub struct LeaseClient {
    pub(super) client: Client,
    pub(super) runtime: Handle,
    pub(super) renewals: Queue,
    /// The calls of those who do not hold their Lease, which come all at once when a replica starts or dies.
    pub(super) bids: Queue,
}

impl LeaseClient {
    /// With a thread and connections of its own, which last as long as the process.
    pub fn start(config: Config) -> Result<Self, Failure> {
        let failed = |error| Failure::Runtime(format!("cannot start the thread for the Leases: {error}"));
        let runtime = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let entered = runtime.enter();
        let leases = Self::sharing(api::connect_with(config)?);
        drop(entered);
        let thread = std::thread::Builder::new().name("leases".to_owned());
        thread.spawn(move || runtime.block_on(std::future::pending::<()>())).map_err(failed)?;
        Ok(leases)
    }

    /// On the caller's runtime.
    pub fn sharing(client: Client) -> Self {
        Self { client, runtime: Handle::current(), renewals: Queue::new(RENEWALS), bids: Queue::new(BIDS) }
    }
}
