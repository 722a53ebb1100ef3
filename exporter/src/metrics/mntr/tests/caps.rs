//! The limits on what one reply can add to an exposition.

use super::{series, translate_all};
use crate::metrics::mntr::{
    MAX_LABEL_BYTES, MAX_LABEL_VALUES, MAX_UNKNOWN_KEY_BYTES, MAX_UNKNOWN_KEYS, MetricSet, Translation, translate,
};

fn kept_and_dropped(translation: &Translation) -> (usize, usize) {
    (translation.samples.len(), translation.dropped_series)
}

#[test]
fn the_znodes_that_sort_first_are_kept_in_each_family() {
    let lines = |n| format!("zk_cnt_{n:05}_read_per_namespace\t1\nzk_sum_{n:05}_read_per_namespace\t9\n");
    let reply: String = (0..MAX_LABEL_VALUES + 3).rev().map(lines).collect();
    let translation = translate_all(&reply);
    assert_eq!(kept_and_dropped(&translation), (2 * MAX_LABEL_VALUES, 6));
    let last = format!("{:05}", MAX_LABEL_VALUES - 1);
    assert!(translation.samples.iter().all(|sample| sample.labels[0] <= last));
    assert_eq!(kept_and_dropped(&translate(&reply, MetricSet::Core)), (0, 0));
}

#[test]
fn a_peers_percentiles_count_once_against_the_cap() {
    let lines = |n| format!("zk_p50_{n}_ack_latency\t1\nzk_p99_{n}_ack_latency\t2\n");
    let reply: String = (0..=MAX_LABEL_VALUES).map(lines).collect();
    assert_eq!(kept_and_dropped(&translate_all(&reply)), (2 * MAX_LABEL_VALUES, 2));
}

#[test]
fn the_unknown_keys_that_sort_first_are_kept() {
    let reply: String = (0..=MAX_UNKNOWN_KEYS).rev().map(|n| format!("zk_new{n:04}\t1\n")).collect();
    let translation = translate_all(&reply);
    assert_eq!(kept_and_dropped(&translation), (MAX_UNKNOWN_KEYS, 1));
    assert!(series(&translation).contains_key("unknown_new0000"));
    assert_eq!(kept_and_dropped(&translate(&reply, MetricSet::Core)), (0, 0));
}

#[test]
fn a_name_one_byte_too_long_is_dropped() {
    for (excess, expected) in [(0, (2, 0)), (1, (0, 2))] {
        let (znode, key) = ("a".repeat(MAX_LABEL_BYTES + excess), "a".repeat(MAX_UNKNOWN_KEY_BYTES + excess));
        let reply = format!("zk_cnt_{znode}_read_per_namespace\t1\nzk_{key}\t1\n");
        assert_eq!(kept_and_dropped(&translate_all(&reply)), expected);
    }
}
