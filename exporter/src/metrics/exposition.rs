//! Gathers series into their families, and encodes them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeLabel, EncodeLabelSet, LabelSetEncoder, NoLabelSet, prometheus_text, text,
};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use super::{Family, Kind};

/// With its share of the HELP lines.
const USUAL_SERIES_BYTES: usize = 160;

/// The labels that say whose series it is: the ensemble's, and perhaps a member's.
#[derive(Clone, Debug, Default)]
pub struct Scope(Arc<[(&'static str, String)]>);

impl Scope {
    pub fn ensemble(name: &str) -> Self {
        Self::default().with("ensemble", name)
    }

    pub fn with(&self, label: &'static str, value: &(impl ToString + ?Sized)) -> Self {
        Self(self.0.iter().cloned().chain([(label, value.to_string())]).collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    OpenMetrics,
}

impl Format {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Text => "text/plain; version=0.0.4; charset=utf-8",
            Self::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
        }
    }
}

/// The series of one scrape. Nothing outlives it, so a member that leaves takes its series along.
#[derive(Debug, Default)]
pub struct Exposition {
    families: HashMap<Cow<'static, str>, (Family, Vec<Series>)>,
}

#[derive(Debug)]
struct Series {
    scope: Scope,
    names: &'static [&'static str],
    values: Vec<String>,
    value: f64,
}

impl Exposition {
    /// `labels` are the values of the family's own labels, in its order.
    pub fn add(&mut self, family: &Family, scope: &Scope, labels: &[&str], value: impl Into<f64>) {
        self.add_owned(family, scope, labels.iter().map(ToString::to_string).collect(), value.into());
    }

    pub(super) fn add_owned(&mut self, family: &Family, scope: &Scope, values: Vec<String>, value: f64) {
        debug_assert_eq!(values.len(), family.labels.len(), "labels of {}", family.name);
        // OpenMetrics forbids such a counter, and a strict parser would refuse the whole scrape for it.
        if family.kind == Kind::Counter && (value.is_nan() || value < 0.0) {
            return;
        }
        let (_, series) = self.families.entry(family.name.clone()).or_insert_with(|| (family.clone(), Vec::new()));
        series.push(Series { scope: scope.clone(), names: family.labels, values, value });
    }

    pub(super) fn retain(&mut self, wanted: impl Fn(&Family) -> bool) {
        self.families.retain(|_, (family, _)| wanted(family));
    }

    pub fn series(&self) -> usize {
        self.families.values().map(|(_, series)| series.len()).sum()
    }

    pub fn encode(self, format: Format) -> String {
        let mut output = String::with_capacity(self.series() * USUAL_SERIES_BYTES);
        let mut registry = Registry::default();
        registry.register_collector(Box::new(self));
        let written = match format {
            Format::Text => prometheus_text::encode(&mut output, &registry),
            Format::OpenMetrics => text::encode(&mut output, &registry),
        };
        debug_assert!(written.is_ok(), "writing to a string cannot fail");
        output
    }
}

impl Collector for Exposition {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        for (family, all) in self.families.values().sorted_unstable_by_key(|(family, _)| &family.name) {
            let kind = match family.kind {
                Kind::Gauge => MetricType::Gauge,
                Kind::Counter => MetricType::Counter,
                Kind::Untyped => MetricType::Unknown,
            };
            let mut encoder = encoder.encode_descriptor(&family.name, &family.help, None, kind)?;
            for series in all {
                let mut encoder = encoder.encode_family(series)?;
                // Whole numbers are written without `.0`, as people and their scripts expect.
                let whole = series.value as u32;
                match (family.kind, f64::from(whole) == series.value) {
                    (Kind::Gauge | Kind::Untyped, true) => encoder.encode_gauge(&whole)?,
                    (Kind::Gauge | Kind::Untyped, false) => encoder.encode_gauge(&series.value)?,
                    (Kind::Counter, true) => encoder.encode_counter::<NoLabelSet, _, u64>(&whole, None)?,
                    (Kind::Counter, false) => encoder.encode_counter::<NoLabelSet, _, u64>(&series.value, None)?,
                }
            }
        }
        Ok(())
    }
}

impl EncodeLabelSet for Series {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> fmt::Result {
        let scope = self.scope.0.iter().map(|(name, value)| (*name, value));
        scope
            .chain(self.names.iter().copied().zip(&self.values))
            .try_for_each(|(name, value)| (name, value.as_str()).encode(encoder.encode_label()))
    }
}
