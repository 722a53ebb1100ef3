//! Random drains and rollouts beside a member that is sick for a few seconds. Both runs draw the same rounds.

use std::time::{Duration, Instant};

use fastrand::Rng;
use tokio::time::sleep;

use super::Outcome;
use super::pods::start;
use crate::scene::THREE;

const ROUNDS: usize = 50;
const SEED: u64 = 2181;

pub async fn run(is_guarded: bool) -> Outcome {
    let ((lab, writer), mut random) = (start(is_guarded).await, Rng::with_seed(SEED));
    let (mut losses, mut gaps) = (0, Vec::new());
    for _ in 0..ROUNDS {
        let (sick, is_frozen, sick_for) = (random.u32(1..=3), random.bool(), random.u64(2000..6000));
        let mut nodes = THREE;
        random.shuffle(&mut nodes);
        // No node is a rollout.
        let drained = &nodes[..random.usize(0..=2)];
        let earlier = lab.ensemble.stops().len();
        if is_frozen {
            lab.ensemble.freeze(sick);
        } else {
            lab.strand(sick).await;
        }
        // What the sickness itself costs, where it hits the leader, is not the maintenance's doing.
        lab.ensemble.await_serving(&Vec::from_iter(THREE.into_iter().filter(|&id| id != sick))).await;
        writer.await_progress().await;

        let start = Instant::now();
        let drains: Vec<_> = drained.iter().map(|&id| lab.drain(id)).collect();
        if drains.is_empty() {
            lab.install.kubectl(&format!("set env statefulset/zk ROUND={}", gaps.len()));
        }
        sleep(Duration::from_millis(sick_for)).await;
        if is_frozen {
            let is_replaced = || lab.ensemble.stopped()[earlier..].contains(&sick);
            lab.nodes.between_rounds(|| (!is_replaced()).then(|| lab.ensemble.thaw(sick)));
        } else {
            lab.cure(sick, 3);
        }
        for drain in drains {
            drain.succeed().await;
        }
        lab.await_rollout().await;
        zk_lab::eventually("every member to run", async || {
            THREE.iter().all(|&id| lab.ensemble.is_running(id)).then_some(())
        })
        .await;
        lab.ensemble.await_serving(&THREE).await;
        lab.await_calm().await;
        writer.await_progress().await;
        let stops = lab.ensemble.stops().split_off(earlier);
        if stops.iter().any(|stop| stop.took_the_quorum(3)) {
            losses += 1;
            if is_guarded {
                eprintln!("member {sick} sick for {sick_for} ms, frozen: {is_frozen}; drained {drained:?}; {stops:?}");
                lab.replicas.iter().for_each(|replica| eprintln!("{}", replica.log()));
            }
        }
        gaps.push(writer.longest_gap(start));
    }
    gaps.sort_unstable();
    let (stops, writes) = (lab.ensemble.stops().len(), writer.finish(&lab.ensemble, &THREE).await);
    Outcome::new(
        is_guarded.then_some(losses == 0),
        format!(
            "quorum lost in {losses} of {ROUNDS} rounds; {stops} stops; longest gap {:.1?}, and {:.1?} in the median \
             round; all {writes} writes kept",
            gaps[ROUNDS - 1],
            gaps[ROUNDS / 2]
        ),
    )
}
