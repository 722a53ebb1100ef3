//! The rules that every family obeys, whether known or generated.

use std::collections::HashSet;

use super::assert_exactly;
use crate::metrics::Family;
use crate::metrics::mntr::{MetricSet, catalogue, keys, unknown};

/// The rules of `promtool check metrics`, and the names that other parts of the exporter own.
pub fn assert_clean(family: &Family) {
    let name = family.name.as_ref();
    let has = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let words: Vec<_> = name.strip_prefix("zookeeper_").unwrap().split('_').collect();

    assert!(name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')), "{name}");
    assert!(!has("ensemble member autopilot exporter", words[0]), "{name}");
    assert!(!has("count sum bucket total", words[words.len() - 1]), "{name}");
    for word in words {
        assert!(!word.is_empty(), "{name}");
        assert!(!has("counter gauge summary histogram", word), "{name}");
        assert!(!has("s ms us ns sec b kb mb gb tb pb m h d", word), "{name}");
        assert!(!has("nanoseconds microseconds milliseconds minutes hours days bits kilobytes", word), "{name}");
    }
    for label in family.labels {
        assert!(!has("ensemble member namespace instance job quantile le", label), "{name}");
    }
    let help = family.help.as_ref();
    assert!(help.starts_with(char::is_uppercase) && help.ends_with('.'), "{name}");
    assert!(!help.contains(". ") && !help.contains(['\n', '\\', '"']), "{name}");
}

#[test]
fn every_known_family_is_clean_and_has_its_own_name_and_help() {
    let mut seen = HashSet::new();
    for (family, _) in catalogue() {
        assert_clean(family);
        assert!(!family.name.starts_with(unknown::PREFIX));
        assert!(seen.insert(&family.name) && seen.insert(&family.help), "{}", family.name);
    }
}

#[test]
fn no_key_is_defined_twice() {
    let mut seen = HashSet::from(keys::IGNORED);
    for key in keys::all().flat_map(|definition| definition.former_key.into_iter().chain([definition.key])) {
        assert!(seen.insert(key), "{key}");
    }
}

#[test]
fn the_core_set_is_a_few_dozen_families_that_do_not_grow_with_the_data() {
    let core: Vec<_> = catalogue().filter(|&(_, set)| set == MetricSet::Core).collect();
    assert!(core.len() <= 60, "{}", core.len());
    assert!(core.iter().all(|(family, _)| matches!(family.labels, [] | ["percentile"])));
}

#[test]
fn an_unknown_key_keeps_its_value_and_as_much_of_its_name_as_is_safe() {
    assert_exactly(
        "zk_ttl_bytes\t-1\nzk_wait_ms\t2\nzk_wait_xms\t3\nzk_op_count_count\t4\nzk_a-z\t5\nzk_a_z\t6\nzk_in_hours\t7\n",
        &[
            ("unknown_ttl_bytes", -1.0),
            ("unknown_wait_xms", 2.0),
            ("unknown_wait_xx78ms", 3.0),
            ("unknown_op_count_xcount", 4.0),
            ("unknown_xax2dz", 5.0),
            ("unknown_a_z", 6.0),
            ("unknown_in_xhours", 7.0),
        ],
    );
}
