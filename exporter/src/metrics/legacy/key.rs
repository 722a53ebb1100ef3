//! A `mntr` key as a series that any scraper can parse.

use std::collections::BTreeMap;

pub(super) const MAX_KEY_BYTES: usize = 1_024;

/// The labels of the server's Prometheus provider. It escapes nothing, so only a known name can show where a value ends.
const LABELS: [&str; 9] = ["key", "quantile", "area", "gc", "pool", "state", "runtime", "vendor", "version"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub name: String,
    pub labels: BTreeMap<&'static str, String>,
}

impl Key {
    /// Whether it is a metric name as it stands.
    pub fn is_plain(text: &str) -> bool {
        text.chars().all(is_allowed)
    }

    pub fn parse(text: &str) -> Option<Self> {
        if !text.starts_with("zk_") || text.len() > MAX_KEY_BYTES || text.contains(char::is_control) {
            return None;
        }
        // Braces anywhere else belong to a znode's name.
        let (name, labels) = match text.strip_suffix("\"}").and_then(|text| text.split_once('{')) {
            Some((name, labels)) => (name, parse_labels(labels)?),
            None => (text, BTreeMap::new()),
        };
        Some(Self { name: name.replace(|c| !is_allowed(c), "_"), labels })
    }
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == ':'
}

/// Reads `key="a",quantile="0.5`, which has lost its last quote.
fn parse_labels(mut rest: &str) -> Option<BTreeMap<&'static str, String>> {
    let mut labels = BTreeMap::new();
    while !rest.is_empty() {
        let (label, after) = opening(rest)?;
        let mut splits = after.match_indices("\",").filter_map(|(at, _)| after.split_at_checked(at));
        let next = splits.find_map(|(value, tail)| Some((value, tail.get(2..).filter(|it| opening(it).is_some())?)));
        let value;
        (value, rest) = next.unwrap_or((after, ""));
        // To Prometheus an empty label is no label, and two series must not come to be one there.
        if !value.is_empty() {
            // That exporter replaces these in labels too, so queries ask for `quantile="0_99"`.
            labels.insert(label, value.replace(['-', '.', ','], "_"));
        }
    }
    Some(labels)
}

fn opening(text: &str) -> Option<(&'static str, &str)> {
    LABELS.into_iter().find_map(|label| Some((label, text.strip_prefix(label)?.strip_prefix("=\"")?)))
}
