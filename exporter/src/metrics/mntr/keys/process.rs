//! The server's process and its JVM.

use crate::metrics::mntr::definition::{Definition, counter, gauge, latency};

pub const KEYS: &[Definition] = &[
    gauge(
        "uptime",
        "uptime_seconds",
        "Time since the server took up its present role, which starts again after each election.",
    )
    .millis()
    .core(),
    gauge("open_file_descriptor_count", "open_file_descriptors", "File descriptors that the server has open.").core(),
    gauge("max_file_descriptor_count", "max_file_descriptors", "File descriptors that the server may have open.")
        .core(),
    counter("unrecoverable_error_count", "unrecoverable_errors", "Times that a critical thread of the server failed.")
        .core(),
    latency("jvm_pause_time_ms", "jvm_pause", "the delay that the JVM pause monitor, if it is on, finds after a sleep"),
    // Only the Prometheus provider reports the rest.
    counter("process_cpu_seconds_total", "process_cpu_seconds", "Processor time that the server has used."),
    gauge(
        "process_start_time_seconds",
        "process_start_time_seconds",
        "When the server's process started, in Unix time.",
    ),
    gauge(
        "process_resident_memory_bytes",
        "process_resident_memory_bytes",
        "Physical memory that the server's process occupies.",
    ),
    gauge(
        "process_virtual_memory_bytes",
        "process_virtual_memory_bytes",
        "Address space that the server's process has mapped.",
    ),
    gauge("jvm_info", "jvm_info", "Always 1, with labels that describe the server's JVM.")
        .by(&["version", "vendor", "runtime"]),
    gauge("jvm_memory_bytes_used", "jvm_memory_used_bytes", "Memory in use, on the heap or off it.").by(&["area"]),
    gauge(
        "jvm_memory_bytes_committed",
        "jvm_memory_committed_bytes",
        "Memory that the JVM has obtained, for the heap or outside it.",
    )
    .by(&["area"]),
    gauge(
        "jvm_memory_bytes_init",
        "jvm_memory_initial_bytes",
        "Memory that the JVM asked for at its start, for the heap or outside it.",
    )
    .by(&["area"]),
    gauge("jvm_memory_bytes_max", "jvm_memory_max_bytes", "Memory that the JVM may use, for the heap or outside it.")
        .by(&["area"]),
    gauge("jvm_memory_pool_bytes_used", "jvm_memory_pool_used_bytes", "Memory in use in a pool.").by(&["pool"]),
    gauge(
        "jvm_memory_pool_bytes_committed",
        "jvm_memory_pool_committed_bytes",
        "Memory that the JVM has obtained for a pool.",
    )
    .by(&["pool"]),
    gauge(
        "jvm_memory_pool_bytes_init",
        "jvm_memory_pool_initial_bytes",
        "Memory that the JVM asked for at its start for a pool.",
    )
    .by(&["pool"]),
    gauge("jvm_memory_pool_bytes_max", "jvm_memory_pool_max_bytes", "Memory that a pool may use.").by(&["pool"]),
    counter(
        "jvm_memory_pool_allocated_bytes_total",
        "jvm_memory_pool_allocated_bytes",
        "Memory allocated in a pool, as of the latest garbage collection.",
    )
    .by(&["pool"]),
    gauge("jvm_buffer_pool_used_bytes", "jvm_buffer_pool_used_bytes", "Memory that a pool's buffers occupy.")
        .by(&["pool"]),
    gauge("jvm_buffer_pool_capacity_bytes", "jvm_buffer_pool_capacity_bytes", "Combined capacity of a pool's buffers.")
        .by(&["pool"]),
    gauge("jvm_buffer_pool_used_buffers", "jvm_buffer_pool_buffers", "Buffers in a pool.").by(&["pool"]),
    counter("jvm_gc_collection_seconds_count", "jvm_gc_observations", "Runs of a garbage collector.").by(&["gc"]),
    counter("jvm_gc_collection_seconds_sum", "jvm_gc_observed_seconds", "Time that a garbage collector has run for.")
        .by(&["gc"]),
    gauge("jvm_classes_loaded", "jvm_classes", "Classes that the JVM holds now."),
    counter("jvm_classes_loaded_total", "jvm_classes_loaded", "Classes that the JVM has loaded."),
    counter("jvm_classes_unloaded_total", "jvm_classes_unloaded", "Classes that the JVM has unloaded."),
    gauge("jvm_threads_current", "jvm_threads", "Live threads."),
    gauge("jvm_threads_daemon", "jvm_daemon_threads", "Live daemon threads."),
    gauge("jvm_threads_peak", "jvm_peak_threads", "Most threads that have been live at once."),
    gauge("jvm_threads_state", "jvm_threads_by_state", "Threads in a state.").by(&["state"]),
    gauge("jvm_threads_deadlocked", "jvm_deadlocked_threads", "Threads in a deadlock over monitors or other locks."),
    gauge(
        "jvm_threads_deadlocked_monitor",
        "jvm_monitor_deadlocked_threads",
        "Threads in a deadlock over monitors alone.",
    ),
    counter("jvm_threads_started_total", "jvm_threads_started", "Threads that the JVM has started."),
];
