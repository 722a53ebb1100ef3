//! The data tree, its traffic by top-level znode, and its quotas.

use crate::metrics::mntr::definition::{Definition, counter, gauge, summary};

pub const KEYS: &[Definition] = &[
    gauge("znode_count", "znodes", "Znodes in the data tree.").core(),
    gauge("ephemerals_count", "ephemeral_znodes", "Ephemeral znodes in the data tree.").core(),
    gauge("approximate_data_size", "data_size_bytes", "Approximate size of all znodes' paths and data.").core(),
    counter(
        "digest_mismatches_count",
        "digest_mismatches",
        "Times that the digest of the data tree differed from the one recorded with a transaction or a snapshot.",
    )
    .core(),
    gauge("key_arena_size", "key_arena_size_bytes", "Memory in which ClickHouse Keeper holds znode paths."),
    summary("read_per_namespace", "znode_read", "the size of a read under a top-level znode").bytes().per_znode(),
    summary("write_per_namespace", "znode_write", "the size of a write under a top-level znode").bytes().per_znode(),
    gauge(
        "quota_count_limit_per_namespace",
        "quota_limit_znodes",
        "Znodes that the quotas under a top-level znode allow.",
    )
    .per_znode(),
    gauge(
        "quota_count_usage_per_namespace",
        "quota_usage_znodes",
        "Znodes that count against the quotas under a top-level znode.",
    )
    .per_znode(),
    gauge(
        "quota_bytes_limit_per_namespace",
        "quota_limit_bytes",
        "Data that the quotas under a top-level znode allow.",
    )
    .per_znode(),
    gauge(
        "quota_bytes_usage_per_namespace",
        "quota_usage_bytes",
        "Data that counts against the quotas under a top-level znode.",
    )
    .per_znode(),
    counter(
        "quota_exceeded_error_per_namespace",
        "quota_exceeded_errors",
        "Writes under a top-level znode that a hard quota refused.",
    )
    .per_znode(),
];
