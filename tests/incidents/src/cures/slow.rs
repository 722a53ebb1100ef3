//! Sound members that take long to start or to sync. The short timer must not stop them.

use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::TIMERS;
use super::checks::{LONGEST, conclude, no_command, only_restarted, serving, take_writes, writes_kept};
use super::report::{Outcome, Verdict};
use crate::scene::{Scene, THREE};
use crate::setup::{Product, Setup};
use crate::signs;

/// A member serves within a few hundred milliseconds of opening its port.
const PORT_POLL: Duration = Duration::from_millis(2);

/// `deadAfter` keeps its default, and `initLimit` allows three minutes, as an operator of a large tree would have it.
async fn patient(setup: Setup) -> (Scene, u32) {
    let setup = Setup { product: Product::Copies(&TIMERS[..1]), ..setup };
    let scene = Scene::start(setup, |builder| builder.setting("initLimit", "360").syncs_by_snapshot()).await;
    let member = scene.followers[0];
    (scene, member)
}

/// The client port accepts, and nothing answers, as while a large tree loads.
pub async fn start(setup: Setup) -> Outcome {
    let (scene, member) = patient(setup).await;
    let ensemble = scene.ensemble.clone();
    ensemble.kill(member);
    let earlier = ensemble.log(member).len();
    ensemble.restart(member);
    let opened = timeout(LONGEST, async {
        while TcpStream::connect(ensemble.address(member)).await.is_err() {
            sleep(PORT_POLL).await;
        }
    });
    opened.await.expect("the member did not open its port");
    ensemble.freeze(member);
    assert!(!ensemble.log(member)[earlier..].contains("UPTODATE"), "the member was not held before it served");
    let sign = signs::accepts_and_is_silent(&ensemble, member).await;
    outlast(scene, member, sign, || ensemble.thaw(member)).await
}

pub async fn sync_after_a_restart(setup: Setup) -> Outcome {
    let (scene, member) = patient(setup).await;
    let ensemble = scene.ensemble.clone();
    ensemble.kill(member);
    ensemble.hold_in_sync(member, async || ensemble.restart(member)).await;
    let sign = signs::not_serving(&ensemble, &[member]).await;
    outlast(scene, member, sign, || ensemble.release_sync(member)).await
}

/// The leader drops a member that has paused for `syncLimit`, which is less than the short timer.
pub async fn sync_after_a_pause(setup: Setup) -> Outcome {
    let (scene, member) = patient(setup).await;
    let (ensemble, leader) = (scene.ensemble.clone(), scene.leader);
    let pause = async || {
        let earlier = ensemble.log(leader).len();
        ensemble.freeze(member);
        signs::first("the leader to drop it", async || ensemble.log(leader)[earlier..].contains("GOODBYE")).await;
        ensemble.thaw(member);
    };
    ensemble.hold_in_sync(member, pause).await;
    let sign = signs::not_serving(&ensemble, &[member]).await;
    outlast(scene, member, sign, || ensemble.release_sync(member)).await
}

/// Holds the member for far longer than the short timer. It must then join by itself, which shows that it was sound.
async fn outlast(mut scene: Scene, member: u32, sign: Instant, release: impl FnOnce()) -> Outcome {
    let mut outcome = Outcome { verdict: Verdict::LeftAlone, ..Outcome::default() };
    let result = async {
        no_command(&scene, sign).await?;
        outcome.notes.push(format!("held for {} s", sign.elapsed().as_secs()));
        assert!(serving(&scene, &[member]).await.is_empty(), "member {member} was not held");
        release();
        take_writes(&scene, &THREE, Instant::now() + LONGEST).await?;
        scene.copies().await_probes(2).await;
        only_restarted(&scene, &[])?;
        outcome.writes = Some(writes_kept(&mut scene, &THREE).await?);
        Ok(())
    }
    .await;
    conclude(&scene, outcome, result)
}
