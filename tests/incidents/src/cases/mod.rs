//! The faults, and the first table. Each causes one fault, waits for its sign, and says what the exporter should find.
//!
//! To add a case, write a function here that causes the fault, waits for a sign from `signs.rs` and passes it to
//! `Scene::shows`. Add it to the lists here, in `cures` and in `downtime`, and to this comment.
//!
//! Each case of rows 6 to 8, except the canary's, also runs as `-srvr`, with only `srvr` on the whitelist. A case with
//! no expected finding is only in the second table. Threads are hung through a debug agent. Rows 1 and 19 happen on
//! Kubernetes, and are caused here by stopping the same processes.
//!
//! - 1a: A follower restarts with too many voters listed. Sign: It answers and does not serve. Expected: The other
//!   follower may not stop.
//! - 1b: A follower is stopped. Sign: Its process has gone. Expected: The other follower may not stop.
//! - 2a: In a static ensemble, a new member and one follower list five. Sign: Both serve. Expected: The leader may not
//!   stop.
//! - 2b: The same, and they list four. Sign: Both serve. Expected: The leader may not stop.
//! - 3a: A tmpfs under a follower's `dataLogDir` is filled. Sign: It keeps leaving the quorum. Expected:
//!   `member_stranded`, `member_stalled` or `member_down`.
//! - 3b: A small `snapCount`, and no purge. Sign: 50 logs of 64 MiB on each member. Expected: Risk `logs_not_purged`.
//! - 4a: A stopped follower's logs are zeroed. Sign: It exits at its start. Expected: `member_down`.
//! - 4b: Its snapshots are zeroed. Sign: It exits at its start. Expected: `member_down`.
//! - 4c: Its `currentEpoch` is emptied. Sign: It exits at its start. Expected: `member_down`.
//! - 5a: The leader's name leaves the hosts files, and a follower restarts. Sign: It does not serve. Expected:
//!   `member_stranded`.
//! - 5b: The election ports are blocked, and a follower restarts. Sign: It does not serve. Expected: `member_stranded`.
//! - 5c: The election ports are blocked, and the leader stops. Sign: Two members run and do not serve. Expected:
//!   `quorum_lost`.
//! - 5d: What its peers send to a serving follower is dropped. Sign: It does not serve.
//! - 6a: The leader's `ProcessThread` hangs. Sign: Writes stop. Expected: `writes_stalled`, with the quorum lost.
//! - 6a-canary: The same, with no client and `--canary`. Sign: None, so the count runs from the fault. Expected: The
//!   same.
//! - 6b: The leader's `CommitProcessor` hangs. Sign: Writes through the leader stop. Expected: `member_stalled` or
//!   `writes_stalled`.
//! - 7a: The leader's `SyncThread` hangs. Sign: Its log file stands still. Expected: `member_stalled`.
//! - 7b: The same. Sign: The same. Expected: A follower may not stop.
//! - 7c: The same, and a follower stops. Sign: Writes stop. Expected: `writes_stalled`, with the quorum lost.
//! - 8a: A follower's `SyncThread` hangs. Sign: Its log file stands still. Expected: `member_stalled`, or
//!   `member_stranded` once the leader has dropped it.
//! - 8b: A follower's `CommitProcessor` hangs. Sign: Writes through it stop. Expected: `member_stalled`.
//! - 9a: A follower gets SIGSTOP. Sign: It accepts and does not answer. Expected: `member_down`.
//! - 9b: The leader gets SIGSTOP. Sign: It accepts and does not answer. Expected: `member_down`.
//! - 10: One follower's election listener hangs, the leader stops, and the other follower restarts. Sign: Two members
//!   run and do not serve. Expected: `quorum_lost`.
//! - 11a: A running follower is removed, and restarts. Sign: It exits: "not in the peer list". Expected: `member_down`.
//! - 11b: Two of five are removed, and start on their old files. Sign: Both exit so. Expected: `member_down`.
//! - 11c: A follower restarts on a static list that lacks it. Sign: It exits so.
//! - 12a: Both peers of a stopped member are replaced. Sign: It starts and does not serve. Expected: `member_stranded`.
//! - 12b: A stopped follower gets a `.next` file with absent voters. Sign: It starts and does not serve. Expected:
//!   `member_stranded`.
//! - 12c: A follower restarts on a static list of itself and two absent voters. Sign: It starts and does not serve.
//! - 13a: A stopped follower's dynamic file gets another line. Sign: Its `conf` has the line. Expected:
//!   `config_divergent`.
//! - 13b: That file's version is raised by 900 epochs. Sign: It starts and does not serve. Expected:
//!   `member_stranded`.
//! - 14a: Three members start on differing dynamic files. Sign: `conf` has one voter. Expected: `member_not_voting`.
//! - 14b: A follower is killed. Sign: Its port refuses. Expected: `member_down`.
//! - 14c: Two of five are stopped, and left off the list of members. Sign: Their ports refuse. Expected: `member_down`.
//! - 14d: Two of five are killed. Sign: Their ports refuse.
//! - 15a: A follower's `myid` is set to an unknown id. Sign: It exits at its start. Expected: `member_down`.
//! - 15b: It is set to the other follower's, under `quorumListenOnAllIPs`. Sign: It does not serve. Expected:
//!   `duplicate_id` or `member_stranded`.
//! - 16: A stopped follower gets another ensemble's files, with digests off. Sign: It serves the other tree. Expected:
//!   `data_divergent`.
//! - 17: A wiped follower lists only itself. Sign: Two leaders. Expected: `split_brain`.
//! - 18a: All stop, two are wiped, and those two start. Sign: They serve without the data. Expected: `history_lost`, on
//!   the survivor.
//! - 18b: The same, and then the survivor starts. Sign: It does not serve. Expected: `history_lost`, on the survivor.
//! - 19a: Two of three are stopped. Sign: Writes stop. Expected: `quorum_lost`.
//! - 19b: Two of three are removed, and the first starts on its old files. Sign: It exits: "not in the peer list".
//!   Expected: `member_down`.
//! - 20: Every member's config version is raised by 900 epochs. Sign: The version is above the leader's zxid.
//!   Expected: `config_version_ahead`.
//! - 21a: Another address uses up its `maxClientCnxns`. Sign: Its connections are closed at once. Expected:
//!   `connections_rejected`.
//! - 21b: The exporter's address does. Sign: The same. Expected: `connections_rejected`.
//! - 22a: 200,000 znodes, and 0.2 s for a sync. Sign: A sync that is tried afterwards fails. Expected: Risk
//!   `slow_sync`.
//! - 22b: The same, and a follower is wiped. Sign: It does not serve, and the leader gives up its sync. Expected:
//!   `member_stranded`.
//! - 22c: A znode of 950,000 bytes is created. Sign: The write succeeds. Expected: Risk `packet_size`.
//! - 22d: A follower is held for 2 s inside an fsync. Sign: It logs a slow fsync. Expected: Risk `slow_fsync`.
//! - 22e: A follower restarts, and is held once its port is open. Sign: It accepts and does not answer.
//! - 22f: A follower restarts, and is held at the end of its sync. Sign: It answers and does not serve.
//! - 22g: A follower pauses until the leader drops it, and is then held so. Sign: The same.
//! - 23a: The members' certificate has five days left. Sign: None. Expected: Risk `certificate_expiry`.
//! - 23b: `zookeeper.testingonly.initialZxid`. Sign: The zxid has used over 96% of its epoch. Expected: Risk
//!   `zxid_rollover`.
//! - 23c: ZooKeeper 3.8.0. Sign: `srvr` gives that version. Expected: Risk `version_loses_writes`.
//!
//! The third table has these cases. `recoveries.rs` lists those of the fourth.
//!
//! - 1c: A drain beside a voter that is Ready and does not serve.
//! - 1d: A rollout beside such a voter.
//! - 1e: Two drains at once.
//! - 1f: 50 random drains and rollouts beside a sick member, with the guard and without it.
//! - 1g: Ten rolls on hosts.
//! - 2c: A static ensemble on hosts goes from three to five and back, by the commands that `plan` prints.
//! - 2d: The same in a StatefulSet, by the steps that the guard's refusals give.

pub mod clients;
pub mod configs;
pub mod data;
pub mod disks;
pub mod membership;
pub mod peers;
pub mod risks;
pub mod stalls;
pub mod stops;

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
        "21a" "Another host is at `maxClientCnxns`" named(clients::another_host_leaks(ALL));
        "21b" "The exporter's host is at `maxClientCnxns`" named(clients::our_host_leaks(ALL));
        "22a" "A tree too large for `initLimit`, beforehand" risks::tree_too_large();
        "22b" "A sync cannot finish in `initLimit`" named(risks::sync_never_finishes(ALL));
        "22c" "A packet near `jute.maxbuffer`" risks::large_packet();
        "22d" "A slow fsync" risks::slow_fsync();
        "23a" "A certificate is about to expire" risks::short_certificate();
        "23b" "The zxid is about to roll over" risks::late_zxid();
        "23c" "The version loses writes" risks::old_version();
    }
}
