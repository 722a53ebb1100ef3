use zk_lab::install::text;
use zk_lab::{Guarded, Writer, eventually};

use super::{DENY, THREE, answers, assert_quorum_kept, members};

#[tokio::test]
async fn a_rollout_waits_beside_a_sick_member_and_is_woken_when_it_may_go_on() {
    let lab = Guarded::start(members(), DENY, "").await;
    lab.strand(1).await;
    lab.ensemble.await_serving(&[2, 3]).await;
    let writer = Writer::start(&lab.ensemble);
    lab.install.kubectl("rollout restart statefulset/zk");
    let status = lab.await_status("the held rollout", |status| status["heldRollout"]["pod"] == "zk-2").await;
    assert!(text(&status["heldRollout"]["message"]).contains("zk-0 is not serving"), "{status:#}");
    lab.replicas[1].await_metric("zookeeper_autopilot_rollout_held", &[], 1).await;
    assert!(lab.install.command("status orders").stdout.contains("zk-0 is not serving"));
    // By now the StatefulSet's controller waits for many seconds between two tries.
    eventually("many refusals", async || {
        (answers(&lab, "rollout", "refused").await.iter().sum::<u32>() >= 12).then_some(())
    })
    .await;
    assert_eq!(lab.ensemble.stopped(), [0; 0]);

    lab.cure(1, 3);
    lab.await_rollout().await;
    lab.await_calm().await;
    assert_eq!(lab.ensemble.stopped(), [3, 2, 1]);
    assert!(lab.install.cluster.requests("statefulsets", "status", &["PATCH"]).await > 0, "it was woken");
    assert!(!lab.install.kubectl("get statefulset zk -o yaml").contains("zk-autopilot"), "and nothing is left of that");
    assert_quorum_kept(&lab.ensemble);
    writer.finish(&lab.ensemble, &THREE).await;
}

#[tokio::test]
async fn without_a_quorum_evictions_wait_and_a_rollout_that_is_the_cure_goes_on_in_time() {
    let lab = Guarded::start(members(), DENY, "").await;
    lab.apply(&format!("{DENY}, policy: {{hungAfter: 1h}}")).await;
    for id in THREE {
        lab.strand(id).await;
    }
    lab.upgrade(3, 3).unwrap();
    lab.await_status("the held rollout", |status| text(&status["heldRollout"]["message"]).contains("no quorum")).await;
    assert_eq!(lab.ensemble.stopped(), [0; 0]);

    lab.nodes.withhold(2, true);
    lab.install.apply("orders", &format!("statefulSet: {{name: zk}}, {DENY}, policy: {{hungAfter: 2s}}"));
    eventually("two pods to go", async || (lab.ensemble.stopped() == [3, 2]).then_some(())).await;
    assert!(lab.evict(1, false).unwrap_err().contains("There is no quorum"));
    lab.nodes.withhold(2, false);
    lab.await_rollout().await;
    lab.await_calm().await;
    assert_eq!(lab.ensemble.stopped(), [3, 2, 1]);
}

#[tokio::test]
async fn a_static_stateful_set_grows_and_shrinks_in_the_way_that_the_refusals_give() {
    let lab = Guarded::start(members(), DENY, "").await;
    let writer = Writer::start(&lab.ensemble);
    assert!(lab.upgrade(5, 5).unwrap_err().contains("Add one replica at a time"));
    lab.install
        .kubectl(r#"patch statefulset zk -p {"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}"#);
    let scaled = lab.install.cluster.kubectl("scale -n prod statefulset zk --replicas 5".split(' '), None);
    assert!(scaled.stderr.contains("Add one replica at a time"), "{scaled:?}");
    lab.upgrade(4, 4).unwrap();
    lab.await_rollout().await;
    assert!(lab.upgrade(5, 5).is_err(), "three members still have the old list");
    lab.roll("").succeed().await;
    lab.await_status("four voters", |status| status["healthyVoters"] == 4).await;

    let refusal = lab.upgrade(3, 3).unwrap_err();
    assert!(refusal.contains("`zk-autopilot roll orders -n prod --only zk-0,zk-1,zk-2`"), "{refusal}");
    while lab.ensemble.leader().await == 4 {
        lab.roll("--only zk-3").succeed().await;
    }
    lab.upgrade(4, 3).unwrap();
    lab.roll("--only zk-0,zk-1,zk-2").succeed().await;
    lab.upgrade(3, 3).unwrap();
    lab.await_rollout().await;
    lab.await_calm().await;
    assert_eq!((lab.ensemble.committed().await.voters, lab.ensemble.is_running(4)), (THREE.to_vec(), false));
    writer.finish(&lab.ensemble, &THREE).await;
}

#[tokio::test]
async fn during_a_recovery_deletions_pass_unjudged_and_evictions_still_wait() {
    let lab = Guarded::start(members(), DENY, "").await;
    lab.strand(1).await;
    lab.ensemble.await_serving(&[2, 3]).await;
    lab.install.kubectl("annotate zke orders zk-autopilot.dev/recovery=id");
    lab.await_status("the recovery", |status| status["waiting"]["reason"] == "recovering").await;
    assert!(lab.evict(2, true).is_err());
    let delete = || lab.install.cluster.kubectl(["delete", "-n", "prod", "pod", "zk-1", "--dry-run=server"], None);
    eventually("no warning", async || Some(delete()).filter(|it| it.success && it.stderr.is_empty())).await;
    lab.install.kubectl("rollout restart statefulset/zk");
    eventually("the StatefulSet's deletion", async || lab.ensemble.stopped().contains(&3).then_some(())).await;
}
