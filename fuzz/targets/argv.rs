//! The command line, one word on each line, through the legacy flags to the parser of every flag. Nothing is run.

#![no_main]

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::Parser;
use zk_exporter::cli::{Cli, legacy};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let words = data.split(|&byte| byte == b'\n').map(|word| OsStr::from_bytes(word).to_owned());
    match legacy::rewrite([OsString::from("zk-exporter")].into_iter().chain(words).collect(), |_| false) {
        Ok(ours) => {
            assert_eq!(ours[0], "zk-exporter");
            _ = Cli::try_parse_from(ours);
        }
        Err(problem) => zk_fuzz::assert_printable(&problem),
    }
});
