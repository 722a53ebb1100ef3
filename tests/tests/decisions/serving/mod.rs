//! What the exporter makes of config files, command lines and headers, and what it writes back.

mod arguments;
mod config;
mod encoding;
mod headers;
mod legacy;
mod page;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 500, rng_seed: RngSeed::Fixed(9141), failure_persistence: None, ..Config::default() }
}
