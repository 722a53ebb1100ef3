use zk_lab::{Ensemble, Program, Writer};

#[tokio::test]
async fn a_script_restarts_every_member_in_turn_and_is_stopped_while_one_is_away() {
    let ensemble = Ensemble::start(3).await;
    let (writer, members) = (Writer::start(&ensemble), ensemble.addresses(&[1, 2, 3]));
    writer.await_progress().await;
    let can_stop = |member: &str, wait: &str| {
        Program::run("zk-exporter", ["check", "--members", &members, "--can-stop", member, "--wait", wait])
    };
    let exporter = Program::serve("zk-exporter", ["--members", &members], &[]).await;
    for (id, next) in [(1, 2), (2, 3), (3, 1)] {
        let answer = can_stop(&ensemble.address(id), "100s");
        assert!(answer.success && answer.stdout.starts_with("YES"), "{answer:?}");
        ensemble.kill(id);
        assert!(can_stop(&id.to_string(), "100s").success, "one that is down can be stopped");
        let answer = can_stop(&ensemble.ip(next), "0s");
        assert!(!answer.success && answer.stdout.starts_with("NO"), "{answer:?}");
        for (member, safe) in [(id, 1), (next, 0)] {
            exporter
                .await_metric("zookeeper_member_safe_to_stop", &[("member", &ensemble.address(member))], safe)
                .await;
        }
        ensemble.restart(id);
    }
    ensemble.await_serving(&[1, 2, 3]).await;
    let stranger = can_stop("9", "100s");
    assert!(stranger.code == 64 && stranger.stderr.contains(&ensemble.address(1)), "{stranger:?}");
    writer.finish(&ensemble, &[1, 2, 3]).await;
}

#[tokio::test]
async fn where_reconfig_is_off_the_plan_is_a_list_of_steps_by_hand() {
    let ensemble = Ensemble::builder().voters(3).setting("reconfigEnabled", "false").start().await;
    let plan = |members: &[u32], more: &[&str]| {
        let members = ensemble.addresses(members);
        let output = Program::run("zk-autopilot", ["plan", "--members", &members].iter().chain(more));
        output.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(!plan(&[1, 2, 3], &[]).contains("By hand"));
    let replacing = plan(&[1, 2, 4], &["--retire", &ensemble.address(3)]);
    let (add, order) = (
        format!("add server.ID={}:2888:3888:participant", ensemble.ip(4)),
        format!("order: {}, ", ensemble.address(4)),
    );
    let leader_last = format!("{}. Before each", ensemble.address(ensemble.leader().await));
    assert!([&add, &order, &leader_last, "Run this again"].iter().all(|part| replacing.contains(part)), "{replacing}");
    assert!(plan(&[1, 2], &["--retire", &ensemble.address(3)]).contains("delete the line of server 3"));

    // One that is down and merely not listed stays, since 2 of 3 is safer than 2 of 2.
    ensemble.kill(3);
    let may_shrink = async || plan(&[1, 2], &["--min-voters", "2"]).contains("delete the line").then_some(());
    zk_lab::eventually("the leader to miss it", may_shrink).await;
    assert!(!plan(&[1, 2], &[]).contains("By hand"));
}
