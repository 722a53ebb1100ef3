//! The faults, and the first table. Each causes one fault, waits for its sign, and says what the exporter should find.

mod clients;
pub mod configs;
pub mod data;
pub mod disks;
pub mod membership;
pub mod peers;
mod risks;
pub mod stalls;
mod stops;

use crate::case::{Case, cases};
use crate::incident::named;
use crate::report::Outcome;
use crate::setup::{ALL, SRVR};

pub fn all() -> Vec<Case<Outcome>> {
    cases! {
        "1a" "A stop beside a voter that is Ready and does not serve" stops::beside_a_stranded_voter();
        "1b" "A second stop at once" stops::beside_a_stopped_voter();
        "2a" "A stop of the leader while two static members list five" stops::during_a_static_resize(&[1, 2, 3, 4, 5]);
        "2b" "A stop of the leader while two static members list four" stops::during_a_static_resize(&[1, 2, 3, 4]);
        "3a" "The log's disk is full" named(disks::full(ALL));
        "3b" "Logs pile up, before the disk is full" risks::logs_pile_up();
        "4a" "A damaged log" named(disks::damaged_log(ALL));
        "4b" "Damaged snapshots" named(disks::damaged_snapshots(ALL));
        "4c" "A damaged epoch file" named(disks::damaged_epoch(ALL));
        "5a" "The leader's name does not resolve" named(peers::name_does_not_resolve(ALL));
        "5b" "Election ports are blocked, and a follower restarts" named(peers::blocked_follower(ALL));
        "5c" "Election ports are blocked, and the leader stops" named(peers::blocked_election(ALL));
        "6a" "The leader's ProcessThread hangs" named(stalls::leader_proposes_nothing(ALL));
        "6a-srvr" "The same, with `srvr` alone" named(stalls::leader_proposes_nothing(SRVR));
        "6a-canary" "The same, with no client and `--canary`" stalls::idle_leader_proposes_nothing();
        "6b" "The leader's CommitProcessor hangs" named(stalls::leader_applies_nothing(ALL));
        "6b-srvr" "The same, with `srvr` alone" named(stalls::leader_applies_nothing(SRVR));
        "7a" "The leader's log hangs" named(stalls::leader_logs_nothing(ALL));
        "7a-srvr" "The same, with `srvr` alone" named(stalls::leader_logs_nothing(SRVR));
        "7b" "A stop of a follower while the leader's log hangs" stalls::stop_beside_a_hung_log(ALL);
        "7b-srvr" "The same, with `srvr` alone" stalls::stop_beside_a_hung_log(SRVR);
        "7c" "The leader's log hangs, and a follower has stopped" named(stalls::hung_log_and_a_stopped_follower(ALL));
        "7c-srvr" "The same, with `srvr` alone" named(stalls::hung_log_and_a_stopped_follower(SRVR));
        "8a" "A follower's log hangs" named(stalls::follower_logs_nothing(ALL));
        "8a-srvr" "The same, with `srvr` alone" named(stalls::follower_logs_nothing(SRVR));
        "8b" "A follower's CommitProcessor hangs" named(stalls::follower_applies_nothing(ALL));
        "8b-srvr" "The same, with `srvr` alone" named(stalls::follower_applies_nothing(SRVR));
        "9a" "A frozen follower" named(stalls::frozen(ALL, |scene| scene.followers[0]));
        "9b" "A frozen leader" named(stalls::frozen(ALL, |scene| scene.leader));
        "10" "An election never ends" named(peers::deaf_election_listener(ALL));
        "11a" "A member was removed while it ran, and restarts" named(membership::removed_and_restarted(ALL));
        "11b" "Five, three, five on the old volumes" named(membership::scaled_down_and_up(ALL));
        "12a" "A member's peers are all gone" named(membership::peers_replaced(ALL));
        "12b" "A `.next` file is left" named(configs::leftover_proposal(ALL));
        "13a" "A follower's dynamic config has another line" named(configs::extra_line(ALL));
        "13b" "A follower's dynamic config has a higher version" named(configs::higher_version(ALL));
        "14a" "A lone voter" named(membership::lone_voter(ALL));
        "14b" "A dead voter" named(membership::dead_voter(ALL));
        "14c" "Leftover voters" named(membership::leftover_voters(ALL));
        "15a" "A wrong `myid`" named(configs::wrong_id(ALL));
        "15b" "A doubled `myid`" named(configs::doubled_id(ALL));
        "16" "Members hold different data" named(data::another_tree(ALL));
        "17" "A wiped member starts a second ensemble" named(data::second_ensemble(ALL));
        "18a" "Two disks of three are lost, and the empty members start" named(data::majority_wiped(ALL));
        "18b" "The same, and the survivor starts after them" named(data::majority_wiped_and_survivor_started(ALL));
        "19a" "Three to one, with no guard" named(membership::scaled_to_one(ALL));
        "19b" "Three, one, three on the old volumes, in order" named(membership::stuck_on_the_way_up(ALL));
        "20" "Old data is restored beside newer config files" named(configs::restored(ALL));
        "21a" "Another host is at `maxClientCnxns`" clients::another_host_leaks();
        "21b" "The exporter's host is at `maxClientCnxns`" clients::our_host_leaks();
        "22a" "A tree too large for `initLimit`, beforehand" risks::tree_too_large();
        "22b" "A sync cannot finish in `initLimit`" risks::sync_never_finishes();
        "22c" "A packet near `jute.maxbuffer`" risks::large_packet();
        "22d" "A slow fsync" risks::slow_fsync();
        "23a" "A certificate is about to expire" risks::short_certificate();
        "23b" "The zxid is about to roll over" risks::late_zxid();
        "23c" "The version loses writes" risks::old_version();
    }
}
