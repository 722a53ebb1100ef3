//! The second table: the same faults, with a copy of `run` beside each member and every repair on.
//!
//! The harness records the stop and start commands, and cures nothing itself. A cure is timed from the sign until every
//! member serves and has acknowledged a new write, and after a reconfig holds the right config. Its target is its timer
//! plus 15 s. An approval is given 60 s after the sign, and the cure then has 15 s. A member is left alone if no
//! command is run for 60 s.
//!
//! Afterwards every member that serves must hold every acknowledged write. Row 18 loses writes by itself, and case 5c
//! leaves no member to ask. Only a late cure misses its target without failing the run.

mod checks;
mod repaired;
mod report;
mod slow;
mod untouched;

use std::time::Duration;

use repaired::{approved, reconfigured, restarted};
use report::Outcome;
pub use report::print;
use untouched::{left_alone, survivor_untouched};

use crate::case::Case;
use crate::cases::{configs, data, disks, membership, peers, stalls};
use crate::setup::{ALL, Product, Setup, Words};

/// Far enough apart that a cure by the longer timer misses the shorter one's target.
pub const TIMERS: [&str; 2] = ["--hung-after=10s", "--dead-after=30s"];
const HUNG: Duration = Duration::from_secs(10);
const DEAD: Duration = Duration::from_secs(30);
/// The product's defaults.
const STABLE: Duration = Duration::from_secs(10);
const COOLDOWN: Duration = Duration::from_secs(10);
/// What a cure may take beyond its timer.
const ALLOWANCE: Duration = Duration::from_secs(15);

const DYNAMIC: Setup = Setup { product: Product::Copies(&TIMERS), ..ALL };
const STATIC: Setup = Setup { is_static: true, ..DYNAMIC };
const BOTH: [Setup; 2] = [DYNAMIC, STATIC];
const WITH_SRVR: [Setup; 3] = [DYNAMIC, STATIC, Setup { words: Words::Srvr, ..STATIC }];
/// Releases that can lose writes when a member rejoins without a quorum, and one that is known not to.
const LOSSY: [Setup; 3] = [DYNAMIC.on("3.9.3"), STATIC.on("3.9.3"), STATIC.on("3.8.0")];
const FIXED: [Setup; 2] = [DYNAMIC.on("3.9.4"), STATIC.on("3.9.4")];

const OUTSIDE: &str = "reason=outside_cause";

macro_rules! cases {
    ($($name:literal $incident:literal $setups:expr, |$setup:ident| $run:expr;)*) => {
        [$(Vec::from($setups.map(|$setup: Setup| {
            let name = format!("{}{}", $name, $setup.suffix());
            Case { name, incident: $incident, run: Box::new(move || Box::pin($run)) }
        }))),*].into_iter().flatten().collect()
    };
}

pub fn all() -> Vec<Case<Outcome>> {
    cases! {
        "3a" "The log's disk is full" BOTH, |it| left_alone(disks::full(it), &[OUTSIDE, "disk is full"]);
        "4a" "A damaged log" WITH_SRVR, |it| restarted(disks::damaged_log(it), DEAD);
        "4b" "Damaged snapshots" BOTH, |it| restarted(disks::damaged_snapshots(it), DEAD);
        "4c" "A damaged epoch file" BOTH, |it| restarted(disks::damaged_epoch(it), DEAD);
        "5a" "The leader's name does not resolve" BOTH,
            |it| left_alone(peers::name_does_not_resolve(it), &[OUTSIDE, "does not resolve"]);
        "5b" "Election ports are blocked, and a follower restarts" BOTH,
            |it| left_alone(peers::blocked_follower(it), &[OUTSIDE, "election port"]);
        "5c" "Election ports are blocked, and the leader stops" BOTH,
            |it| left_alone(peers::blocked_election(it), &[OUTSIDE, "election port"]);
        "5d" "A follower is cut off from its peers" BOTH,
            |it| left_alone(peers::follower_is_cut_off(it), &[OUTSIDE, "election port"]);
        "6a" "The leader's ProcessThread hangs" WITH_SRVR, |it| restarted(stalls::leader_proposes_nothing(it), HUNG);
        "6b" "The leader's CommitProcessor hangs" WITH_SRVR, |it| restarted(stalls::leader_applies_nothing(it), HUNG);
        "7a" "The leader's log hangs" BOTH, |it| restarted(stalls::leader_logs_nothing(it), HUNG);
        "7c" "The leader's log hangs, and a follower has stopped" FIXED,
            |it| restarted(stalls::hung_log_and_a_stopped_follower(it), HUNG);
        "7c" "The same, where ZooKeeper can lose writes" LOSSY,
            |it| approved(stalls::hung_log_and_a_stopped_follower(it), HUNG);
        "8a" "A follower's log hangs" BOTH, |it| restarted(stalls::follower_logs_nothing(it), HUNG);
        "8b" "A follower's CommitProcessor hangs" WITH_SRVR, |it| restarted(stalls::follower_applies_nothing(it), HUNG);
        "9a" "A frozen follower" WITH_SRVR, |it| restarted(stalls::frozen(it, |scene| scene.followers[0]), HUNG);
        "9b" "A frozen leader" BOTH, |it| restarted(stalls::frozen(it, |scene| scene.leader), HUNG);
        "10" "An election never ends" FIXED, |it| restarted(peers::deaf_election_listener(it), HUNG);
        "10" "The same, where ZooKeeper can lose writes" LOSSY, |it| approved(peers::deaf_election_listener(it), HUNG);
        "11a" "A member was removed while it ran, and restarts" [DYNAMIC],
            |it| restarted(membership::removed_and_restarted(it), DEAD);
        "11b" "Five, three, five on the old volumes" [DYNAMIC],
            |it| restarted(membership::scaled_down_and_up(it), DEAD + COOLDOWN);
        "11c" "A static list lacks its own member" [STATIC], |it| restarted(configs::unlisted(it), DEAD);
        "12a" "A member's peers are all gone" [DYNAMIC], |it| restarted(membership::peers_replaced(it), DEAD);
        "12b" "A `.next` file is left" [DYNAMIC], |it| restarted(configs::leftover_proposal(it), DEAD);
        "12c" "A static list has only absent peers" [STATIC],
            |it| left_alone(configs::absent_peers(it), &["never rewritten unasked"]);
        "13a" "A follower's dynamic config has another line" [DYNAMIC],
            |it| reconfigured(configs::extra_line(it), STABLE);
        "13b" "A follower's dynamic config has a higher version" [DYNAMIC],
            |it| restarted(configs::higher_version(it), DEAD);
        "14a" "A lone voter" [DYNAMIC], |it| reconfigured(membership::lone_voter(it), STABLE + COOLDOWN);
        "14b" "A person stops a follower" BOTH, |it| left_alone(membership::dead_voter(it), &["connection refused"]);
        "14c" "Leftover voters" [DYNAMIC], |it| reconfigured(membership::leftover_voters(it), DEAD + COOLDOWN);
        "14d" "Two dead voters of five" [DYNAMIC], |it| reconfigured(membership::dead_voters(it), DEAD + COOLDOWN);
        "15a" "A wrong `myid`" BOTH, |it| left_alone(configs::wrong_id(it), &[OUTSIDE, "myid says"]);
        "15b" "A doubled `myid`" BOTH, |it| left_alone(configs::doubled_id(it), &[OUTSIDE, "myid says"]);
        "16" "Members hold different data" BOTH, |it| approved(data::another_tree(it), Duration::ZERO);
        "17" "A wiped member starts a second ensemble" BOTH, |it| approved(data::second_ensemble(it), STABLE);
        "18a" "Two disks of three are lost, and the empty members start" BOTH,
            |it| survivor_untouched(data::majority_wiped(it));
        "18b" "The same, and the survivor starts after them" BOTH,
            |it| survivor_untouched(data::majority_wiped_and_survivor_started(it));
        "20" "Old data is restored beside newer config files" [DYNAMIC],
            |it| left_alone(configs::restored(it), &["above the leader's zxid"]);
        "22e" "A member starts slowly" WITH_SRVR, |it| slow::start(it);
        "22f" "A member that has restarted syncs slowly" BOTH, |it| slow::sync_after_a_restart(it);
        "22g" "A process that has served syncs slowly" WITH_SRVR, |it| slow::sync_after_a_pause(it);
    }
}
