//! Znode names and peer ids inside keys.

use super::assert_exactly;

pub fn assert_znode_is_read_back(znode: &str) {
    let count = format!("znode_read_observations_total{{{znode}}}");
    let median = format!("znode_read_bytes{{{znode}|50}}");
    let quota = format!("quota_limit_znodes{{{znode}}}");
    assert_exactly(
        &format!("zk_cnt_{znode}_read_per_namespace\t1\nzk_{znode}_quota_count_limit_per_namespace\t3\n"),
        &[(&count, 1.0), (&quota, 3.0)],
    );
    assert_exactly(
        &format!(
            "zk_read_per_namespace_count{{key=\"{znode}\"}}\t1.0\n\
             zk_read_per_namespace{{key=\"{znode}\",quantile=\"0.5\"}}\t2.0\n\
             zk_quota_count_limit_per_namespace{{key=\"{znode}\"}}\t3.0\n"
        ),
        &[(&count, 1.0), (&median, 2.0), (&quota, 3.0)],
    );
}

#[test]
fn a_znode_may_be_named_like_any_part_of_a_key() {
    for znode in [
        "cnt",
        "max_cnt_x",
        "zk_",
        "_",
        " ",
        "a_write_per_namespace",
        "a_quota_bytes_usage_per_namespace",
        "1_ack_latency",
        "x\",quantile=\"0.5",
        "read_per_namespace_count{key=\"x\"}",
    ] {
        assert_znode_is_read_back(znode);
    }
}

#[test]
fn only_a_number_is_taken_for_a_peer() {
    assert_exactly(
        "zk_cnt_3_ack_latency\t1\nzk_cnt_quorum_ack_latency\t2\nzk_cnt_observer_ack_latency\t3\n",
        &[
            ("peer_ack_latency_observations_total{3}", 1.0),
            ("quorum_ack_latency_observations_total", 2.0),
            ("unknown_cnt_observer_ack_latency", 3.0),
        ],
    );
}
