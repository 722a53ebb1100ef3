use zk_lab::install::{NAMESPACE, condition};
use zk_lab::{Guarded, Writer, eventually, eventually_ok};

use super::{DENY, THREE, answers, assert_quorum_kept, members, roles};
use crate::history::await_event;

#[tokio::test]
async fn a_drain_waits_beside_a_member_that_is_ready_and_stranded_and_two_at_once_take_turns() {
    let lab = Guarded::start(members(), DENY, "").await;
    let ((leader, sick, other), writer) = (roles(&lab.ensemble).await, Writer::start(&lab.ensemble));

    let dry_run = lab.install.kubectl(&format!("drain node-{} --dry-run=server", other - 1));
    assert!(dry_run.contains("drained (server dry run)"), "{dry_run}");
    assert_eq!((lab.evict(leader, true), lab.evict(sick, true)), (Ok(String::new()), Ok(String::new())));
    assert!(lab.install.status("orders").await.unwrap()["stops"].is_null());

    lab.strand(sick).await;
    let drain = lab.drain(other);
    drain.await_output(&format!("zk-{} is not serving", sick - 1)).await;
    assert!(drain.output().contains("will retry"), "{}", drain.output());
    assert_eq!(lab.evict(sick, false), Ok(String::new()), "a member of no use may go");
    eventually("its new pod", async || {
        (lab.ensemble.stopped() == [sick] && lab.ensemble.is_running(sick)).then_some(())
    })
    .await;
    lab.cure(sick, 3);
    drain.succeed().await;
    lab.await_calm().await;
    assert_eq!(lab.ensemble.stopped(), [sick, other]);
    await_event(&lab.install, "refusal", &format!("refused the eviction of zk-{} by admin.", other - 1)).await;
    await_event(&lab.install, "stop", "is about to be stopped, by an eviction by admin").await;

    THREE.into_iter().for_each(|id| lab.nodes.withhold(id, true));
    let drains = THREE.map(|id| lab.drain(id));
    eventually_ok("one drain to end, and two to wait for its member", async || {
        let waiting = drains
            .iter()
            .filter(|it| it.is_running() && it.output().contains("to be trusted again, after an eviction by admin"));
        let outputs = || drains.iter().map(|it| it.output()).collect();
        if waiting.count() == 2 && drains.iter().any(|it| !it.is_running()) { Ok(()) } else { Err(outputs()) }
    })
    .await;
    assert_eq!(lab.ensemble.stopped().len(), 3);
    THREE.into_iter().for_each(|id| lab.nodes.withhold(id, false));
    for drain in drains {
        drain.succeed().await;
    }
    lab.await_calm().await;
    assert_quorum_kept(&lab.ensemble);
    let (allowed, refused) = (answers(&lab, "eviction", "allowed").await, answers(&lab, "eviction", "refused").await);
    assert!((0..2).all(|replica| allowed[replica] + refused[replica] > 0), "both replicas have answered");
    writer.finish(&lab.ensemble, &THREE).await;
}

#[tokio::test]
async fn a_permission_that_a_budget_keeps_from_being_used_lapses() {
    let lab = Guarded::start(members(), DENY, "").await;
    let selector = "{matchLabels: {statefulset.kubernetes.io/pod-name: zk-0}}";
    lab.install.cluster.apply(&format!(
        "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: zk, namespace: {NAMESPACE}}}\n\
         spec: {{maxUnavailable: 0, selector: {selector}}}"
    ));
    lab.install.kubectl(r#"patch pdb zk --subresource status --type merge -p {"status":{"observedGeneration":1}}"#);
    assert!(lab.evict(1, false).unwrap_err().contains("disruption budget"));
    assert!(lab.evict(2, false).unwrap_err().contains("Waiting for zk-0"));
    lab.await_calm().await;
    assert_eq!((lab.evict(2, true), lab.ensemble.stopped()), (Ok(String::new()), vec![]));
    lab.roll("--only zk-0").await_output("disruption budget").await;
}

#[tokio::test]
async fn what_is_never_held_up_passes_beside_a_sick_member() {
    let lab = Guarded::start(members(), "disruptionGuard: Warn", "").await;
    let (cluster, (leader, sick, other)) = (&lab.install.cluster, roles(&lab.ensemble).await);
    let (pod, run) = (format!("zk-{}", other - 1), |args: &str| {
        cluster.kubectl(["-n", NAMESPACE].into_iter().chain(args.split(' ')), None)
    });
    lab.strand(sick).await;
    assert!(
        lab.evict(other, true).unwrap().contains(&format!("Warning: ZooKeeper ensemble orders cannot spare {pod}"))
    );

    lab.install.apply("orders", &format!("statefulSet: {{name: zk}}, {DENY}"));
    let refusal = eventually("a refusal", async || lab.evict(other, true).err()).await;
    let deleted = run(&format!("delete pod {pod} --dry-run=server"));
    assert!(deleted.success && deleted.stderr.contains("cannot spare"), "{deleted:?}");

    let advice = refusal.split_once("regardless: kubectl ").unwrap().1.trim();
    assert!(run(advice).success, "{advice}");
    assert!(lab.evict(other, true).is_ok() && lab.evict(leader, true).is_err());
    assert!(run("annotate zke orders zk-autopilot.dev/allow-disruption=true").success);
    assert!(lab.evict(leader, true).is_ok());
    lab.await_status("the override", |status| condition(status, "Guarded") == "False Overridden").await;
    assert!(run("annotate zke orders zk-autopilot.dev/allow-disruption-").success);

    cluster.create_stateful_set(NAMESPACE, "zk-ui", 1).await;
    eventually("another set's pod", async || run("get pod zk-ui-0").success.then_some(())).await;
    assert_eq!(run("delete pod zk-ui-0 --wait=false").stderr, "");

    // The member is down, and the node controller has marked its pod.
    lab.ensemble.kill(leader);
    let (lost, path) =
        (r#"[{"op":"replace","path":"/status/conditions/0/status","value":"False"}]"#, "--subresource status");
    eventually("the outage", async || lab.evict(leader, true).err().filter(|why| why.contains("There is no quorum")))
        .await;
    assert!(run(&format!("patch pod zk-{} {path} --type json -p {lost}", leader - 1)).success);
    assert_eq!(lab.evict(leader, true), Ok(String::new()));

    assert!(lab.evict(sick, true).is_err());
    assert!(run("delete statefulset zk --cascade=foreground --wait=false").success);
    assert_eq!(lab.evict(sick, true), Ok(String::new()));
    let all = run("delete --raw /api/v1/namespaces/prod/pods");
    assert!(all.success && all.stderr.is_empty(), "{all:?}");
}

#[tokio::test]
async fn an_ensemble_of_two_says_that_it_can_spare_nobody_and_lets_its_nodes_go() {
    let lab = Guarded::start(members().voters(2), DENY, "").await;
    assert_eq!(condition(&lab.install.status("orders").await.unwrap(), "Guarded"), "True CannotSpareAVoter");
    lab.nodes.withhold(1, true);
    assert!(lab.drain(1).succeed().await.contains("can never spare this voter"));
    assert!(lab.evict(2, false).is_err());
    lab.nodes.withhold(1, false);
    lab.drain(2).succeed().await;
    lab.await_calm().await;

    let (code, output) = lab.roll("").finish().await;
    assert!(code == 69 && output.contains("--allow-outage"), "{output}");
    lab.roll("--allow-outage --only 0").succeed().await;
    assert_eq!(lab.ensemble.stopped(), [1, 2, 1]);
}

#[tokio::test]
async fn a_repair_takes_the_same_record_and_is_not_held_by_the_guard() {
    let lab = Guarded::start(members(), DENY, "").await;
    let ((_, frozen, other), writer) = (roles(&lab.ensemble).await, Writer::start(&lab.ensemble));
    let grant = crate::deploy::shipped("kubernetes/evictions-grant.yaml");
    lab.install.kubectl(&format!("apply -f {grant}"));
    lab.apply(&format!("{DENY}, mode: Repair, repairs: {{hung: true}}, policy: {{hungAfter: 2s}}")).await;
    lab.nodes.withhold(frozen, true);
    lab.ensemble.freeze(frozen);
    eventually("the repair", async || lab.ensemble.stopped().pop()).await;
    assert!(lab.evict(other, false).unwrap_err().contains("to be trusted again, after a repair"));
    lab.nodes.withhold(frozen, false);
    lab.await_calm().await;
    assert_eq!(lab.ensemble.stopped(), [frozen]);
    writer.finish(&lab.ensemble, &THREE).await;
}
