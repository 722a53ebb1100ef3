//! Writes series as text, a part at a time. prometheus-client writes only whole pages, and a fleet's is over 100 MiB.

use super::exposition::Series;
use super::{Family, Kind, Scope};
use crate::process::budget::Claim;

/// A part ends with the first series that takes it past this. All the metrics of one ensemble usually fit in one.
pub(crate) const PART_BYTES: usize = 192 << 10;
/// In a part, with their share of the HELP lines.
const USUAL_SERIES: usize = 1024;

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

pub(crate) struct Encoder {
    pub(super) format: Format,
    pub(super) families: Vec<(Family, Vec<Series>)>,
    pub(super) scopes: Vec<Scope>,
    pub(super) labels: String,
    /// A family, and a series of it. `None` after the last part.
    pub(super) next: Option<(usize, usize)>,
    pub(super) _claim: Option<Claim>,
}

impl Iterator for Encoder {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let (first, mut skipped) = self.next.take()?;
        let series: usize = self.families.iter().skip(first).map(|(_, all)| all.len()).sum();
        let mut out = String::with_capacity((series.min(USUAL_SERIES) + 8) * (PART_BYTES / USUAL_SERIES));
        for (position, (family, all)) in self.families.iter().enumerate().skip(first) {
            for (index, series) in all.iter().enumerate().skip(std::mem::take(&mut skipped)) {
                if out.len() >= PART_BYTES {
                    self.next = Some((position, index));
                    return Some(out);
                }
                if index == 0 {
                    self.push_description(&mut out, family);
                }
                self.push_series(&mut out, family, series);
            }
        }
        if self.format == Format::OpenMetrics {
            out.push_str("# EOF\n");
        }
        Some(out)
    }
}

impl Encoder {
    pub fn has_ended(&self) -> bool {
        self.next.is_none()
    }

    fn push_description(&self, out: &mut String, Family { name, kind, help, .. }: &Family) {
        let (suffix, kind) = match (kind, self.format) {
            (Kind::Gauge, _) => ("", "gauge"),
            (Kind::Counter, Format::Text) => ("_total", "counter"),
            (Kind::Counter, Format::OpenMetrics) => ("", "counter"),
            (Kind::Untyped, Format::Text) => ("", "untyped"),
            (Kind::Untyped, Format::OpenMetrics) => ("", "unknown"),
        };
        out.extend(["# HELP ", name, suffix, " "]);
        push_escaped(out, help, self.format == Format::OpenMetrics);
        out.extend(["\n# TYPE ", name, suffix, " ", kind, "\n"]);
    }

    fn push_series(&self, out: &mut String, family: &Family, &Series { scope, labels, value }: &Series) {
        out.push_str(&family.name);
        if family.kind == Kind::Counter {
            out.push_str("_total");
        }
        let scope = &*self.scopes[scope as usize].0;
        let own = self.labels.get(labels as usize..).and_then(|rest| rest.split('\n').next()).unwrap_or_default();
        if !scope.is_empty() || !own.is_empty() {
            out.extend(["{", scope, own]);
            // The last label's comma.
            out.pop();
            out.push('}');
        }
        out.push(' ');
        // Whole numbers are written without `.0`, as people and their scripts expect.
        match value as u32 {
            whole if f64::from(whole) == value => out.push_str(itoa::Buffer::new().format(whole)),
            _ if self.format == Format::Text && value.is_infinite() => {
                out.push_str(if value > 0.0 { "+Inf" } else { "-Inf" });
            }
            _ => out.push_str(dtoa::Buffer::new().format(value)),
        }
        out.push('\n');
    }
}

/// `name="value",`
pub(super) fn push_label(out: &mut String, name: &str, value: &str) {
    out.extend([name, "=\""]);
    push_escaped(out, value, true);
    out.push_str("\",");
}

fn push_escaped(out: &mut String, text: &str, escapes_quotes: bool) {
    let mut start = 0;
    for at in memchr::memchr3_iter(b'\\', b'\n', b'"', text.as_bytes()) {
        let escaped = match text.as_bytes()[at] {
            b'\\' => "\\\\",
            b'\n' => "\\n",
            _ if escapes_quotes => "\\\"",
            _ => continue,
        };
        out.extend([&text[start..at], escaped]);
        start = at + 1;
    }
    out.push_str(&text[start..]);
}

#[cfg(test)]
mod tests {
    use std::fmt;

    use prometheus_client::collector::Collector;
    use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, prometheus_text, text};
    use prometheus_client::metrics::MetricType;
    use prometheus_client::registry::Registry;
    use proptest::prelude::*;

    use super::*;
    use crate::metrics::Exposition;

    const KINDS: [(&str, Kind, MetricType); 3] = [
        ("a", Kind::Counter, MetricType::Counter),
        ("b", Kind::Gauge, MetricType::Gauge),
        ("c", Kind::Untyped, MetricType::Unknown),
    ];

    /// The ensemble, the own label and the value of each series, which every family has.
    #[derive(Debug)]
    struct Rows(Vec<(String, String, f64)>);

    impl Collector for Rows {
        fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
            for (name, _, kind) in KINDS {
                let mut encoder = encoder.encode_descriptor(name, "Help.", None, kind)?;
                for (ensemble, own, value) in &self.0 {
                    let labels = [("ensemble", ensemble.as_str()), ("own", own)];
                    match (name, encoder.encode_family(&labels)?) {
                        ("a", mut series) => series.encode_counter::<NoLabelSet, _, u64>(value, None)?,
                        (_, mut series) => series.encode_gauge(value)?,
                    }
                }
            }
            Ok(())
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..crate::seeded() })]

        #[test]
        fn the_parts_are_what_prometheus_client_writes(
            rows in prop::collection::vec(("[\"\\\\\n,}é]{0,4}", "(\\PC|[\"\\\\\n]){0,8}", 0u32.., -40..40), 1..9),
            copies in prop_oneof![Just(1), Just(2_000)],
        ) {
            let row = |(ensemble, own, whole, scale)| (ensemble, own, (f64::from(whole) + 0.3) * 2f64.powi(scale));
            let rows: Vec<_> = rows.into_iter().map(row).filter(|row: &(_, _, f64)| row.2.fract() > 0.0).collect();
            prop_assume!(!rows.is_empty());
            let rows: Vec<(String, String, f64)> = rows.iter().cycle().take(copies * rows.len()).cloned().collect();
            let mut registry = Registry::default();
            registry.register_collector(Box::new(Rows(rows.clone())));
            for format in [Format::Text, Format::OpenMetrics] {
                let (mut out, mut expected) = (Exposition::default(), String::new());
                for (name, kind, _) in KINDS {
                    let family = Family { kind, ..Family::gauge(name, &["own"], "Help.") };
                    rows.iter().for_each(|(name, own, value)| out.add(&family, &Scope::ensemble(name), &[own], *value));
                }
                match format {
                    Format::Text => prometheus_text::encode(&mut expected, &registry).unwrap(),
                    Format::OpenMetrics => text::encode(&mut expected, &registry).unwrap(),
                }
                let parts: Vec<_> = out.encoder(format).collect();
                prop_assert!(parts.len() >= expected.len() / (PART_BYTES + 200));
                prop_assert_eq!(parts.concat(), expected);
            }
        }
    }
}
