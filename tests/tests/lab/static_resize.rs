//! Resizing a static ensemble by hand, with `plan` and `--can-stop`.

use zk_lab::{Ensemble, Program, Writer};

use crate::stalls::{await_code, check};

/// Does what `plan` prints, asking `--can-stop` before each restart.
async fn follow_the_plan(ensemble: &Ensemble, old: &[u32], new: &[u32]) {
    let (members, all) = (ensemble.addresses(new), ensemble.addresses(old.max(new)));
    let retire = old.get(new.len()).map(|&id| format!("--retire={}", ensemble.address(id)));
    let args = ["plan", "--json", "--members", &members].into_iter().chain(retire.as_deref());
    let plan: serde_json::Value = serde_json::from_str(&Program::run("zk-autopilot", args).stdout).unwrap();
    let steps: Vec<_> = plan["manual_steps"].as_array().unwrap().iter().map(|step| step.as_str().unwrap()).collect();
    let ids = |text: &str| -> Vec<u32> {
        let words = text.split([' ', ',']).map(|word| word.trim_end_matches('.'));
        words.filter_map(|word| (1..=4).find(|&id| ensemble.address(id) == word)).collect()
    };
    let restart = async |id: u32, voters: &[u32]| {
        if ensemble.is_running(id) {
            await_code(&all, &["--can-stop", &ensemble.address(id)], 0).await;
        }
        let others: Vec<_> = new.iter().copied().filter(|other| *other != id && ensemble.is_running(*other)).collect();
        let was_leader = ensemble.leader().await == id;
        if was_leader {
            ensemble.kill(id);
            ensemble.await_serving(&others).await;
        }
        ensemble.start_with(id, voters, &[]);
        ensemble.await_serving(&[id]).await;
    };
    if let Some((first, _)) = steps[0].split_once("with its files as they are") {
        restart(ids(first)[0], old).await;
    }
    let order = steps.iter().find_map(|step| step.split_once("in this order:")).unwrap().1;
    let (mut order, leader) = (ids(order.split_once("Before each").unwrap().0), ensemble.leader().await);
    order.sort_by_key(|&id| id == leader);
    for id in order {
        restart(id, new).await;
    }
}

#[tokio::test]
async fn can_stop_agrees_with_the_plan_from_three_to_four_and_back() {
    let ensemble = Ensemble::builder().setting("reconfigEnabled", "false").start().await;
    let writer = Writer::start(&ensemble);
    follow_the_plan(&ensemble, &[1, 2, 3], &[1, 2, 3, 4]).await;
    await_code(&ensemble.addresses(&[1, 2, 3, 4]), &[], 0).await;
    follow_the_plan(&ensemble, &[1, 2, 3, 4], &[1, 2, 3]).await;
    ensemble.kill(4);
    await_code(&ensemble.addresses(&[1, 2, 3]), &[], 0).await;
    writer.finish(&ensemble, &[1, 2, 3]).await;
}

#[tokio::test]
async fn the_leader_may_not_stop_while_one_follower_still_lists_three() {
    let ensemble = Ensemble::builder().setting("reconfigEnabled", "false").start().await;
    let (four, leader) = ([1, 2, 3, 4], ensemble.leader().await);
    for id in [4, leader % 3 + 1] {
        ensemble.start_with(id, &four, &[]);
        ensemble.await_serving(&four).await;
    }
    let answer = check(&ensemble.addresses(&four), &["--can-stop", &leader.to_string()]).await;
    assert!(answer["can_stop"]["message"].as_str().unwrap().contains("different configs"), "{answer}");
    assert_eq!(answer["code"], 1);
}
