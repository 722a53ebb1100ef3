//! The cases. Each causes one fault, waits for its sign, and says what the product should make of it.

mod clients;
mod configs;
mod data;
mod disks;
mod membership;
mod peers;
mod risks;
mod stalls;
mod stops;

use futures::future::LocalBoxFuture;

use crate::report::Outcome;
use crate::scene::Words::{All, Srvr};

pub struct Case {
    /// The row's number, a letter where the row has several causes, and a suffix for another way of looking.
    pub name: &'static str,
    pub incident: &'static str,
    pub run: fn() -> LocalBoxFuture<'static, Outcome>,
}

macro_rules! cases {
    ($($name:literal $incident:literal $run:expr;)*) => {
        &[$(Case { name: $name, incident: $incident, run: || Box::pin($run) }),*]
    };
}

const CASES: &[Case] = cases! {
    "1a" "A stop beside a voter that is Ready and does not serve" stops::beside_a_stranded_voter();
    "1b" "A second stop at once" stops::beside_a_stopped_voter();
    "2a" "A stop of the leader while two static members list five" stops::during_a_static_resize(&[1, 2, 3, 4, 5]);
    "2b" "A stop of the leader while two static members list four" stops::during_a_static_resize(&[1, 2, 3, 4]);
    "3a" "The log's disk is full" disks::full();
    "3b" "Logs pile up, before the disk is full" risks::logs_pile_up();
    "4a" "A damaged log" disks::damaged_log();
    "4b" "Damaged snapshots" disks::damaged_snapshots();
    "4c" "A damaged epoch file" disks::damaged_epoch();
    "5a" "The leader's name does not resolve" peers::name_does_not_resolve();
    "5b" "Election ports are blocked, and a follower restarts" peers::blocked_follower();
    "5c" "Election ports are blocked, and the leader stops" peers::blocked_election();
    "6a" "The leader's ProcessThread hangs" stalls::leader_proposes_nothing(All);
    "6a-srvr" "The same, with `srvr` alone" stalls::leader_proposes_nothing(Srvr);
    "6a-canary" "The same, with no client and `--canary`" stalls::idle_leader_proposes_nothing();
    "6b" "The leader's CommitProcessor hangs" stalls::leader_applies_nothing(All);
    "6b-srvr" "The same, with `srvr` alone" stalls::leader_applies_nothing(Srvr);
    "7a" "The leader's log hangs" stalls::leader_logs_nothing(All);
    "7a-srvr" "The same, with `srvr` alone" stalls::leader_logs_nothing(Srvr);
    "7b" "A stop of a follower while the leader's log hangs" stalls::stop_beside_a_hung_log(All);
    "7b-srvr" "The same, with `srvr` alone" stalls::stop_beside_a_hung_log(Srvr);
    "7c" "The leader's log hangs, and a follower has stopped" stalls::hung_log_and_a_stopped_follower(All);
    "7c-srvr" "The same, with `srvr` alone" stalls::hung_log_and_a_stopped_follower(Srvr);
    "8a" "A follower's log hangs" stalls::follower_logs_nothing(All);
    "8a-srvr" "The same, with `srvr` alone" stalls::follower_logs_nothing(Srvr);
    "8b" "A follower's CommitProcessor hangs" stalls::follower_applies_nothing(All);
    "8b-srvr" "The same, with `srvr` alone" stalls::follower_applies_nothing(Srvr);
    "9a" "A frozen follower" stalls::frozen(|scene| scene.followers[0]);
    "9b" "A frozen leader" stalls::frozen(|scene| scene.leader);
    "10" "An election never ends" peers::deaf_election_listener();
    "11a" "A member was removed while it ran, and restarts" membership::removed_and_restarted();
    "11b" "Five, three, five on the old volumes" membership::scaled_down_and_up();
    "12a" "A member's peers are all gone" membership::peers_replaced();
    "12b" "A `.next` file is left" configs::leftover_proposal();
    "13a" "A follower's dynamic config has another line" configs::extra_line();
    "13b" "A follower's dynamic config has a higher version" configs::higher_version();
    "14a" "A lone voter" membership::lone_voter();
    "14b" "A dead voter" membership::dead_voter();
    "14c" "Leftover voters" membership::leftover_voters();
    "15a" "A wrong `myid`" configs::wrong_id();
    "15b" "A doubled `myid`" configs::doubled_id();
    "16" "Members hold different data" data::another_tree();
    "17" "A wiped member starts a second ensemble" data::second_ensemble();
    "18a" "Two disks of three are lost, and the empty members start" data::majority_wiped();
    "18b" "The same, and the survivor starts after them" data::majority_wiped_and_survivor_started();
    "19a" "Three to one, with no guard" membership::scaled_to_one();
    "19b" "Three, one, three on the old volumes, in order" membership::stuck_on_the_way_up();
    "20" "Old data is restored beside newer config files" configs::restored();
    "21a" "Another host is at `maxClientCnxns`" clients::another_host_leaks();
    "21b" "The exporter's host is at `maxClientCnxns`" clients::our_host_leaks();
    "22a" "A tree too large for `initLimit`, beforehand" risks::tree_too_large();
    "22b" "A sync cannot finish in `initLimit`" risks::sync_never_finishes();
    "22c" "A packet near `jute.maxbuffer`" risks::large_packet();
    "22d" "A slow fsync" risks::slow_fsync();
    "23a" "A certificate is about to expire" risks::short_certificate();
    "23b" "The zxid is about to roll over" risks::late_zxid();
    "23c" "The version loses writes" risks::old_version();
};

impl Case {
    /// `6` selects `6a` but `1` not `10`, and `6a` selects `6a-srvr` too.
    fn is_selected_by(&self, wanted: &str) -> bool {
        let rest = self.name.strip_prefix(wanted);
        !wanted.is_empty() && rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
    }
}

/// All cases if nothing is wanted.
pub fn select(wanted: &[String]) -> Result<Vec<&'static Case>, String> {
    if let Some(unknown) = wanted.iter().find(|wanted| !CASES.iter().any(|case| case.is_selected_by(wanted))) {
        return Err(format!("there is no row or case {unknown:?}; docs/incidents.md lists them"));
    }
    Ok(CASES.iter().filter(|case| wanted.is_empty() || wanted.iter().any(|it| case.is_selected_by(it))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(wanted: &str) -> Result<Vec<&'static str>, String> {
        Ok(select(&[wanted.to_owned()])?.iter().map(|case| case.name).collect())
    }

    #[test]
    fn a_row_selects_its_own_cases_and_an_unknown_one_is_refused() {
        assert_eq!(names("1").unwrap(), ["1a", "1b"]);
        assert_eq!(names("7b").unwrap(), ["7b", "7b-srvr"]);
        assert!(names("24").is_err() && names("").is_err());
    }

    #[test]
    fn the_docs_describe_every_case() {
        let docs = include_str!("../../../../docs/incidents.md");
        for case in CASES.iter().filter(|case| !case.name.ends_with("-srvr")) {
            assert!(docs.contains(&format!("\n| {} |", case.name)), "{}", case.name);
        }
    }
}
