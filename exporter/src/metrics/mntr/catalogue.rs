//! The families that each known key is exported as.
//!
//! The encoder has no summary type, and `promtool` reserves `_count`, `_sum` and `quantile` for it. So a summary with
//! the stem `fsync` becomes:
//!
//! | Part | Series |
//! |---|---|
//! | count | `zookeeper_fsync_observations_total` |
//! | sum | `zookeeper_fsync_observed_seconds_total` |
//! | min, max | `zookeeper_fsync_min_seconds`, `zookeeper_fsync_max_seconds` |
//! | percentiles | `zookeeper_fsync_seconds{percentile="50"}` |
//! | mean | none: it is the sum over the count |

use std::borrow::Cow;
use std::sync::LazyLock;

use super::definition::{Definition, Shape};
use super::{MetricSet, keys};
use crate::metrics::{Family, Kind};

/// Which of a definition's numbers a line holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The only one of a gauge or a counter.
    Value,
    Count,
    Sum,
    Mean,
    Min,
    Max,
    Percentile,
}

pub struct Metric {
    /// The position in the catalogue, which is cheaper to compare than a name.
    pub id: usize,
    pub definition: &'static Definition,
    families: Vec<(Part, Family, MetricSet)>,
}

pub static METRICS: LazyLock<Vec<Metric>> = LazyLock::new(|| {
    keys::all().enumerate().map(|(id, definition)| Metric { id, definition, families: families(definition) }).collect()
});

/// Every known family, and the smallest set that has it.
pub fn catalogue() -> impl Iterator<Item = (&'static Family, MetricSet)> {
    METRICS.iter().flat_map(|metric| &metric.families).map(|(_, family, set)| (family, *set))
}

impl Metric {
    /// The family of `part`, if `set` exports it.
    pub fn family(&self, part: Part, set: MetricSet) -> Option<&Family> {
        let (_, family, smallest) = self.families.iter().find(|(candidate, ..)| *candidate == part)?;
        set.includes(*smallest).then_some(family)
    }
}

fn families(definition: &Definition) -> Vec<(Part, Family, MetricSet)> {
    let &Definition { name, help, shape, unit, dimension, set, .. } = definition;
    // The catalogue lasts as long as the process, and each scrape copies its families.
    let family = |kind, ending: &str, help: String| Family {
        name: Cow::Borrowed(format!("zookeeper_{name}{ending}").leak()),
        kind,
        labels: dimension.labels(),
        help: Cow::Borrowed(help.leak()),
    };
    match shape {
        Shape::Single(kind) => vec![(Part::Value, family(kind, "", help.to_owned()), set)],
        Shape::Summary { percentiles } => {
            let unit = unit.suffix();
            let count = family(Kind::Counter, "_observations", format!("Number of observations of {help}."));
            let sum = family(Kind::Counter, &format!("_observed{unit}"), format!("Sum of all observations of {help}."));
            let min = family(Kind::Gauge, &format!("_min{unit}"), format!("Lowest observation so far of {help}."));
            let max = family(Kind::Gauge, &format!("_max{unit}"), format!("Highest observation so far of {help}."));
            let estimate =
                if percentiles { "Estimated percentiles" } else { "Median, given by the Prometheus provider only," };
            let percentile = Family {
                labels: dimension.percentile_labels(),
                ..family(Kind::Gauge, unit, format!("{estimate} of {help}."))
            };
            // The core set leaves out what only one provider gives. An all-time extreme soon stops moving in any case.
            vec![
                (Part::Count, count, set),
                (Part::Sum, sum, set),
                (Part::Min, min, MetricSet::All),
                (Part::Max, max, MetricSet::All),
                (Part::Percentile, percentile, if percentiles { set } else { MetricSet::All }),
            ]
        }
    }
}
