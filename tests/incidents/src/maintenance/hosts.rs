//! `zk-autopilot roll` on hosts, under one client that moves to another member when its own stops.

use std::sync::Arc;
use std::time::{Duration, Instant};

use zk_lab::{Builder, Ensemble, Job, Program, Supervisor, Writer, follow_plan};

use super::Outcome;
use crate::scene::THREE;
use crate::tree::epoch;

const ROLLS: usize = 10;
pub const LONGEST_GAP: Duration = Duration::from_millis(1500);

/// The first release that loses no write by itself when members restart in turn.
pub fn members() -> Builder {
    Ensemble::builder().static_list().version("3.9.4")
}

pub async fn rolls() -> Outcome {
    let ensemble = Arc::new(members().start().await);
    let (supervisor, writer) = (Supervisor::new(ensemble.clone()), Writer::moving(&ensemble, &THREE));
    let (mut elections, mut gaps, began) = (Vec::new(), Vec::new(), Instant::now());
    for _ in 0..ROLLS {
        writer.await_progress().await;
        let (before, start) = (epoch(&ensemble).await, Instant::now());
        let args = ["roll", "--members", &ensemble.addresses(&THREE), "--exec", &supervisor.restart_command(&[])];
        Job::start(Program::path("zk-autopilot"), args, &[]).succeed().await;
        writer.await_progress().await;
        elections.push(epoch(&ensemble).await - before);
        gaps.push(writer.longest_gap(start));
    }
    gaps.sort_unstable();
    let (each, writes) = (began.elapsed() / ROLLS as u32, writer.finish(&ensemble, &THREE).await);
    let (median, worst) = (gaps[ROLLS / 2], gaps[ROLLS - 1]);
    Outcome::new(
        elections == [1; ROLLS] && worst <= LONGEST_GAP,
        format!(
            "elections {elections:?}; longest gap {worst:.2?}, and {median:.2?} in the median roll; {each:.1?} for \
             each; all {writes} writes kept"
        ),
    )
}

pub async fn resize() -> Outcome {
    let ensemble = Arc::new(members().start().await);
    let (supervisor, writer) = (Supervisor::new(ensemble.clone()), Writer::moving(&ensemble, &THREE));
    writer.await_progress().await;
    let start = Instant::now();
    for size in [4, 5, 4, 3] {
        follow_plan(&ensemble, &supervisor, size).await;
        ensemble.await_config(&Vec::from_iter(1..=size), &[]).await;
    }
    writer.await_progress().await;
    let (took, gap, restarts) = (start.elapsed(), writer.longest_gap(start), ensemble.stops().len());
    let writes = writer.finish(&ensemble, &THREE).await;
    Outcome::new(
        gap <= LONGEST_GAP,
        format!("{restarts} restarts in {took:.0?}; longest gap {gap:.2?}; all {writes} writes kept"),
    )
}
