//! ClickHouse Keeper's `/keeper/config`.

#![no_main]

use zk_exporter::membership::Membership;
use zk_fuzz::{assert_printable, assert_sound};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match Membership::from_keeper(&String::from_utf8_lossy(data)) {
        Ok(config) => assert_sound(&config),
        Err(problem) => assert_printable(&problem),
    }
});
