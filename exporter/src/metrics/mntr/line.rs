//! One line of a reply, split into its key and its value.

use super::resolve::{Series, resolve_labelled, resolve_whole};
use crate::probe::Mntr;

pub struct Line<'a> {
    /// Without `zk_`.
    pub key: &'a str,
    /// `None` if the key is unknown.
    pub series: Option<Series<'a>>,
    pub value: Value,
}

pub enum Value {
    Number(f64),
    /// The server says that it has no value.
    Absent,
    Text,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        // Keys hold raw znode names, so no other white space separates the two.
        let (key, value) = Mntr::split(text.strip_prefix("zk_")?)?;
        let series = match resolve_whole(key) {
            // No znode name has a control character, and a label would carry one to a terminal.
            None if key.is_empty() || has_control(key) => return None,
            None => resolve_labelled(key),
            whole => whole,
        };
        Some(Self { key, series, value: Value::parse(value) })
    }
}

impl Value {
    fn parse(text: &str) -> Self {
        // Most lines say one of these.
        if matches!(text, "0" | "0.0") {
            return Self::Number(0.0);
        }
        let text = text.trim();
        match text.parse().ok().or_else(|| with_decimal_comma(text)) {
            Some(number) if f64::is_finite(number) => Self::Number(number),
            Some(_) => Self::Absent,
            None if text == "null" => Self::Absent,
            None => Self::Text,
        }
    }
}

fn has_control(key: &str) -> bool {
    let is_plain = key.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'));
    !is_plain && key.contains(char::is_control)
}

/// Text follows the JVM's locale. ZooKeeper never groups digits, so a comma can only be the decimal mark.
fn with_decimal_comma(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_once(',')?;
    let mut buffer = [0; 64];
    let number = buffer.get_mut(..text.len())?;
    for (slot, byte) in number.iter_mut().zip(whole.bytes().chain(*b".").chain(fraction.bytes())) {
        *slot = byte;
    }
    str::from_utf8(number).ok()?.parse().ok()
}
