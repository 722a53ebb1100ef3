//! Replies recorded from real servers.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{series, translate_all};
use crate::metrics::mntr::{MetricSet, catalogue, translate, unknown};

const REPLIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/replies");
const DEFAULT_PROVIDER: &str = "3.9.3/leader.mntr";
const PROMETHEUS_PROVIDER: &str = "3.9.5-prometheus-provider/leader.mntr";

fn reply(name: &str) -> String {
    fs::read_to_string(Path::new(REPLIES).join(name)).unwrap()
}

fn replies_of_serving_members() -> Vec<String> {
    let replies: Vec<_> = (fs::read_dir(REPLIES).unwrap())
        .filter_map(|version| fs::read_dir(version.unwrap().path()).ok())
        .flatten()
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "mntr"))
        .map(|path| fs::read_to_string(path).unwrap())
        .filter(|reply| reply.starts_with("zk_"))
        .collect();
    assert!(replies.len() >= 20);
    replies
}

fn family_names(name: &str, set: MetricSet) -> BTreeSet<String> {
    translate(&reply(name), set).samples.iter().map(|sample| sample.family.series_name()).collect()
}

#[track_caller]
fn assert_has(name: &str, set: MetricSet, expected: &[(&str, f64)]) {
    let values = series(&translate(&reply(name), set));
    for &(name, value) in expected {
        assert_eq!(values.get(name), Some(&value), "{name}");
    }
}

#[test]
fn every_recorded_key_is_known_and_nothing_is_lost() {
    for reply in replies_of_serving_members() {
        let translation = translate_all(&reply);
        assert_eq!((translation.malformed_lines, translation.dropped_series), (0, 0));
        for sample in translation.samples {
            assert!(!sample.family.name.starts_with(unknown::PREFIX), "{sample:?}");
        }
    }
}

#[test]
fn the_core_set_is_the_part_of_all_that_the_catalogue_says() {
    let core: Vec<_> = catalogue().filter(|&(_, set)| set == MetricSet::Core).map(|(family, _)| family).collect();
    for reply in replies_of_serving_members() {
        let mut expected = translate_all(&reply);
        expected.samples.retain(|sample| core.contains(&sample.family.as_ref()));
        assert_eq!(translate(&reply, MetricSet::Core), expected);
    }
}

#[test]
fn old_servers_give_the_present_names() {
    let expected =
        [("learners", 2.0), ("znodes", 5.0), ("request_latency_max_seconds", 0.013), ("slow_fsyncs_total", 0.0)];
    assert_has("3.4.14/leader.mntr", MetricSet::Core, &expected);
    let present = family_names(DEFAULT_PROVIDER, MetricSet::All);
    assert!(family_names("3.5.10/leader.mntr", MetricSet::All).is_subset(&present));
}

#[test]
fn the_default_provider_gives_base_units_and_true_types() {
    let core = [
        ("znodes", 6.0),
        ("connections", 1.0),
        ("outstanding_requests", 0.0),
        ("uptime_seconds", 0.52),
        ("packets_received_total", 13.0),
        ("elections_total", 1.0),
        ("write_latency_observations_total", 4.0),
        ("write_latency_seconds{50}", 0.008),
    ];
    assert_has(DEFAULT_PROVIDER, MetricSet::Core, &core);
    let all = [("peer_queue_length_observations_total{4}", 7.0), ("peer_queue_wait_seconds{2|50}", 0.002)];
    assert_has(DEFAULT_PROVIDER, MetricSet::All, &all);
}

#[test]
fn the_prometheus_provider_gives_base_units_and_true_types() {
    let expected = [
        ("znodes", 7.0),
        ("uptime_seconds", 3.16),
        ("fsync_observations_total", 4.0),
        ("write_latency_seconds{99}", 0.018),
        ("peer_queue_wait_observed_seconds_total{21}", 0.01),
        ("peer_queue_wait_seconds{22|90}", 0.005),
        ("znode_write_observed_bytes_total{q\"x y}", 7.0),
        ("jvm_memory_used_bytes{heap}", 66_164_320.0),
        ("jvm_gc_observed_seconds_total{Copy}", 0.033),
        ("jvm_info{17.0.15+6-Debian-1deb12u1|Debian|OpenJDK Runtime Environment}", 1.0),
    ];
    assert_has(PROMETHEUS_PROVIDER, MetricSet::All, &expected);
}

#[test]
fn both_dialects_give_the_same_core_families() {
    assert_eq!(family_names(DEFAULT_PROVIDER, MetricSet::Core), family_names(PROMETHEUS_PROVIDER, MetricSet::Core));
}

#[test]
fn both_dialects_give_the_same_counters_apart_from_the_jvm() {
    let counters = |name| {
        let mut names = family_names(name, MetricSet::All);
        names.retain(|name| name.ends_with("_total") && !name.contains("_jvm_") && !name.contains("_process_"));
        names
    };
    assert_eq!(counters(DEFAULT_PROVIDER), counters(PROMETHEUS_PROVIDER));
}

#[test]
fn odd_znode_names_stay_apart() {
    let values = series(&translate_all(&reply("3.8.0-odd/znode-names.mntr")));
    for znode in ["my.app", "my_app", "my-app", "with space", "back\\slash", "quo\"te", "café"] {
        assert_eq!(values[&format!("znode_write_observations_total{{{znode}}}")], 2.0);
    }
}
