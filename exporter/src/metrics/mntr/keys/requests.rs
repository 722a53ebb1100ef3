//! Clients' requests: their latency, throttling, preparation and responses.

use crate::metrics::mntr::definition::{Definition, counter, gauge, latency, summary, timer};

pub const KEYS: &[Definition] = &[
    gauge("outstanding_requests", "outstanding_requests", "Requests that have been accepted and not yet answered.")
        .core(),
    gauge(
        "avg_latency",
        "request_latency_mean_seconds",
        "Mean time to answer a request since the server last began serving.",
    )
    .millis()
    .core(),
    gauge(
        "min_latency",
        "request_latency_min_seconds",
        "Shortest time to answer a request since the server last began serving.",
    )
    .millis()
    .core(),
    gauge(
        "max_latency",
        "request_latency_max_seconds",
        "Longest time to answer a request since the server last began serving.",
    )
    .millis()
    .core(),
    latency("readlatency", "read_latency", "the time to answer a read").core(),
    latency("updatelatency", "write_latency", "the time to answer a write").core(),
    latency(
        "request_throttle_queue_time_ms",
        "throttle_queue_wait",
        "the time that a request waits in the throttler's queue",
    ),
    counter(
        "request_throttle_wait_count",
        "throttle_stalls",
        "Times that the throttler paused because too many requests were in progress.",
    ),
    counter("throttled_ops", "requests_throttled", "Requests marked as throttled for having waited too long.").core(),
    counter(
        "large_requests_rejected",
        "large_requests_rejected",
        "Large requests refused because too many bytes of them were in progress.",
    ),
    counter(
        "stale_requests",
        "stale_requests",
        "Requests whose connection had closed or whose session had timed out when they left the throttler.",
    ),
    counter("stale_requests_dropped", "stale_requests_dropped", "Stale requests that the throttler discarded."),
    counter("stale_replies", "stale_responses", "Responses to requests that had become stale."),
    counter(
        "prep_processor_request_queued",
        "prep_requests_queued",
        "Requests queued for the processor that prepares transactions.",
    ),
    summary("prep_processor_queue_size", "prep_queue_length", "the length of the queue of requests to prepare"),
    latency("prep_processor_queue_time_ms", "prep_queue_wait", "the time that a request waits to be prepared"),
    timer("prep_process_time", "prep_processing", "the time to prepare a request"),
    latency("close_session_prep_time", "close_session_prep", "the time to prepare the closing of a session"),
    counter("outstanding_changes_queued", "outstanding_changes_queued", "Changes to znodes that were prepared."),
    counter(
        "outstanding_changes_removed",
        "outstanding_changes_removed",
        "Prepared changes to znodes that were retired when a transaction was applied.",
    ),
    latency("read_final_proc_time_ms", "final_read_processing", "the time that the final processor spends on a read"),
    latency(
        "write_final_proc_time_ms",
        "final_write_processing",
        "the time that the final processor spends on a write",
    ),
    gauge("last_client_response_size", "response_size_last_bytes", "Size of the latest response to a client."),
    gauge(
        "min_client_response_size",
        "response_size_min_bytes",
        "Size of the smallest response since the server last began serving.",
    ),
    gauge(
        "max_client_response_size",
        "response_size_max_bytes",
        "Size of the largest response since the server last began serving.",
    ),
    counter(
        "response_packet_cache_hits",
        "get_data_cache_hits",
        "Responses to getData that came from the response cache.",
    ),
    counter(
        "response_packet_cache_misses",
        "get_data_cache_misses",
        "Responses to getData that were not in the response cache.",
    ),
    counter(
        "response_packet_get_children_cache_hits",
        "get_children_cache_hits",
        "Responses to getChildren that came from the response cache.",
    ),
    counter(
        "response_packet_get_children_cache_misses",
        "get_children_cache_misses",
        "Responses to getChildren that were not in the response cache.",
    ),
];
