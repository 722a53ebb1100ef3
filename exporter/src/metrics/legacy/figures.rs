//! Every number in a `mntr` reply, each under a name of its own.

use std::collections::BTreeMap;

use super::key::Key;

/// The most figures of one member. Each top-level znode adds ten, and they outlive it.
pub const MAX_SERIES: usize = 25_000;

/// The figures, and how many were left out.
pub(super) fn read(reply: &str, is_reserved: impl Fn(&str) -> bool) -> (BTreeMap<Key, f64>, usize) {
    let mut lines: Vec<_> = reply.lines().filter_map(figure).collect();
    // The order decides who keeps a name that two keys come to, and who stays under the limit. It must not be the
    // server's hash order, and the server's own figures go before those of znodes.
    lines.sort_by_cached_key(|&(key, _)| (key.contains("_per_namespace"), !Key::is_plain(key), key));
    let mut figures = BTreeMap::new();
    for &(text, value) in &lines {
        if figures.len() == MAX_SERIES {
            break;
        }
        if let Some(key) = Key::parse(text).filter(|key| !is_reserved(&key.name)) {
            figures.entry(key).or_insert(value);
        }
    }
    let dropped = lines.len() - figures.len();
    (figures, dropped)
}

fn figure(line: &str) -> Option<(&str, f64)> {
    let (key, value) = line.split_once('\t')?;
    let value = value.trim();
    // The decimal mark follows the JVM's locale.
    Some((key, value.parse().or_else(|_| value.replace(',', ".").parse()).ok()?))
}
