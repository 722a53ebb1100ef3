//! What the members say about themselves in four-letter words.

use std::time::Duration;

use futures::future::join_all;
use tokio::net::TcpSocket;
use tokio::time::timeout;

use super::{CLIENT_PORT, Config, Ensemble};
use crate::http::exchange;
use crate::{Network, eventually_ok};

const TIMEOUT: Duration = Duration::from_secs(3);

impl Ensemble {
    /// The reply, or `None` if the member is down or silent.
    pub async fn word(&self, id: u32, word: &str) -> Option<String> {
        self.word_within(id, word, TIMEOUT).await
    }

    /// Like [`Ensemble::word`]. On hosts it asks from an address that no partition cuts off.
    pub async fn word_within(&self, id: u32, word: &str, limit: Duration) -> Option<String> {
        let asking = async {
            let socket = TcpSocket::new_v4()?;
            if self.is_on_hosts() {
                socket.bind((Network::WITNESS, 0).into())?;
            }
            exchange(socket.connect((self.subnet.ip(id), CLIENT_PORT).into()).await?, word).await
        };
        let reply = timeout(limit, asking).await;
        reply.ok()?.ok().filter(|reply| !reply.is_empty())
    }

    /// `leader`, `follower`, `observer` or `read-only`; `None` unless the member is serving.
    pub async fn mode(&self, id: u32) -> Option<String> {
        self.srvr(id, "Mode: ").await
    }

    /// `None` unless the member is serving.
    pub async fn zxid(&self, id: u32) -> Option<u64> {
        u64::from_str_radix(&self.srvr(id, "Zxid: 0x").await?, 16).ok()
    }

    /// The member's own view; `None` unless it is serving.
    pub async fn config(&self, id: u32) -> Option<Config> {
        Config::parse(&self.word(id, "conf").await?)
    }

    /// Waits until all these members serve at once, as part of a quorum. Panics as soon as one has exited.
    pub async fn await_serving(&self, ids: &[u32]) {
        eventually_ok(&format!("members {ids:?} to serve"), async || {
            ids.iter().for_each(|&id| self.assert_running(id));
            let modes = self.modes(ids).await;
            let serving = modes.iter().all(|(_, mode)| mode.as_ref().is_some_and(|mode| mode != "read-only"));
            if serving { Ok(()) } else { Err(format!("modes: {modes:?}")) }
        })
        .await;
    }

    /// Waits until exactly one of the members that are not frozen says that it leads.
    pub async fn leader(&self) -> u32 {
        eventually_ok("one leader", async || self.sole_leader().await).await
    }

    /// Waits for one leader, and gives its config.
    pub async fn committed(&self) -> Config {
        eventually_ok("the leader's config", async || self.leaders_config().await).await
    }

    /// Waits until the leader's config has exactly these members, given in any order.
    pub async fn await_config(&self, voters: &[u32], observers: &[u32]) {
        let (mut voters, mut observers) = (voters.to_vec(), observers.to_vec());
        voters.sort_unstable();
        observers.sort_unstable();
        eventually_ok(&format!("voters {voters:?} and observers {observers:?}"), async || {
            let config = self.leaders_config().await?;
            if config.voters != voters || config.observers != observers {
                return Err(format!("the leader has voters {:?} and observers {:?}", config.voters, config.observers));
            }
            // A leader that dies before its followers hear of the commit leaves them needing the old quorum too.
            for id in self.live() {
                if self.config(id).await.is_some_and(|held| held != config) {
                    return Err(format!("member {id} has not heard of the commit"));
                }
            }
            Ok(())
        })
        .await;
    }

    async fn leaders_config(&self) -> Result<Config, String> {
        let leader = self.sole_leader().await?;
        self.config(leader).await.ok_or_else(|| format!("leader {leader} gave no membership in `conf`"))
    }

    async fn sole_leader(&self) -> Result<u32, String> {
        let modes = self.modes(&self.live()).await;
        let mut leaders = modes.iter().filter(|(_, mode)| mode.as_deref() == Some("leader"));
        match (leaders.next(), leaders.next()) {
            (Some(&(id, _)), None) => Ok(id),
            _ => Err(format!("modes: {modes:?}")),
        }
    }

    async fn modes(&self, ids: &[u32]) -> Vec<(u32, Option<String>)> {
        join_all(ids.iter().map(|&id| async move { (id, self.mode(id).await) })).await
    }

    async fn srvr(&self, id: u32, prefix: &str) -> Option<String> {
        self.word(id, "srvr").await?.lines().find_map(|line| line.strip_prefix(prefix)).map(str::to_owned)
    }
}
