//! Hosts, addresses and connect strings.

#![no_main]

use zk_exporter::discover::{AddressList, Host, is_usual_peer_port};
use zk_fuzz::assert_printable;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Host>() {
        Ok(host) => assert_eq!(host.to_string().parse(), Ok(host)),
        Err(problem) => assert_printable(&problem),
    }
    match text.parse::<AddressList>() {
        Ok(list) => list.iter().for_each(|address| {
            assert_eq!(address.to_string().parse().as_ref(), Ok(address));
            assert!(address.port != 0 && !is_usual_peer_port(address.port));
            assert_printable(list.spelling(address).unwrap());
        }),
        Err(error) => assert_printable(&error.to_string()),
    }
});
