//! What a scraper sends: `Accept`, `Accept-Encoding`, the query and the timeout header.

#![no_main]

use zk_exporter::metrics::Format;
use zk_exporter::web::{Scrape, negotiate};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lower = text.to_ascii_lowercase();
    assert!(negotiate::format(text) == Format::Text || lower.contains("application/") || text.contains("*/*"));
    assert!(!negotiate::gzip(text) || lower.contains("gzip") || text.contains('*'));
    for scrape in [Scrape::parse(text, None), Scrape::parse("", Some(text))] {
        zk_fuzz::assert_printable(&scrape.err().unwrap_or_default());
    }
});
