//! The `conf` reply, `/zookeeper/config` and server lines.

#![no_main]

use zk_exporter::membership::Membership;
use zk_exporter::probe::Conf;
use zk_fuzz::{assert_printable, assert_sound};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    match Conf::parse(&text) {
        Ok(conf) => conf.membership.iter().for_each(assert_sound),
        Err(error) => assert_printable(&error.detail),
    }
    match text.parse::<Membership>() {
        Ok(config) => assert_sound(&config),
        Err(problem) => assert_printable(&problem),
    }
});
