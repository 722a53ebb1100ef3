//! Chooses a format and a compression from `Accept` and `Accept-Encoding`. What cannot be read is ignored.

use crate::metrics::Format;

/// The format with the highest q-value. Classic text wins a tie, and is also the answer when neither is acceptable.
pub fn format(accept: &str) -> Format {
    let offers = offers(accept);
    let open_metrics = rank(&offers, &["application/openmetrics-text", "application/*", "*/*"], &["1.0.0", "0.0.1"]);
    let text = rank(&offers, &["text/plain", "text/*", "*/*"], &["0.0.4", "1.0.0"]);
    if open_metrics.quality > 0 && open_metrics > text { Format::OpenMetrics } else { Format::Text }
}

/// Whether JSON is preferred to HTML.
pub fn json(accept: &str) -> bool {
    let offers = offers(accept);
    let json = rank(&offers, &["application/json", "application/*", "*/*"], &[]);
    json.quality > 0 && json > rank(&offers, &["text/html", "text/*", "*/*"], &[])
}

/// Whether HTML is asked for by name, as a browser does.
pub(super) fn html(accept: &str) -> bool {
    rank(&offers(accept), &["text/html"], &[]).quality > 0
}

/// Whether gzip is accepted, and liked no less than no compression.
pub fn gzip(accept_encoding: &str) -> bool {
    let offers = offers(accept_encoding);
    let gzip = rank(&offers, &["gzip", "x-gzip", "*"], &[]).quality;
    gzip > 0 && gzip >= rank(&offers, &["identity", "*"], &[]).quality
}

struct Offer<'a> {
    name: &'a str,
    version: Option<&'a str>,
    /// In thousandths.
    quality: u16,
}

#[derive(Default, PartialEq, PartialOrd)]
struct Rank {
    quality: u16,
    specificity: usize,
}

/// `names` run from the most specific to the least, and the first that is offered at all decides.
fn rank(offers: &[Offer<'_>], names: &[&str], versions: &[&str]) -> Rank {
    let servable = |offer: &&Offer<'_>| offer.version.is_none_or(|version| versions.contains(&version));
    let of_name = |(position, name): (usize, &&str)| {
        let named = offers.iter().filter(servable).filter(|offer| offer.name.eq_ignore_ascii_case(name));
        Some(Rank { quality: named.map(|offer| offer.quality).max()?, specificity: names.len() - position })
    };
    names.iter().enumerate().find_map(of_name).unwrap_or_default()
}

fn offers(header: &str) -> Vec<Offer<'_>> {
    split(header, ',').filter_map(offer).collect()
}

fn offer(text: &str) -> Option<Offer<'_>> {
    let mut parts = split(text, ';');
    let mut offer = Offer { name: parts.next()?, version: None, quality: 1000 };
    for (name, value) in parts.filter_map(|part| part.split_once('=')) {
        let value = value.trim().trim_matches('"');
        if name.trim().eq_ignore_ascii_case("q") {
            let quality = value.parse::<f32>().ok().filter(|quality| (0.0..=1.0).contains(quality))?;
            offer.quality = (quality * 1000.0).round() as u16;
        } else if name.trim().eq_ignore_ascii_case("version") {
            offer.version = Some(value);
        }
    }
    Some(offer)
}

/// Splits outside quoted strings.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut quoted, mut escaped) = (false, false);
    let separates = move |c| {
        quoted ^= c == '"' && !escaped;
        escaped = quoted && c == '\\' && !escaped;
        c == separator && !quoted
    };
    text.split(separates).map(|part| part.trim())
}
