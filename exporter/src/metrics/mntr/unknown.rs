//! Exports keys that the catalogue lacks, so that a new server's metrics do not have to wait for a new exporter.

use std::borrow::Cow;

use super::{MAX_UNKNOWN_KEY_BYTES, MAX_UNKNOWN_KEYS, Sample, Translation};
use crate::metrics::{Family, Kind};

/// No known family starts with this.
pub const PREFIX: &str = "zookeeper_unknown";

const HELP: &str = "A value that the exporter does not know, in whatever unit the server reports it.";

/// Marks an escaped word, and within it an escaped byte.
const ESCAPE: char = 'x';

// The words that `promtool check metrics` objects to.
const ENDINGS: [&str; 4] = ["count", "sum", "bucket", "total"];
const TYPES: [&str; 5] = ["counter", "gauge", "histogram", "summary", "untyped"];
const ABBREVIATIONS: [&str; 14] = ["s", "ms", "us", "ns", "sec", "b", "kb", "mb", "gb", "tb", "pb", "m", "h", "d"];
/// Matched at the end of a word, to catch every SI prefix.
const UNITS: [&str; 24] = [
    "amperes",
    "bits",
    "bytes",
    "calories",
    "celsius",
    "days",
    "fahrenheit",
    "grams",
    "hours",
    "inches",
    "joules",
    "kelvin",
    "kelvins",
    "meters",
    "metres",
    "miles",
    "minutes",
    "ounces",
    "pounds",
    "rankine",
    "seconds",
    "volts",
    "weeks",
    "yards",
];

pub fn export(mut values: Vec<(&str, f64)>, translation: &mut Translation) {
    let reported = values.len();
    values.retain(|(key, _)| key.len() <= MAX_UNKNOWN_KEY_BYTES);
    values.sort_by_key(|&(key, _)| key);
    values.dedup_by_key(|&mut (key, _)| key);
    values.truncate(MAX_UNKNOWN_KEYS);
    translation.dropped_series += reported - values.len();
    translation.samples.extend(values.into_iter().map(|(key, value)| {
        let family = Family { name: name(key).into(), kind: Kind::Gauge, labels: &[], help: HELP.into() };
        Sample { family: Cow::Owned(family), labels: Vec::new(), value }
    }));
}

/// Keeps each word that it can, and escapes the others: `wait_ms` gives `wait_xms`, and `a-b` gives `xax2db`. The key
/// can be read back from the name, so two keys never share one.
fn name(key: &str) -> String {
    let mut name = PREFIX.to_owned();
    let mut words = key.split('_').peekable();
    while let Some(word) = words.next() {
        name.push('_');
        if is_safe(word, words.peek().is_none()) {
            name.push_str(word);
        } else {
            push_escaped(&mut name, word);
        }
    }
    name
}

fn is_safe(word: &str, is_last: bool) -> bool {
    let is_well_formed = !word.is_empty() && !word.starts_with(ESCAPE) && word.chars().all(is_plain);
    let is_reserved = (is_last && ENDINGS.contains(&word)) || TYPES.contains(&word) || ABBREVIATIONS.contains(&word);
    let is_odd_unit = !matches!(word, "bytes" | "seconds") && UNITS.iter().any(|unit| word.ends_with(unit));
    is_well_formed && !is_reserved && !is_odd_unit
}

fn is_plain(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit()
}

fn push_escaped(name: &mut String, word: &str) {
    name.push(ESCAPE);
    for byte in word.bytes() {
        match char::from(byte) {
            character if is_plain(character) && character != ESCAPE => name.push(character),
            _ => {
                name.push(ESCAPE);
                name.extend([byte >> 4, byte & 0xf].into_iter().filter_map(|digit| char::from_digit(digit.into(), 16)));
            }
        }
    }
}
