//! Finds the series that a key stands for, in either dialect, without allocating.

use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::FixedState;

use super::catalogue::{METRICS, Metric, Part};
use super::definition::{Dimension, Shape};

/// The values of a definition's own labels. `jvm_info` has the most. Empty strings would be slow as padding, since
/// `memcmp` with AVX-512 takes hundreds of cycles on their dangling pointers.
pub type LabelValues<'a> = [Option<&'a str>; 3];

#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub metric: &'static Metric,
    pub part: Part,
    pub labels: LabelValues<'a>,
    pub percentile: Option<&'static str>,
    pub by_former_key: bool,
}

/// What the default provider puts before a summary's key.
const PREFIXES: [(&str, Part, Option<&str>); 9] = [
    ("cnt_", Part::Count, None),
    ("sum_", Part::Sum, None),
    ("avg_", Part::Mean, None),
    ("min_", Part::Min, None),
    ("max_", Part::Max, None),
    ("p50_", Part::Percentile, Some("50")),
    ("p95_", Part::Percentile, Some("95")),
    ("p99_", Part::Percentile, Some("99")),
    ("p999_", Part::Percentile, Some("99.9")),
];

/// What the Prometheus provider puts after it.
const SUFFIXES: [(&str, Part); 3] = [("_count", Part::Count), ("_sum", Part::Sum), ("", Part::Percentile)];

const QUANTILES: [(&str, &str); 5] = [("0.5", "50"), ("0.9", "90"), ("0.95", "95"), ("0.99", "99"), ("0.999", "99.9")];

/// Its keys are our own, so no server can make them collide.
#[derive(Default)]
struct Index {
    /// Keys that hold no label.
    whole: HashMap<Box<str>, Meaning, FixedState>,
    /// What comes before the brace in the Prometheus provider's labelled keys.
    braced: HashMap<Box<str>, Meaning, FixedState>,
    /// Metrics whose label the default provider writes into the key.
    embedded: Vec<&'static Metric>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    METRICS.iter().for_each(|metric| index.add(metric));
    index
});

/// For any key that [`resolve_whole`] does not know.
pub fn resolve_labelled(key: &str) -> Option<Series<'_>> {
    // The default provider's keys end in a metric's name, so a brace in a znode's name cannot confuse the two.
    match key.strip_suffix("\"}") {
        Some(key) => braced(key),
        None => INDEX.embedded.iter().find_map(|metric| embedded(metric, key)),
    }
}

/// The series of a key that holds no label, and so no text but our own.
pub fn resolve_whole(key: &str) -> Option<Series<'static>> {
    INDEX.whole.get(key).map(Meaning::series)
}

/// A series without its labels. A reply looks up hundreds, and small ones stay in the processor's cache.
#[derive(Clone, Copy)]
struct Meaning {
    metric: &'static Metric,
    part: Part,
    /// A position in [`PREFIXES`], if the key has one of them.
    prefix: Option<u8>,
    by_former_key: bool,
}

impl Meaning {
    fn new(metric: &'static Metric, part: Part) -> Self {
        Self { metric, part, prefix: None, by_former_key: false }
    }

    fn series(&self) -> Series<'static> {
        let Self { metric, part, prefix, by_former_key } = *self;
        let percentile = prefix.and_then(|position| PREFIXES[usize::from(position)].2);
        Series { metric, part, labels: LabelValues::default(), percentile, by_former_key }
    }
}

impl Index {
    fn add(&mut self, metric: &'static Metric) {
        let definition = metric.definition;
        let key = definition.key;
        match definition.shape {
            Shape::Single(_) => {
                let meaning = Meaning::new(metric, Part::Value);
                self.insert(key, meaning);
                if let Some(former_key) = definition.former_key {
                    self.insert(former_key, Meaning { by_former_key: true, ..meaning });
                }
            }
            Shape::Summary { .. } => {
                for (suffix, part) in SUFFIXES {
                    self.insert(&format!("{key}{suffix}"), Meaning::new(metric, part));
                }
                if matches!(definition.dimension, Dimension::None) {
                    for (position, (prefix, part, _)) in (0..).zip(PREFIXES) {
                        let meaning = Meaning { prefix: Some(position), ..Meaning::new(metric, part) };
                        self.whole.insert(format!("{prefix}{key}").as_str().into(), meaning);
                    }
                }
            }
        }
        if matches!(definition.dimension, Dimension::Znode | Dimension::Peer) {
            self.embedded.push(metric);
        }
    }

    fn insert(&mut self, name: &str, meaning: Meaning) {
        let labelled = meaning.part == Part::Percentile || !meaning.metric.definition.dimension.labels().is_empty();
        let names = if labelled { &mut self.braced } else { &mut self.whole };
        names.insert(name.into(), meaning);
    }
}

/// Reads `cnt_LABEL_KEY`, or `LABEL_KEY` where the metric is no summary. The metric is recognised by the end of the
/// key and loses exactly one prefix, so the label may look like anything.
fn embedded<'a>(metric: &'static Metric, key: &'a str) -> Option<Series<'a>> {
    let definition = metric.definition;
    let head = key.strip_suffix(definition.key)?.strip_suffix('_')?;
    let (label, part, percentile) = match definition.shape {
        Shape::Single(_) => (head, Part::Value, None),
        Shape::Summary { .. } => PREFIXES
            .iter()
            .find_map(|&(prefix, part, percentile)| Some((head.strip_prefix(prefix)?, part, percentile)))?,
    };
    // Without this, a new key such as `cnt_observer_ack_latency` would pass for a peer's `ack_latency`.
    let plausible = match definition.dimension {
        Dimension::Peer => label.parse::<i64>().is_ok(),
        _ => !label.is_empty(),
    };
    plausible.then_some(Series { labels: [Some(label), None, None], percentile, ..Meaning::new(metric, part).series() })
}

/// Reads `NAME{label="VALUE",quantile="0.5`. The server escapes nothing, so a quote does not end a value: only knowing
/// which labels to expect tells where each one does.
fn braced(key: &str) -> Option<Series<'_>> {
    let (name, mut rest) = key.split_once('{')?;
    let mut series: Series<'_> = INDEX.braced.get(name)?.series();
    let own_labels = series.metric.definition.dimension.reported_labels();

    if series.part == Part::Percentile {
        let quantile;
        (rest, quantile) = split_last_label(rest, "quantile", own_labels.is_empty())?;
        series.percentile = Some(QUANTILES.iter().find(|(known, _)| *known == quantile)?.1);
    }
    for (position, (name, value)) in own_labels.iter().zip(&mut series.labels).enumerate().rev() {
        (rest, *value) = split_last_label(rest, name, position == 0).map(|(rest, value)| (rest, Some(value)))?;
    }
    Some(series)
}

/// Splits `a="1",b="2` into `a="1` and `2`.
fn split_last_label<'a>(labels: &'a str, name: &str, is_only: bool) -> Option<(&'a str, &'a str)> {
    if is_only {
        return Some(("", labels.strip_prefix(name)?.strip_prefix("=\"")?));
    }
    let (before, last) = labels.rsplit_once("\",")?;
    Some((before, last.strip_prefix(name)?.strip_prefix("=\"")?))
}
