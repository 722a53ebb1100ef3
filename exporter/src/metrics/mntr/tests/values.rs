//! Numbers, placeholders and broken lines.

use super::{assert_exactly, series, translate_all};
use crate::metrics::mntr::{MetricSet, translate};

#[test]
fn every_spelling_of_a_number_is_read() {
    for text in ["1500", "1500.0", "1.5E3", "1500,0", "1,5E3", " 1500 ", "1500\r"] {
        assert_exactly(&format!("zk_uptime\t{text}\n"), &[("uptime_seconds", 1.5)]);
    }
}

#[test]
fn a_placeholder_gives_no_sample_and_is_no_fault() {
    for text in ["-1", "-1.0", "NaN", "Infinity", "null", "18446744073709551615", "9223372036854775807"] {
        assert_exactly(&format!("zk_max_file_descriptor_count\t{text}\n"), &[]);
    }
}

#[test]
fn text_keys_give_no_sample_and_are_no_fault() {
    assert_exactly("zk_version\t3.9\nzk_server_state\tleader\n\nzk_peer_state\tleading - broadcast\nzk_new\ton\n", &[]);
}

#[test]
fn a_bad_line_costs_that_line_only() {
    for bad in ["junk", "zk_uptime 1", "uptime\t1", "zk_\t1", "zk_uptime\t", "zk_uptime\tsoon", "zk_uptime\t1,2,3"] {
        for set in [MetricSet::Core, MetricSet::All] {
            let translation = translate(&format!("zk_znode_count\t5\n{bad}\nzk_watch_count\t2\n"), set);
            assert_eq!((translation.samples.len(), translation.malformed_lines), (2, 1), "{bad:?}");
        }
    }
}

#[test]
fn a_summary_gives_every_part_but_the_mean() {
    assert_exactly(
        "zk_avg_readlatency\t4.0\nzk_min_readlatency\t0\nzk_max_readlatency\t9\nzk_cnt_readlatency\t3\n\
         zk_sum_readlatency\t12\nzk_p999_readlatency\t8\n",
        &[
            ("read_latency_observations_total", 3.0),
            ("read_latency_observed_seconds_total", 0.012),
            ("read_latency_min_seconds", 0.0),
            ("read_latency_max_seconds", 0.009),
            ("read_latency_seconds{99.9}", 0.008),
        ],
    );
}

#[test]
fn an_empty_summary_gives_only_its_counters_in_both_dialects() {
    let expected = [("read_latency_observations_total", 0.0), ("read_latency_observed_seconds_total", 0.0)];
    assert_exactly(
        "zk_max_readlatency\t0\nzk_cnt_readlatency\t0\nzk_sum_readlatency\t0\nzk_p99_readlatency\t0\n",
        &expected,
    );
    assert_exactly(
        "zk_readlatency{quantile=\"0.99\"}\tNaN\nzk_readlatency_count\t0.0\nzk_readlatency_sum\t0.0\n",
        &expected,
    );
}

#[test]
fn the_first_of_a_repeated_series_is_kept_and_the_rest_are_counted() {
    let translation = translate_all("zk_cnt_fsynctime\t1\nzk_fsynctime_count\t2\nzk_new\t3\nzk_new\t4\n");
    assert_eq!(series(&translation).into_values().collect::<Vec<_>>(), [1.0, 3.0]);
    assert_eq!(translation.dropped_series, 2);
}

#[test]
fn a_former_key_yields_to_the_present_one() {
    assert_exactly("zk_followers\t2\nzk_learners\t3\n", &[("learners", 3.0)]);
}

#[test]
fn keepers_own_keys_are_known() {
    assert_exactly(
        "zk_version\tv24.8.1.1-stable\nzk_key_arena_size\t4096\nzk_latest_snapshot_size\t512\nzk_followers\t2\n",
        &[("key_arena_size_bytes", 4096.0), ("latest_snapshot_size_bytes", 512.0), ("learners", 2.0)],
    );
}
