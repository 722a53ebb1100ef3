//! Durations.

#![no_main]

use zk_exporter::process::duration;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match duration::parse_or_never(text) {
        Ok(Some(read)) => assert_eq!(duration::parse(&duration::show(read)), Ok(read)),
        Ok(None) => {}
        Err(problem) => zk_fuzz::assert_printable(&problem),
    }
});
