//! The `srvr` reply.

#![no_main]

use zk_exporter::probe::Srvr;
use zk_fuzz::assert_printable;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match Srvr::parse(&String::from_utf8_lossy(data)) {
        Ok(srvr) => {
            assert_printable(&srvr.version.unwrap_or_default());
            assert!(srvr.zxid.is_none_or(|zxid| zxid.lag_behind(zxid) == 0));
        }
        Err(error) => assert_printable(&error.detail),
    }
});
