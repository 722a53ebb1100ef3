//! A rebuild outlives the controller that began it.

use serde_json::json;
use zk_cluster::{Barrier, Call, Ensemble, Install, Load, Until, Workload, eventually};

use crate::rebuild::{OldVolume, grant_rebuilds};

#[test]
fn a_rebuild_resumes_after_a_kill_at_each_point() {
    let install = Install::exclusive();
    let ensemble = Ensemble::start("killed", Workload::plain(3));
    grant_rebuilds(&ensemble);
    let resource =
        ensemble.entrust(json!({"mode": "Repair", "repairs": {"restart": true}, "policy": {"deadAfter": "5s"}}));
    let load = Load::start(&ensemble);
    let member = ensemble.follower();
    let volume = OldVolume::of(&member);
    member.strand(Until::NewVolume);
    let id = resource.await_proposal("stranded").text("/proposal/id").to_owned();
    let uid = member.uid();

    let [patch, delete, evict] =
        [Call::PatchVolume, Call::DeleteClaim, Call::EvictPod].map(|it| Barrier::raise(it, &member));
    let kill_at = |barrier: &Barrier| {
        resource.until("the rebuild to reach a barrier", |status| barrier.is_named_in(&status.to_string()));
        install.kill();
        resource
            .until("a new replica to take over", |status| install.pods().iter().any(|pod| status["holder"] == *pod));
    };
    resource.approve(&id);

    kill_at(&patch);
    assert!(!volume.is_retained());
    volume.assert_still_claimed_by(&member);
    drop(patch);

    kill_at(&delete);
    assert!(volume.is_retained());
    volume.assert_still_claimed_by(&member);
    drop(delete);

    kill_at(&evict);
    assert!(!member.claim()["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(member.uid(), uid);
    resource.change(json!({"policy": {"deadAfter": "2m"}}));
    drop(evict);

    eventually("the eviction", || member.uid() != uid);
    install.kill();

    resource.until("a new replica to take over", |status| install.pods().iter().any(|pod| status["holder"] == *pod));
    let steps = resource.await_healthy(3).steps();
    assert_eq!(steps, ["restart", "restart", "rebuild"].map(|step| format!("{step} {}", member.pod)));
    volume.assert_set_aside(&member, &id);
    load.assert_nothing_lost();
}
