//! The commit processor, which holds a session's requests back until its earlier writes have committed.

use crate::metrics::mntr::definition::{Definition, counter, latency, summary, timer};

pub const KEYS: &[Definition] = &[
    counter("request_commit_queued", "commits_queued", "Committed transactions handed to the commit processor."),
    timer("commit_process_time", "commit_round", "the time of one round of the commit processor"),
    summary(
        "read_commit_proc_req_queued",
        "commit_queued_reads",
        "the reads waiting as the commit processor starts a round",
    ),
    summary(
        "write_commit_proc_req_queued",
        "commit_queued_writes",
        "the writes waiting as the commit processor starts a round",
    ),
    summary(
        "commit_commit_proc_req_queued",
        "commit_queued_commits",
        "the commits waiting as the commit processor starts a round",
    ),
    summary(
        "read_commit_proc_issued",
        "commit_issued_reads",
        "the reads that the commit processor passes on at once in a round",
    ),
    summary(
        "write_commit_proc_issued",
        "commit_issued_writes",
        "the writes that the commit processor applies in a round",
    ),
    timer(
        "write_batch_time_in_commit_processor",
        "commit_write_batch",
        "the time to apply a batch of committed writes",
    ),
    summary(
        "concurrent_request_processing_in_commit_processor",
        "commit_running_reads",
        "the reads still running when a commit has to wait for them",
    ),
    timer(
        "time_waiting_empty_pool_in_commit_processor_read_ms",
        "commit_read_drain",
        "the time that a commit waits for running reads to finish",
    ),
    latency("read_commitproc_time_ms", "commit_read_wait", "the time that a read spends in the commit processor"),
    latency(
        "write_commitproc_time_ms",
        "commit_write_wait",
        "the time that a write from this server's clients spends in the commit processor",
    ),
    latency(
        "local_write_committed_time_ms",
        "commit_local_write_wait",
        "the time that a write from this server's clients waits after its commit arrives",
    ),
    latency(
        "server_write_committed_time_ms",
        "commit_remote_write_wait",
        "the time that a write from another server's clients waits after its commit arrives",
    ),
    summary("pending_session_queue_size", "commit_blocked_sessions", "the sessions with requests waiting for a commit"),
    summary("requests_in_session_queue", "session_queue_length", "the requests of one session that wait for a commit"),
    summary(
        "reads_after_write_in_session_queue",
        "session_queue_released_reads",
        "the reads of one session that a commit releases",
    ),
    summary(
        "reads_issued_from_session_queue",
        "commit_released_reads",
        "the reads of all sessions that a batch of commits releases",
    ),
    summary(
        "session_queues_drained",
        "commit_released_sessions",
        "the sessions whose queues a batch of commits releases",
    ),
];
