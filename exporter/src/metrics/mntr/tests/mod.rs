mod caps;
mod labels;
mod names;
mod properties;
mod recorded;
mod values;

use std::collections::BTreeMap;

use super::{MetricSet, Translation, translate};

fn translate_all(reply: &str) -> Translation {
    translate(reply, MetricSet::All)
}

/// Each value by its series, written `name` or `name{value|value}`, without `zookeeper_`. Fails on a repeated series.
fn series(translation: &Translation) -> BTreeMap<String, f64> {
    let mut values = BTreeMap::new();
    for sample in &translation.samples {
        assert_eq!(sample.labels.len(), sample.family.labels.len(), "{sample:?}");
        let mut name = sample.family.series_name().strip_prefix("zookeeper_").unwrap().to_owned();
        if !sample.labels.is_empty() {
            name = format!("{name}{{{}}}", sample.labels.join("|"));
        }
        assert_eq!(values.insert(name, sample.value), None, "{sample:?} is repeated");
    }
    values
}

#[track_caller]
fn assert_exactly(reply: &str, expected: &[(&str, f64)]) {
    let translation = translate_all(reply);
    assert_eq!(series(&translation), expected.iter().map(|&(name, value)| (name.to_owned(), value)).collect());
    assert_eq!((translation.malformed_lines, translation.dropped_series), (0, 0));
}
