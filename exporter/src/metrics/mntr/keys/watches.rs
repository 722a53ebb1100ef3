//! Watches, and the cleaning up of those whose connection has closed.

use crate::metrics::mntr::definition::{Definition, counter, gauge, latency, summary};

pub const KEYS: &[Definition] = &[
    gauge("watch_count", "watches", "Watches that clients have set on this server.").core(),
    counter("watch_bytes", "watch_sent_bytes", "Bytes of watch notifications sent to clients."),
    summary("node_created_watch_count", "watches_fired_on_create", "the watches fired by creating a watched znode"),
    summary("node_deleted_watch_count", "watches_fired_on_delete", "the watches fired by deleting a watched znode"),
    summary(
        "node_changed_watch_count",
        "watches_fired_on_data_change",
        "the watches fired by changing a watched znode's data",
    ),
    summary(
        "node_children_watch_count",
        "watches_fired_on_child_change",
        "the watches fired by changing a watched znode's children",
    ),
    counter(
        "dead_watchers_queued",
        "dead_watchers_queued",
        "Watchers of closed connections that were queued for removal.",
    ),
    counter("dead_watchers_cleared", "dead_watchers_cleared", "Watchers of closed connections that were removed."),
    counter(
        "add_dead_watcher_stall_time",
        "dead_watcher_stall_seconds",
        "Time spent waiting for room in the queue of dead watchers.",
    )
    .millis(),
    latency("dead_watchers_cleaner_latency", "dead_watcher_cleanup", "the time to remove a batch of dead watchers"),
];
