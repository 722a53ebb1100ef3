use zk_lab::{Ensemble, Writer, eventually};

use super::{Hosts, THREE};

#[tokio::test]
async fn the_member_of_no_use_goes_first_and_the_leader_last_with_one_election() {
    let hosts = Hosts::start(Ensemble::builder().static_list()).await;
    let (ensemble, &[other, sick]) = (&hosts.ensemble, &hosts.followers[..]) else { unreachable!() };
    ensemble.start_with(sick, &[1, 2, 3, 4, 5, 6, 7], &[]);
    let (writer, epoch) = (Writer::start(ensemble), ensemble.zxid(hosts.leader).await.unwrap() >> 32);
    let plan = hosts.run(&THREE, &["roll", "--dry-run"]).succeed().await;
    assert!(plan.contains(&format!("[1/3] server {sick} (")) && plan.matches("may not stop").count() == 2, "{plan}");

    let exec = format!(r#"[ "$ZK_ID" = "${{ZK_HOST##*.}}" ] && {{ {}; }}"#, hosts.supervisor.restart_command(&THREE));
    let output = hosts.run(&THREE, &["roll", "--exec", &exec]).succeed().await;
    assert!(output.contains("the leader\n") && output.contains("HEALTHY"), "{output}");
    assert_eq!(ensemble.stopped(), [sick, other, hosts.leader]);
    assert!(!ensemble.stops().iter().any(|stop| stop.took_the_quorum(3)), "{:?}", ensemble.stops());
    assert_eq!(ensemble.zxid(ensemble.leader().await).await.unwrap() >> 32, epoch + 1);
    assert_eq!(hosts.ledger().await, None);
    writer.finish(ensemble, &THREE).await;
}

#[tokio::test]
async fn a_roll_that_fails_or_is_killed_carries_on_and_a_command_that_restarts_nothing_is_found_out() {
    let hosts = Hosts::start(Ensemble::builder().property("zookeeper.4lw.commands.whitelist", "srvr")).await;
    let (dir, &[first, second]) = (tempfile::tempdir().unwrap(), &hosts.followers[..]) else { unreachable!() };
    let (code, output) = hosts.run(&THREE, &["roll", "--exec", "true", "--wait", "3s"]).finish().await;
    assert!(code == 69 && output.contains("not been seen to stop") && !output.contains("[2/3]"), "{output}");

    let script = dir.path().join("script");
    let exec = format!(". {}; {}", script.display(), hosts.restart());
    let on_second = |line: &str| {
        std::fs::write(&script, format!(r#"if [ "$ZK_HOST" = {} ]; then {line}; fi"#, hosts.ensemble.ip(second)))
            .unwrap();
        hosts.run(&THREE, &["roll", "--exec", &exec]).finish()
    };
    let (code, output) = on_second("exit 7").await;
    assert!(code == 69 && output.contains("exit status: 7") && output.contains("again to carry on"), "{output}");
    let (code, output) = hosts.run(&THREE, &["lock", &first.to_string(), "--wait", "1s"]).finish().await;
    assert!(code == 69 && output.contains("after a roll from"), "the command may yet stop its member: {output}");
    let (code, output) = on_second("kill -9 $PPID; exit").await;
    assert!(code != 0 && output.contains("with 2 of 3 to go"), "{output}");
    assert_eq!(hosts.ensemble.stopped(), [first]);
    let (code, output) = on_second(":").await;
    assert_eq!((code, hosts.ensemble.stopped()), (0, vec![first, second, hosts.leader]), "{output}");
}

#[tokio::test]
async fn two_rolls_never_have_two_of_five_out() {
    let hosts = Hosts::start(Ensemble::builder().voters(5).static_list()).await;
    let only = |ids: &[u32]| {
        let (exec, only) = (hosts.restart(), hosts.ensemble.addresses(ids));
        hosts.run(&[1, 2, 3, 4, 5], &["roll", "--exec", &exec, "--only", &only])
    };
    for roll in [only(&hosts.followers[..2]), only(&hosts.followers[2..])] {
        roll.succeed().await;
    }
    let stops = hosts.ensemble.stops();
    assert!(stops.len() == 4 && stops.iter().all(|stop| stop.serving.len() == 5), "{stops:?}");
}

#[tokio::test]
async fn a_static_ensemble_goes_from_three_to_five_and_back_by_the_commands_that_plan_prints() {
    let hosts = Hosts::start(Ensemble::builder().static_list()).await;
    let writer = Writer::start(&hosts.ensemble);
    for size in [4, 5, 4, 3] {
        zk_lab::follow_plan(&hosts.ensemble, &hosts.supervisor, size).await;
        let voters = Vec::from_iter(1..=size);
        hosts.ensemble.await_config(&voters, &[]).await;
        let members = hosts.ensemble.addresses(&voters);
        eventually("a healthy ensemble", async || {
            zk_lab::Program::run("zk-exporter", ["check", "--members", &members]).success.then_some(())
        })
        .await;
    }
    writer.finish(&hosts.ensemble, &THREE).await;
}

#[tokio::test]
async fn bad_requests_are_refused_before_anything_is_restarted() {
    let hosts = Hosts::start(Ensemble::builder().voters(2).static_list()).await;
    let (exec, leader) = (hosts.restart(), hosts.ensemble.address(hosts.leader));
    for (args, expected, cause) in [
        (&["roll"][..], 64, "give --exec"),
        (&["roll", "orders", "--exec", &exec], 64, "give only one"),
        (&["roll", "--exec", " "], 64, "empty"),
        (&["roll", "--exec", &exec, "--only", "9"], 64, "not exactly one of the members"),
        (&["roll", "--exec", &exec, "--retire", &leader], 69, "would not follow it"),
        (&["roll", "--exec", &exec], 69, "--allow-outage"),
    ] {
        let (code, output) = hosts.run(&[1, 2], args).finish().await;
        assert!(code == expected && output.contains(cause), "{args:?}: {code} {output}");
    }
    assert_eq!((hosts.ensemble.stopped(), hosts.ledger().await), (vec![], None));
    hosts.run(&[1, 2], &["roll", "--exec", &exec, "--allow-outage"]).succeed().await;
    assert_eq!(hosts.ensemble.stopped().len(), 2);
}
