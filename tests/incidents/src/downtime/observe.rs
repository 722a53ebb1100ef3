//! Watching one side of an incident.

use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use tokio::time::{sleep, sleep_until};
use zk_lab::{Aftermath, without_writes};

use super::Cure;
use crate::commands::may_stop;
use crate::incident::Incident;
use crate::scene::Scene;

/// For how long a drain or a reboot takes a member away, and for how long it is watched after that.
pub const AWAY: Duration = Duration::from_secs(30);
/// The totals are also given for this part of the window, which is what an engineer at a desk needs.
pub const EARLY: Duration = Duration::from_mins(5);

/// Servers that start take the processor from those that are being watched.
static STARTING: Semaphore = Semaphore::const_new(2);

/// The error says why the fault was not caused.
pub type Outcome = Result<Side, String>;

pub struct Side {
    pub(super) cure: Cure,
    pub version: String,
    /// The time without writes in the window, in the drain and in the reboot.
    pub down: [Duration; 3],
    pub down_early: Duration,
    pub is_drain_refused: bool,
    /// The stops and starts that the autopilot asked for.
    pub commands: Vec<String>,
    /// Those of the copies, by name.
    pub logs: Vec<(String, String)>,
    pub aftermath: Aftermath,
}

pub(super) async fn observe(incident: impl Future<Output = Incident>, cure: Cure, window: Duration) -> Outcome {
    let turn = STARTING.acquire().await;
    let Incident { mut scene, faulty, .. } = incident.await;
    drop(turn);
    let (start, end) = (scene.ready, scene.ready + window);
    sleep_until(end.into()).await;

    let is_sound = |id: &&u32| !faulty.contains(id) && scene.ensemble.is_running(**id);
    let member = *scene.followers.iter().rev().chain([&scene.leader]).find(is_sound).ok_or("no member is sound")?;
    let is_admitted = (scene.copies.is_none() || may_stop(&scene, member).ok_or("`--can-stop` gave no answer")?)
        && scene.baseline.as_ref().is_some_and(|baseline| baseline.admits_stop(member));
    let drain = take_away(&scene, is_admitted.then_some(member)).await;
    let reboot = take_away(&scene, Some(member)).await;

    let down = |during| without_writes(scene.writers.values(), &during);
    let (down, down_early) = ([start..end, drain, reboot].map(down), down(start..end.min(start + EARLY)));
    let log = |&id: &u32| Some((format!("copy-{id}"), scene.copies.as_ref()?.of(id).log()));
    let logs = scene.writers.keys().filter_map(log).collect();
    let commands = scene.copies.take().map(|copies| copies.supervisor.commands()).unwrap_or_default();
    scene.baseline = None;
    let _turn = STARTING.acquire().await;
    let aftermath = Aftermath::of(&scene.ensemble, &scene.members, &Vec::from_iter(scene.writers.values())).await;
    let version = scene.ensemble.version();
    Ok(Side { cure, version, down, down_early, is_drain_refused: !is_admitted, commands, logs, aftermath })
}

async fn take_away(scene: &Scene, member: Option<u32>) -> std::ops::Range<Instant> {
    let start = Instant::now();
    member.into_iter().for_each(|id| scene.ensemble.kill(id));
    sleep(AWAY).await;
    member.into_iter().for_each(|id| scene.ensemble.restart(id));
    sleep(AWAY).await;
    start..start + 2 * AWAY
}
