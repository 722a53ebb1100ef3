use zk_lab::{Copies, Ensemble};

use super::{Hosts, THREE};

#[tokio::test]
async fn a_scripts_lock_holds_other_scripts_and_rolls_until_its_member_is_trusted() {
    let hosts = Hosts::start(Ensemble::builder().static_list()).await;
    let &[own, other] = &hosts.followers[..] else { unreachable!() };
    let (host, id) = (hosts.ensemble.ip(own), other.to_string());
    hosts.run(&THREE, &["lock", &host]).succeed().await;
    for member in [&host, &id] {
        let (code, output) = hosts.run(&THREE, &["lock", member, "--wait", "1s"]).finish().await;
        assert!(code == 69 && output.contains("a lock from"), "{output}");
    }
    let roll = hosts.run(&THREE, &["roll", "--exec", &hosts.restart(), "--only", &id]);
    roll.await_output("a lock from").await;

    hosts.ensemble.kill(own);
    let unlock = hosts.run(&THREE, &["unlock", &host]);
    unlock.await_output("It is down").await;
    assert_eq!(hosts.ensemble.stopped(), [0; 0]);
    hosts.ensemble.restart(own);
    unlock.succeed().await;
    roll.succeed().await;
    assert_eq!(hosts.ensemble.stops().iter().map(|stop| stop.serving.len()).collect::<Vec<_>>(), [3]);

    let roll = hosts.run(&THREE, &["roll", "--exec", "true", "--only", &id]);
    roll.await_output("has not been seen to stop").await;
    hosts.run(&THREE, &["unlock", &id]).succeed().await;
    let ledger = hosts.ledger().await.unwrap();
    assert!(ledger["stops"][0]["id"] == other && ledger["format"] == 2, "a roll's record is not a script's: {ledger}");
    hosts.ensemble.restart(other);
    roll.succeed().await;

    hosts.run(&THREE, &["lock", &host, "--for", "1s"]).succeed().await;
    hosts.run(&THREE, &["lock", &id]).succeed().await;
    hosts.ensemble.kill(other);
    hosts.run(&THREE, &["unlock", &id, "--force"]).succeed().await;
    assert_eq!(hosts.ledger().await, None);
}

#[tokio::test]
async fn copies_of_run_take_over_a_rolls_ledger_and_repair_nothing_while_a_member_is_locked() {
    let hosts = Hosts::start(Ensemble::builder().static_list()).await;
    let (frozen, id) = (hosts.followers[0], hosts.followers[0].to_string());
    hosts.run(&THREE, &["lock", &id]).succeed().await;
    let flags = ["--mode=repair", "--repairs=hung", "--hung-after=2s", "--interval=500ms", "--owner=team"];
    let mut copies = Copies::none(&hosts.ensemble, &THREE, &flags);
    copies.launch(frozen).await;
    copies.await_reason(frozen, "reconfig_disabled").await;
    hosts.ensemble.freeze(frozen);
    copies.await_reason(frozen, "rolling_out").await;
    assert_eq!((hosts.ledger().await.unwrap()["owner"].as_str(), hosts.ensemble.stopped()), (Some("team"), vec![]));

    hosts.run(&THREE, &["unlock", &id, "--force"]).succeed().await;
    assert_eq!(copies.await_commands(2).await, [format!("stop {frozen}"), format!("start {frozen}")]);
    hosts.run(&THREE, &["roll", "--exec", &hosts.restart(), "--only", &hosts.followers[1].to_string()]).succeed().await;
    assert_eq!(hosts.ensemble.stops().last().unwrap().serving.len(), 3);
    assert!(hosts.ledger().await.unwrap()["stops"].is_null());
}
