//! Turns the values of known keys into samples: ordered, unique and capped.

use std::borrow::Cow;
use std::collections::HashSet;

use foldhash::fast::RandomState;

use super::catalogue::Part;
use super::resolve::{LabelValues, Series};
use super::{MAX_LABEL_BYTES, MAX_LABEL_VALUES, MetricSet, Sample, Translation};
use crate::metrics::Family;

/// No known key can truly be negative: -1 means "none yet" or "no limit". Keeper prints its -1 unsigned, and an
/// unlimited `ulimit` may show as the largest `long`.
const REAL_VALUES: std::ops::Range<f64> = 0.0..i64::MAX as f64;

/// A sample that still borrows its labels from the reply, so that dropping it costs nothing.
pub struct Reading<'a> {
    series: Series<'a>,
    family: &'static Family,
    value: f64,
}

impl<'a> Reading<'a> {
    /// None if the series is outside `set`, or the value is a placeholder.
    pub fn new(series: Series<'a>, value: f64, set: MetricSet) -> Option<Self> {
        let family = series.metric.family(series.part, set)?;
        REAL_VALUES.contains(&value).then_some(Self { series, family, value })
    }

    fn family_id(&self) -> u32 {
        (self.series.metric.id as u32) << u8::BITS | self.series.part as u32
    }

    fn summary_id(&self) -> (usize, LabelValues<'a>) {
        (self.series.metric.id, self.series.labels)
    }

    fn sample(&self) -> Sample {
        let Series { metric, part, labels, percentile, .. } = self.series;
        let own_labels = labels.into_iter().flatten();
        Sample {
            family: Cow::Borrowed(self.family),
            labels: own_labels.chain(percentile).map(str::to_owned).collect(),
            value: if part == Part::Count { self.value } else { metric.definition.unit.in_base_unit(self.value) },
        }
    }
}

pub fn export(mut readings: Vec<Reading<'_>>, translation: &mut Translation) {
    forget_estimates_of_nothing(&mut readings);
    // The server prints in hash order. Sorting keeps the same series under the cap on every member and every scrape.
    readings.sort_by_cached_key(Reading::family_id);
    translation.samples.reserve(readings.len());
    for family in readings.chunk_by_mut(|a, b| a.family_id() == b.family_id()) {
        family.sort_by_key(|Reading { series, .. }| (series.labels, series.percentile, series.by_former_key));
        export_family(family, translation);
    }
}

/// The default provider prints 0 for the extremes and percentiles of an empty summary, which would graph as "very fast".
fn forget_estimates_of_nothing(readings: &mut Vec<Reading<'_>>) {
    let mut empty = HashSet::with_capacity_and_hasher(readings.len() / 4, RandomState::default());
    let counts_nothing = |reading: &&Reading<'_>| reading.series.part == Part::Count && reading.value == 0.0;
    empty.extend(readings.iter().filter(counts_nothing).map(Reading::summary_id));
    readings.retain(|reading| {
        let is_estimate = matches!(reading.series.part, Part::Min | Part::Max | Part::Percentile);
        !(is_estimate && reading.value == 0.0 && empty.contains(&reading.summary_id()))
    });
}

fn export_family(readings: &[Reading<'_>], translation: &mut Translation) {
    let mut label_values = 0;
    for labelled in readings.chunk_by(|a, b| a.series.labels == b.series.labels) {
        let too_long = labelled[0].series.labels.iter().flatten().any(|label| label.len() > MAX_LABEL_BYTES);
        if too_long || label_values == MAX_LABEL_VALUES {
            translation.dropped_series += labelled.len();
            continue;
        }
        label_values += 1;
        // Repeats are real: a JVM in an ASCII locale prints both `/é` and `/è` as `?`.
        for repeats in labelled.chunk_by(|a, b| a.series.percentile == b.series.percentile) {
            let Some((first, others)) = repeats.split_first() else { continue };
            translation.samples.push(first.sample());
            // Nothing is lost when a server gives a value under its former key too.
            translation.dropped_series +=
                others.iter().filter(|other| other.series.by_former_key == first.series.by_former_key).count();
        }
    }
}
