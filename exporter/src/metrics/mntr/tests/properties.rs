//! What holds for any reply.

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;

use super::labels::assert_znode_is_read_back;
use super::names::assert_clean;
use super::{series, translate_all};
use crate::metrics::mntr::keys;

/// Pieces of real keys and words that the lint minds, which random text would never hit upon.
fn fragments() -> impl Strategy<Value = String> {
    let pieces = "_ x - A é 1 ms count total gauge milliseconds cnt_ p99_ _sum _read_per_namespace {key=\" \", \"} \\";
    vec(select(pieces.split(' ').collect::<Vec<_>>()), 1..6).prop_map(|pieces| pieces.concat())
}

fn name() -> impl Strategy<Value = String> {
    prop_oneof![fragments(), "\\PC{1,12}"]
}

fn line() -> impl Strategy<Value = String> {
    let key = select(keys::all().map(|definition| definition.key).collect::<Vec<_>>());
    let value = prop_oneof!["-?[0-9]{1,3}([.,][0-9]{1,2})?(E[0-9]{1,3})?", "0|NaN|null|\\PC{0,4}"];
    (key, "|cnt_|sum_|min_|p99_", "|_count|_sum", name(), value, 0..7).prop_map(
        |(key, prefix, suffix, name, value, form)| match form {
            0 => format!("zk_{prefix}{key}\t{value}"),
            1 => format!("zk_{key}{suffix}\t{value}"),
            2 => format!("zk_{prefix}{name}_{key}\t{value}"),
            3 => format!("zk_{key}{suffix}{{key=\"{name}\"}}\t{value}"),
            4 => format!("zk_{key}{{quantile=\"0.5\"}}\t{value}"),
            5 => format!("zk_{name}\t{value}"),
            _ => name,
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_reply_gives_clean_unique_finite_samples(lines in vec(prop_oneof![9 => line(), 1 => "(zk_)?(?s:.){0,30}"], 0..60)) {
        let reply = lines.join("\n");
        let translation = translate_all(&reply);
        prop_assert!(series(&translation).values().all(|value| value.is_finite()));
        translation.samples.iter().for_each(|sample| assert_clean(&sample.family));
        let accounted = translation.samples.len() + translation.malformed_lines + translation.dropped_series;
        prop_assert!(accounted <= reply.lines().count());
    }

    #[test]
    fn the_order_of_lines_does_not_change_the_series(lines in vec(line(), 0..60)) {
        let outline = |lines: &[String]| -> Vec<_> {
            translate_all(&lines.join("\n")).samples.into_iter().map(|sample| (sample.family, sample.labels)).collect()
        };
        let reversed: Vec<_> = lines.iter().rev().cloned().collect();
        prop_assert_eq!(outline(&lines), outline(&reversed));
    }

    #[test]
    fn any_znode_name_is_read_back_in_both_dialects(znode in name()) {
        assert_znode_is_read_back(&znode);
    }

    #[test]
    fn different_unknown_keys_get_different_clean_names(keys in btree_set(name(), 0..60)) {
        let translation = translate_all(&keys.iter().map(|key| format!("zk_new{key}\t1\n")).collect::<String>());
        prop_assert_eq!(series(&translation).len(), keys.len());
        translation.samples.iter().for_each(|sample| assert_clean(&sample.family));
    }
}
