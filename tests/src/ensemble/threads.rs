//! Hanging one thread of a member.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::timeout;

use super::Ensemble;
use super::jdwp::Debugger;
use crate::{eventually, eventually_ok};

const DEBUG_PORT: u16 = 5005;
const SUSPENDING_TIME: Duration = Duration::from_secs(10);

impl Ensemble {
    /// Suspends each thread whose name starts with `prefix`, such as `SyncThread`, `ProcessThread` or
    /// `CommitProcessor`, until [`Ensemble::resume`] or the member's end. Waits until there is such a thread.
    ///
    /// ZooKeeper makes those three anew after each election, and the new ones run.
    pub async fn suspend(&self, id: u32, prefix: &str) {
        self.suspend_at(id, prefix, None).await;
    }

    /// Like [`Ensemble::suspend`], at a moment when the thread is in this method. `force0` is an fsync.
    pub async fn suspend_in(&self, id: u32, prefix: &str, method: &str) {
        self.suspend_at(id, prefix, Some(method)).await;
    }

    /// Like [`Ensemble::suspend`], on a member that may be down or frozen, or lack such a thread. Says whether it did.
    pub async fn try_suspend(&self, id: u32, prefix: &str) -> bool {
        let Some(pid) = self.pid(id).filter(|_| self.live().contains(&id)) else { return false };
        let mut debugger = self.with_member(id, |member| member.debugger.take());
        let suspending = async {
            let debugger = match &mut debugger {
                Some(debugger) => debugger,
                None => debugger.insert(Debugger::attach(self.debug_address(id)).await?),
            };
            debugger.suspend(prefix, None).await
        };
        let has_suspended = matches!(timeout(SUSPENDING_TIME, suspending).await, Ok(Ok(1..)));
        // Another call may have attached meanwhile, and to replace its debugger would end its hang.
        self.with_member(id, |it| it.debugger = it.debugger.take().or(debugger.filter(|_| it.process.id() == pid)));
        has_suspended
    }

    async fn suspend_at(&self, id: u32, prefix: &str, method: Option<&str>) {
        assert!(self.options.debuggable, "the ensemble was not started as debuggable");
        let mut debugger = match self.with_member(id, |member| member.debugger.take()) {
            Some(debugger) => debugger,
            None => self.attach(id).await,
        };
        eventually(
            &format!("member {id} to have a thread {prefix} in {}", method.unwrap_or("any method")),
            async || {
                let count = debugger.suspend(prefix, method).await;
                (count.unwrap_or_else(|error| panic!("cannot suspend {prefix} of member {id}: {error}")) > 0)
                    .then_some(())
            },
        )
        .await;
        self.with_member(id, |member| member.debugger = Some(debugger));
    }

    /// Lets every suspended thread of the member go on. The agent does so as soon as it sees the debugger leave.
    pub fn resume(&self, id: u32) {
        self.with_member(id, |member| member.debugger = None);
    }

    /// The JVM's flag. Whoever reaches the agent can run code, so it listens on the member's own address alone.
    pub(super) fn debug_agent(&self, id: u32) -> String {
        format!("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address={}", self.debug_address(id))
    }

    fn debug_address(&self, id: u32) -> SocketAddr {
        (self.subnet.ip(id), DEBUG_PORT).into()
    }

    async fn attach(&self, id: u32) -> Debugger {
        eventually_ok(&format!("the debug agent of member {id}"), async || {
            self.assert_running(id);
            Debugger::attach(self.debug_address(id)).await.map_err(|error| error.to_string())
        })
        .await
    }
}
