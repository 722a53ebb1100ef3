//! A real `kubectl drain` and the real StatefulSet controller, against the guard with its default timers.

use std::time::{Duration, Instant};

use tokio::time::sleep;
use zk_lab::{Guarded, Writer, eventually};

use super::Outcome;
use super::hosts::{LONGEST_GAP, members};
use crate::scene::THREE;

/// Long enough for the StatefulSet's controller to back off for another 40 s.
const SICK_FOR: Duration = Duration::from_secs(45);

pub async fn start(is_guarded: bool) -> (Guarded, Writer) {
    let spec = if is_guarded { "disruptionGuard: Deny" } else { "disruptionGuard: Disabled" };
    let lab = Guarded::start(members(), spec, "--interval 5s --lease-duration 15s").await;
    let writer = Writer::moving(&lab.ensemble, &THREE);
    writer.await_progress().await;
    (lab, writer)
}

async fn conclude(lab: &Guarded, writer: Writer, result: String) -> Outcome {
    lab.await_rollout().await;
    lab.await_calm().await;
    let losses = lab.ensemble.stops().iter().filter(|stop| stop.took_the_quorum(3)).count();
    let writes = writer.finish(&lab.ensemble, &THREE).await;
    Outcome::new(losses == 0, format!("{result}; quorum lost {losses} times; all {writes} writes kept"))
}

/// Cures member 1 after a while, and says how soon after it served the next member was stopped.
async fn cure_in_time(lab: &Guarded) -> String {
    sleep(SICK_FOR).await;
    let early = lab.ensemble.stops().len();
    lab.cure(1, 3);
    lab.ensemble.await_serving(&[1]).await;
    let serves = Instant::now();
    eventually("a stop", async || lab.ensemble.stops().pop()).await;
    format!("{early} stops in {SICK_FOR:?}; went on {:.1?} after the member served", serves.elapsed())
}

pub async fn drain_beside_stranded() -> Outcome {
    let (lab, writer) = start(true).await;
    lab.strand(1).await;
    let drain = lab.drain(2);
    let result = cure_in_time(&lab).await;
    drain.succeed().await;
    conclude(&lab, writer, result).await
}

pub async fn rollout_beside_stranded() -> Outcome {
    let (lab, writer) = start(true).await;
    lab.strand(1).await;
    lab.install.kubectl("rollout restart statefulset/zk");
    let result = cure_in_time(&lab).await;
    conclude(&lab, writer, result).await
}

pub async fn two_drains() -> Outcome {
    let ((lab, writer), start) = (start(true).await, Instant::now());
    for drain in [lab.drain(1), lab.drain(2)] {
        drain.succeed().await;
    }
    conclude(&lab, writer, format!("both drained in {:.0?}", start.elapsed())).await
}

/// In the way that the guard's refusals give.
pub async fn resize() -> Outcome {
    let ((lab, writer), start) = (start(true).await, Instant::now());
    let strategy = r#"{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}"#;
    lab.install.kubectl(&format!("patch statefulset zk -p {strategy}"));
    assert!(lab.upgrade(5, 5).is_err(), "two more at once were admitted");
    for size in [4, 5] {
        lab.upgrade(size, size).expect("one more is admitted");
        lab.await_rollout().await;
        lab.roll("").succeed().await;
    }
    assert!(lab.upgrade(3, 3).is_err(), "two fewer at once were admitted");
    for size in [4, 3] {
        while lab.ensemble.leader().await > size {
            lab.roll(&format!("--only zk-{size}")).succeed().await;
        }
        lab.upgrade(size + 1, size).expect("the list alone may change");
        let staying: Vec<_> = (0..size).map(|ordinal| format!("zk-{ordinal}")).collect();
        lab.roll(&format!("--only {}", staying.join(","))).succeed().await;
        lab.upgrade(size, size).expect("a pod that no other lists may go");
        lab.await_rollout().await;
    }
    lab.ensemble.await_config(&THREE, &[]).await;
    writer.await_progress().await;
    let (took, gap) = (start.elapsed(), writer.longest_gap(start));
    let writes = writer.finish(&lab.ensemble, &THREE).await;
    Outcome::new(
        gap <= LONGEST_GAP,
        format!("both jumps refused; {took:.0?} by steps; longest gap {gap:.2?}; all {writes} writes kept"),
    )
}
