//! Proposals and commits between servers, and bringing a learner up to date.

use crate::metrics::mntr::definition::{Definition, counter, gauge, latency, summary, timer};

pub const KEYS: &[Definition] = &[
    counter("proposal_count", "proposals", "Transactions that this server proposed as the leader.").core(),
    counter("commit_count", "commits", "Transactions that this server committed as the leader.").core(),
    counter(
        "learner_proposal_received_count",
        "proposals_received",
        "Proposals that this server received as a follower.",
    ),
    counter(
        "learner_commit_received_count",
        "commits_received",
        "Commits that this server received as a follower or an observer.",
    ),
    gauge("last_proposal_size", "proposal_size_last_bytes", "Size of this leader's latest proposal."),
    gauge("min_proposal_size", "proposal_size_min_bytes", "Size of this leader's smallest proposal."),
    gauge(
        "max_proposal_size",
        "proposal_size_max_bytes",
        "Size of this leader's largest proposal, which must stay below jute.maxbuffer.",
    )
    .core(),
    gauge("pending_syncs", "pending_syncs", "Sync requests that wait on this leader for earlier proposals to commit.")
        .core(),
    timer(
        "proposal_process_time",
        "proposal_processing",
        "the time to hand a prepared request on, which on a leader includes proposing it",
    ),
    latency(
        "proposal_latency",
        "proposal_latency",
        "the time from a transaction's creation on the leader until this follower receives it",
    ),
    latency(
        "proposal_ack_creation_latency",
        "proposal_ack_latency",
        "the time from a transaction's creation on the leader until this server acknowledges it",
    ),
    latency(
        "ack_latency",
        "peer_ack_latency",
        "the time from a sampled transaction's creation until a voter's acknowledgement arrives",
    )
    .per_peer(),
    latency(
        "quorum_ack_latency",
        "quorum_ack_latency",
        "the time from a transaction's creation until a quorum has acknowledged it",
    )
    .core(),
    latency(
        "commit_propagation_latency",
        "commit_propagation_latency",
        "the time from a transaction's creation on the leader until this learner hears of its commit",
    ),
    latency(
        "propagation_latency",
        "propagation_latency",
        "the time from a transaction's creation on the leader until this server applies it",
    ),
    summary("learner_handler_qp_size", "peer_queue_length", "the packets waiting to be sent to a learner").per_peer(),
    latency(
        "learner_handler_qp_time_ms",
        "peer_queue_wait",
        "the time that a sampled packet waits to be sent to a learner",
    )
    .per_peer(),
    summary(
        "learner_request_processor_queue_size",
        "learner_queue_length",
        "the requests waiting in this learner's first processor",
    ),
    counter("revalidate_count", "session_revalidations", "Sessions that learners asked this server to confirm."),
    counter(
        "skip_learner_request_to_next_processor_count",
        "learner_requests_only_forwarded",
        "Observers' requests that this follower forwarded without queueing them for its own commit processor.",
    ),
    counter(
        "requests_not_forwarded_to_commit_processor",
        "learner_requests_only_proposed",
        "Learners' requests that this leader did not queue for its own commit processor.",
    ),
    latency(
        "om_proposal_process_time_ms",
        "observer_master_proposal",
        "the time that this follower spends on a proposal for its observers",
    ),
    latency(
        "om_commit_process_time_ms",
        "observer_master_commit",
        "the time that this follower spends on a commit for its observers",
    ),
    counter(
        "diff_count",
        "learner_diff_syncs",
        "Times that this server brought a learner up to date with transactions alone.",
    )
    .core(),
    counter("snap_count", "learner_snapshot_syncs", "Times that this server sent a learner a whole snapshot.").core(),
    summary(
        "inflight_diff_count",
        "concurrent_diff_syncs",
        "the learners being sent transactions as one such sync starts or ends",
    ),
    summary(
        "inflight_snap_count",
        "concurrent_snapshot_syncs",
        "the learners being sent a snapshot as one such sync starts or ends",
    ),
    timer("follower_sync_time", "follower_sync", "the time that this follower takes to catch up with a leader"),
    timer("observer_sync_time", "observer_sync", "the time that this observer takes to catch up after connecting"),
];
