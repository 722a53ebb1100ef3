//! What the autopilot makes of Alertmanager's posts, in any order and with any damage.

mod alert_log;
mod webhook;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 500, rng_seed: RngSeed::Fixed(9142), failure_persistence: None, ..Config::default() }
}
