use std::fs;

use zk_lab::Ensemble;

use super::{FILES, Hosts, THREE, named};
use crate::history::{messages, served};

#[tokio::test]
async fn a_damaged_log_is_set_aside_without_approval() {
    let hosts = Hosts::start(Ensemble::builder().static_list(), &FILES).await;
    let (member, writers) = (hosts.followers[0], hosts.writers(&THREE).await);
    hosts.ensemble.kill(member);
    hosts.damage_log(member);
    hosts.ensemble.restart(member);
    hosts.expect_cure(member, writers).await;

    let [kept] = &named(hosts.ensemble.data_dir(member), ".aside-")[..] else { panic!("{}", hosts.copies.logs()) };
    assert!(named(kept.clone(), "log.").iter().all(|log| fs::read(log).unwrap() == [0x55; 64]));
}

/// The thread that fails to write `acceptedEpoch` is one follower's, so a leader goes on, and leaves these files.
#[tokio::test]
async fn a_member_that_has_led_without_writing_its_accepted_epoch_is_rebuilt_once_it_cannot_start() {
    let hosts = Hosts::start(Ensemble::builder().static_list(), &FILES).await;
    let (member, writers) = (hosts.followers[0], hosts.writers(&THREE).await);
    hosts.ensemble.kill(member);
    let data = hosts.ensemble.data_dir(member).join("version-2");
    fs::create_dir(data.join("acceptedEpoch.tmp")).unwrap();
    fs::write(data.join("acceptedEpoch"), "0").unwrap();
    hosts.ensemble.restart(member);
    hosts.expect_cure(member, writers).await;
    assert!(hosts.copies.of(member).log().contains("less than the current epoch"), "{}", hosts.copies.logs());
}

#[tokio::test]
async fn damaged_data_stays_without_a_quorum_and_where_it_has_been_further_than_the_leader() {
    let hosts = Hosts::start(Ensemble::builder().static_list(), &FILES).await;
    let (member, other) = (hosts.followers[0], hosts.followers[1]);
    drop(hosts.writers(&THREE).await);
    [other, member].into_iter().for_each(|id| hosts.ensemble.kill(id));
    hosts.damage_log(member);
    hosts.copies.await_reason(member, "quorum_lost").await;
    hosts.expect_no_command(member).await;

    fs::write(hosts.ensemble.data_dir(member).join("version-2/acceptedEpoch"), "40").unwrap();
    hosts.ensemble.restart(other);
    hosts.copies.of(member).await_log("may hold the only good copy").await;
    hosts.expect_no_command(member).await;
}

#[tokio::test]
async fn the_member_of_a_second_ensemble_is_rebuilt_once_that_is_approved_on_its_host() {
    let hosts = Hosts::start(Ensemble::builder().static_list(), &FILES).await;
    let (member, writers) = (hosts.followers[0], hosts.writers(&[hosts.leader]).await);
    hosts.ensemble.wipe(member);
    hosts.ensemble.start_with(member, &[member], &[]);

    let (id, text) = hosts.copies.await_proposal(member).await;
    assert!(text.contains("serves a second ensemble") && hosts.copies.supervisor.commands().is_empty(), "{text}");
    assert!(hosts.copies.approve(member, &id).success);
    hosts.expect_cure(member, writers).await;
    assert_eq!(hosts.ensemble.config(member).await.unwrap().voters, THREE);
    let history = served(hosts.copies.of(member)).await;
    assert_eq!(messages(&history, "approval"), [format!("A person has approved the proposal {id}.")]);
}
