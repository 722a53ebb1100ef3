//! What an incident looks like from outside, seen without the product. Each function says when the sign first showed,
//! and panics if it never does: the case was then not caused.

use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use zk_lab::{Ensemble, eventually};

use crate::scene::Scene;

/// Longer than an election or a sync, which show many of the same signs.
const LASTS: Duration = Duration::from_secs(5);

/// The beginning of the first stretch in which the sign lasts.
pub async fn lasting(what: &str, mut shows: impl AsyncFnMut() -> bool) -> Instant {
    let mut since = None;
    eventually(what, async || {
        let looked = Instant::now();
        since = shows().await.then(|| since.unwrap_or(looked));
        since.filter(|since| since.elapsed() >= LASTS)
    })
    .await
}

/// For a sign that does not pass by itself.
pub async fn first(what: &str, mut shows: impl AsyncFnMut() -> bool) -> Instant {
    eventually(what, async || shows().await.then(Instant::now)).await
}

/// No write through any of these members is acknowledged.
pub async fn writes_stop(scene: &Scene, through: &[u32]) -> Instant {
    let count = || through.iter().map(|id| scene.writers[id].acknowledged()).sum::<usize>();
    let mut last = count();
    lasting(&format!("writes through {through:?} to stop"), async || std::mem::replace(&mut last, count()) == last)
        .await
}

pub async fn refuses(ensemble: &Ensemble, id: u32) -> Instant {
    first(&format!("member {id} to refuse connections"), async || {
        TcpStream::connect(ensemble.address(id)).await.is_err()
    })
    .await
}

/// The process ends by itself, with `reason` in its log.
pub async fn exits(ensemble: &Ensemble, id: u32, reason: &str) -> Instant {
    let sign = first(&format!("member {id} to exit"), async || !ensemble.is_running(id)).await;
    assert!(ensemble.log(id).contains(reason), "member {id} exited without logging {reason:?}");
    sign
}

/// Each runs, and none serves. One that keeps failing to join closes some connections without a reply.
pub async fn not_serving(ensemble: &Ensemble, ids: &[u32]) -> Instant {
    lasting(&format!("members {ids:?} to run and not serve"), async || {
        for &id in ids {
            let is_open = ensemble.is_running(id) && TcpStream::connect(ensemble.address(id)).await.is_ok();
            if !is_open || ensemble.word(id, "srvr").await.is_some_and(|it| !it.contains("not currently serving")) {
                return false;
            }
        }
        true
    })
    .await
}

pub async fn accepts_and_is_silent(ensemble: &Ensemble, id: u32) -> Instant {
    lasting(&format!("member {id} to accept and not answer"), async || {
        TcpStream::connect(ensemble.address(id)).await.is_ok() && ensemble.word(id, "srvr").await.is_none()
    })
    .await
}
