//! Client sessions, and the reconfigs that a test makes by itself.

use std::time::Duration;

use tokio::time::timeout;
use zookeeper_client::{Client, EnsembleUpdate, Error};

use super::Ensemble;
use crate::eventually_ok;
use crate::wait::PATIENCE;

const SESSION_TIMEOUT: Duration = Duration::from_secs(10);

/// One attempt at a session with one member. The client never moves to another.
pub(crate) async fn connect(address: &str) -> Result<Client, Error> {
    let connecting = Client::connector().with_session_timeout(SESSION_TIMEOUT).with_fail_eagerly().connect(address);
    timeout(SESSION_TIMEOUT, connecting).await.unwrap_or(Err(Error::Timeout))
}

impl Ensemble {
    /// Waits for a session with this member alone.
    pub async fn client(&self, id: u32) -> Client {
        eventually_ok(&format!("a session with member {id}"), async || {
            connect(&self.address(id)).await.map_err(|error| error.to_string())
        })
        .await
    }

    /// Sends one unconditional, incremental reconfig to the leader. `joining` holds server lines.
    pub async fn reconfig(&self, joining: &[String], leaving: &[u32]) -> Result<(), Error> {
        self.send_reconfig(None, joining, leaving).await
    }

    /// Like [`Ensemble::reconfig`], on condition that the config still has this version.
    pub async fn reconfig_from(&self, version: u64, joining: &[String], leaving: &[u32]) -> Result<(), Error> {
        self.send_reconfig(Some(version.cast_signed()), joining, leaving).await
    }

    async fn send_reconfig(&self, version: Option<i64>, joining: &[String], leaving: &[u32]) -> Result<(), Error> {
        let client = self.client(self.leader().await).await;
        let leaving: Vec<String> = leaving.iter().map(u32::to_string).collect();
        let [joinings, leavings] = [joining, &leaving].map(|items| items.iter().map(String::as_str));
        let reply = client.update_ensemble(EnsembleUpdate::Incremental { joinings, leavings }, version);
        timeout(PATIENCE, reply).await.unwrap_or(Err(Error::Timeout)).map(drop)
    }
}
