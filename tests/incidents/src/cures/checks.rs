//! What every case of the second table looks at: the commands that the copies ran, and the clients' writes.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::join_all;
use tokio::time::{sleep, timeout_at};

use super::report::{Failure, Outcome, Verdict};
use crate::case::reason;
use crate::scene::Scene;

/// Longer than any timer and its allowance. The longest is an election's: twice `initLimit`, which is 20 s.
pub const LONGEST: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(100);

/// When the condition first held, if that was before `deadline`.
pub async fn until(deadline: Instant, what: &str, mut holds: impl AsyncFnMut() -> bool) -> Result<Instant, Failure> {
    let polling = async {
        while !holds().await {
            sleep(POLL).await;
        }
        Instant::now()
    };
    timeout_at(deadline.into(), polling).await.map_err(|_| (Verdict::NotCured, format!("gave up waiting for {what}")))
}

/// The members' stops and starts are all that was run, once each.
pub fn only_restarted(scene: &Scene, members: &[u32]) -> Result<(), Failure> {
    let commands = scene.copies().supervisor.commands();
    let mut allowed: Vec<_> = members.iter().flat_map(|id| [format!("stop {id}"), format!("start {id}")]).collect();
    let mut take = |command: &String| allowed.iter().position(|it| it == command).map(|at| allowed.remove(at));
    match commands.iter().all(|command| take(command).is_some()) {
        true => Ok(()),
        false => Err((Verdict::Touched, format!("the copies ran: {}", commands.join(", ")))),
    }
}

/// No command is run while every timer runs out, nor at the copies' next probe.
pub async fn no_command(scene: &Scene, since: Instant) -> Result<(), Failure> {
    _ = until(since + LONGEST, "a command", async || only_restarted(scene, &[]).is_err()).await;
    scene.copies().await_probes(1).await;
    only_restarted(scene, &[])
}

pub async fn serving(scene: &Scene, members: &[u32]) -> Vec<u32> {
    let modes = join_all(members.iter().map(|&id| scene.ensemble.mode(id))).await;
    members.iter().zip(modes).filter_map(|(&id, mode)| mode.map(|_| id)).collect()
}

/// When each of these members served, and had acknowledged a write that was sent after this call.
pub async fn take_writes(scene: &Scene, members: &[u32], deadline: Instant) -> Result<Instant, Failure> {
    // The next acknowledgement may be of a write that was already under way.
    let targets: Vec<_> = members.iter().map(|id| (&scene.writers[id], scene.writers[id].acknowledged() + 2)).collect();
    until(deadline, &format!("members {members:?} to take writes"), async || {
        targets.iter().all(|(writer, target)| writer.acknowledged() >= *target)
            && serving(scene, members).await == members
    })
    .await
}

/// Ends the clients, and counts their acknowledged writes, all of which each of these members must hold.
pub async fn writes_kept(scene: &mut Scene, members: &[u32]) -> Result<usize, Failure> {
    let writers = std::mem::take(&mut scene.writers).into_values().filter(|writer| writer.acknowledged() > 0);
    let counts = join_all(writers.map(|writer| writer.finish(&scene.ensemble, members)));
    AssertUnwindSafe(counts).catch_unwind().await.map(|counts| counts.iter().sum()).map_err(|panic| {
        let why = reason(&*panic);
        (if why.contains("acknowledged writes") { Verdict::LostWrites } else { Verdict::NotCured }, why)
    })
}

/// A failure takes the place of the verdict, and keeps what was measured before it.
pub fn conclude(scene: &Scene, mut outcome: Outcome, result: Result<(), Failure>) -> Outcome {
    if let Err((verdict, why)) = result {
        outcome.verdict = verdict;
        outcome.notes.push(why);
    }
    for &id in &scene.members {
        outcome.logs.push((format!("copy-{id}"), scene.copies().of(id).log()));
        outcome.logs.push((format!("member-{id}"), scene.ensemble.log(id)));
    }
    outcome
}
