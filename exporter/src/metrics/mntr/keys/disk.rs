//! The transaction log and snapshots.

use crate::metrics::mntr::definition::{Definition, counter, gauge, latency, summary, timer};

pub const KEYS: &[Definition] = &[
    timer("fsynctime", "fsync", "the time to fsync the transaction log").core(),
    counter(
        "fsync_threshold_exceed_count",
        "slow_fsyncs",
        "Fsyncs that took longer than fsync.warningthresholdms, which only ZooKeeper 3.4 counts.",
    )
    .core(),
    counter(
        "sync_processor_request_queued",
        "log_requests_queued",
        "Requests queued for the processor that writes the transaction log.",
    ),
    summary("sync_processor_queue_size", "log_queue_length", "the length of the queue for the transaction log"),
    latency(
        "sync_processor_queue_time_ms",
        "log_queue_wait",
        "the time that a request waits in the queue for the transaction log",
    ),
    timer("sync_process_time", "log_processing", "the time that the transaction log's processor spends on a request"),
    summary("sync_processor_batch_size", "log_batch_size", "the requests in one flush of the transaction log"),
    latency("sync_processor_queue_flush_time_ms", "log_flush", "the time to flush the transaction log"),
    latency(
        "sync_processor_queue_and_flush_time_ms",
        "log_queue_and_flush",
        "the time from queueing a request for the transaction log to having flushed it",
    ),
    timer("snapshottime", "snapshot", "the time to write a snapshot").core(),
    gauge("latest_snapshot_size", "latest_snapshot_size_bytes", "Size of ClickHouse Keeper's latest snapshot."),
    counter("snapshot_error_count", "admin_snapshot_errors", "Snapshot commands to the AdminServer that failed."),
    counter(
        "snapshot_rate_limited_count",
        "admin_snapshots_rate_limited",
        "Snapshot commands to the AdminServer that were refused as too frequent.",
    ),
    timer("restore_time", "admin_restore", "the time to restore from a snapshot sent to the AdminServer"),
    counter("restore_error_count", "admin_restore_errors", "Restore commands to the AdminServer that failed."),
    counter(
        "restore_rate_limited_count",
        "admin_restores_rate_limited",
        "Restore commands to the AdminServer that were refused as too frequent.",
    ),
    timer("dbinittime", "database_load", "the time to load the database from disk"),
    timer("startup_snap_load_time", "snapshot_load", "the time to read a snapshot when loading the database"),
    timer("startup_txns_load_time", "log_replay", "the time to replay the transaction log when loading the database"),
    summary("startup_txns_loaded", "log_replay_transactions", "the transactions replayed when loading the database"),
];
