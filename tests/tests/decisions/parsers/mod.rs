//! What holds for any input to the parsers of the probing side. The fuzz targets search further.

mod admin;
mod configs;
mod data_files;
mod quorums;
mod replies;
mod reviews;
mod settings;
mod zoo_cfg;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(2181), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../exporter/tests/replies/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Part of one line, rich in what separates fields or upsets a terminal.
fn junk() -> impl Strategy<Value = String> {
    "([=:;|.,\\[\\]\"\\\\ \t\r\x00\x1b\u{9b}é-]|[0-9]{1,21}|[a-z]|\\PC){0,8}"
}

/// `text` with a few of its characters replaced, which reaches further into a parser than random text does.
pub fn damaged(text: String) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<Index>(), junk()), 0..3).prop_map(move |edits| {
        let mut pieces: Vec<_> = text.chars().map(String::from).collect();
        edits.into_iter().for_each(|(place, junk)| *place.get_mut(&mut pieces) = junk);
        pieces.concat()
    })
}

/// Any spelling of a host, as it is written before a port.
fn host() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-zA-Z][a-z0-9_-]{0,8}(\\.[a-z0-9]{1,5}){0,3}\\.?",
        any::<[u8; 4]>().prop_map(|bytes| std::net::Ipv4Addr::from(bytes).to_string()),
        "\\[((0|[0-9a-f]{1,4}):){7}[0-9a-f]{1,4}\\]",
        "\\[fe80::[0-9a-f]{1,4}%[0-9]{1,6}\\]",
    ]
}

pub fn is_printable(text: &str) -> bool {
    !text.contains(char::is_control)
}
