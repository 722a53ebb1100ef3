//! Elections, and who is connected to whom.

use crate::metrics::mntr::definition::{Definition, counter, gauge, timer};

pub const KEYS: &[Definition] = &[
    gauge("quorum_size", "configured_voters", "Voters in this server's config, which is not the size of a majority.")
        .core(),
    gauge("learners", "learners", "Followers and observers connected to this leader.").formerly("followers").core(),
    gauge(
        "synced_followers",
        "synced_followers",
        "Followers, with or without a vote, to which this leader sends its proposals.",
    )
    .core(),
    gauge(
        "synced_non_voting_followers",
        "synced_non_voting_followers",
        "Synced followers that have no vote in this leader's config.",
    )
    .core(),
    gauge("synced_observers", "synced_observers", "Observers to which this server sends committed transactions.")
        .core(),
    gauge("observer_master_id", "observer_master_id", "Id of the server from which this observer learns."),
    gauge("leader_uptime", "leader_uptime_seconds", "Time since this server became the leader.").millis().core(),
    counter("looking_count", "elections", "Times that this server began to look for a leader.").core(),
    timer("election_time", "election_duration", "the time that an election takes").core(),
    timer(
        "unavailable_time",
        "unavailable",
        "the time that this server spends outside a working quorum before it rejoins",
    )
    .core(),
    timer(
        "leader_unavailable_time",
        "leader_unavailable",
        "the time that this server spends outside a working quorum before it leads one",
    ),
    counter(
        "quit_leading_due_to_disloyal_voter",
        "leaderships_abandoned",
        "Times that this server gave up becoming the leader because a voter had changed its vote.",
    ),
    timer(
        "socket_closing_time",
        "peer_socket_close",
        "the time to close a socket between a learner and the server that it learns from",
    ),
];
