//! The fifth table: each incident with the autopilot and without it, on the product's default timers.
//!
//! Both sides have the baseline: a supervisor, a `ruok` liveness probe and a disruption budget. One side also has a
//! copy of `run` beside each member, with every repair on. A member that a case stops stays stopped, as if its host
//! were lost. A client on each member writes twice a second, and the time without writes is that in gaps of over a
//! second in which no client had one acknowledged.
//!
//! Each side is watched for [`WINDOW_MINUTES`] from the fault. Many incidents stop no write and only use up the
//! failure tolerance, so two ordinary events follow, which each take a sound member away for 30 s:
//!
//! 1. A drain, which asks the budget once. With the autopilot it also asks `zk-exporter check --can-stop`.
//! 2. A reboot, which asks nobody.
//!
//! Nobody comes to either side meanwhile, so no proposal is approved. Incidents that need an approval are listed
//! apart, and the second and fourth tables time their cures. At the end every member is started anew, to find those
//! that cannot start and the acknowledged writes that a serving member lacks.
//!
//! Left out are the cases with no fault that lasts: the warnings (3b, 22a, 22c, 22d and 23), and members that the
//! harness holds and releases (22e to 22g). Cases 1b and 7b are the drains after 14b and 7a.

mod observe;
mod report;

use std::time::Duration;

use observe::{Outcome, observe};
pub use report::print;

use crate::case::Case;
use crate::cases::{clients, configs, data, disks, membership, peers, risks, stalls, stops};
use crate::setup::{ALL, Product, Setup};

/// The time that an engineer who is paged at night needs to log in, find the cause and end it. A fault that nothing
/// else ends costs all of it, so a longer window favours the autopilot.
pub const WINDOW_MINUTES: u64 = 15;

const SIDES: [(&str, Product); 2] = [("without", Product::None), ("with", Product::Copies(&[]))];

/// What the autopilot is meant to do about an incident.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cure {
    Repair,
    Guard,
    Advice,
    Approval,
}

const DYNAMIC: Setup = Setup { has_baseline: true, ..ALL };
const STATIC: Setup = Setup { is_static: true, ..DYNAMIC };

macro_rules! cases {
    ($window:ident; $($name:literal $incident:literal $cure:ident $setup:expr, $cause:expr;)*) => {
        [$(SIDES.map(|(side, product)| Case {
            name: format!("{}-{side}", $name),
            incident: $incident,
            run: Box::new(move || Box::pin(observe($cause(Setup { product, ..$setup }), Cure::$cure, $window))),
        })),*].into_iter().flatten().collect()
    };
}

/// The two sides of an incident are neighbours, and so run at the same time.
pub fn all(window: Duration) -> Vec<Case<Outcome>> {
    cases! {
        window;
        "1a" "A voter is Ready and does not serve" Guard DYNAMIC, stops::stranded_voter;
        "2a" "Two static members list five" Guard DYNAMIC, |it| stops::half_resized(it, &[1, 2, 3, 4, 5]);
        "2b" "Two static members list four" Guard DYNAMIC, |it| stops::half_resized(it, &[1, 2, 3, 4]);
        "3a" "The log's disk is full" Advice DYNAMIC, disks::full;
        "4a" "A damaged log" Repair DYNAMIC, disks::damaged_log;
        "4b" "Damaged snapshots" Repair STATIC, disks::damaged_snapshots;
        "4c" "A damaged epoch file" Repair DYNAMIC, disks::damaged_epoch;
        "5a" "The leader's name does not resolve" Advice DYNAMIC, peers::name_does_not_resolve;
        "5b" "Election ports are blocked, and a follower restarts" Advice DYNAMIC, peers::blocked_follower;
        "5c" "Election ports are blocked, and the leader stops" Advice DYNAMIC, peers::blocked_election;
        "5d" "A follower is cut off from its peers" Advice DYNAMIC, peers::follower_is_cut_off;
        "6a" "The leader's ProcessThread hangs" Repair DYNAMIC, stalls::leader_proposes_nothing;
        "6b" "The leader's CommitProcessor hangs" Repair STATIC, stalls::leader_applies_nothing;
        "7a" "The leader's log hangs" Repair DYNAMIC, stalls::leader_logs_nothing;
        "7c" "The same, and a follower has stopped" Repair STATIC, stalls::hung_log_and_a_stopped_follower;
        "8a" "A follower's log hangs" Repair DYNAMIC, stalls::follower_logs_nothing;
        "8b" "A follower's CommitProcessor hangs" Repair STATIC, stalls::follower_applies_nothing;
        "9a" "A frozen follower" Repair DYNAMIC, |it| stalls::frozen(it, |scene| scene.followers[0]);
        "9b" "A frozen leader" Repair STATIC, |it| stalls::frozen(it, |scene| scene.leader);
        "10" "An election never ends" Repair DYNAMIC, peers::deaf_election_listener;
        "11a" "A member was removed while it ran, and restarts" Repair DYNAMIC, membership::removed_and_restarted;
        "11b" "Five, three, five on the old volumes" Repair DYNAMIC, membership::scaled_down_and_up;
        "11c" "A static list lacks its own member" Repair STATIC, configs::unlisted;
        "12a" "A member's peers are all gone" Repair DYNAMIC, membership::peers_replaced;
        "12b" "A `.next` file is left" Repair DYNAMIC, configs::leftover_proposal;
        "12c" "A static list has only absent peers" Advice STATIC, configs::absent_peers;
        "13a" "A follower's dynamic config has another line" Repair DYNAMIC, configs::extra_line;
        "13b" "A follower's dynamic config has a higher version" Repair DYNAMIC, configs::higher_version;
        "14a" "A lone voter" Repair DYNAMIC, membership::lone_voter;
        "14b" "One dead voter of three" Advice DYNAMIC, membership::dead_voter;
        "14c" "Leftover voters" Repair DYNAMIC, membership::leftover_voters;
        "14d" "Two dead voters of five" Repair DYNAMIC, membership::dead_voters;
        "15a" "A wrong `myid`" Advice STATIC, configs::wrong_id;
        "15b" "A doubled `myid`" Advice DYNAMIC, configs::doubled_id;
        "16" "Members hold different data" Approval DYNAMIC, data::another_tree;
        "17" "A wiped member starts a second ensemble" Approval DYNAMIC, data::second_ensemble;
        "18a" "Two disks of three are lost, and the empty members start" Approval DYNAMIC, data::majority_wiped;
        "18b" "The same, and the survivor starts" Approval STATIC, data::majority_wiped_and_survivor_started;
        "19a" "Three to one, with no guard" Approval DYNAMIC, membership::scaled_to_one;
        "19b" "Three, one, three on the old volumes, in order" Approval DYNAMIC, membership::stuck_on_the_way_up;
        "20" "Old data is restored beside newer config files" Advice DYNAMIC, configs::restored;
        "21a" "Another host is at `maxClientCnxns`" Advice DYNAMIC, clients::another_host_leaks;
        "22b" "A sync cannot finish in `initLimit`" Advice DYNAMIC, risks::sync_never_finishes;
    }
}
