//! What people write: addresses, durations, digests and PEM files.

use std::time::Duration;

use proptest::prelude::*;
use zk_exporter::access::{Digest, Tls, TlsMaterial};
use zk_exporter::discover::{Address, AddressList, Host, is_usual_peer_port};
use zk_exporter::process::duration;
use zk_lab::Authority;

use super::{damaged, host, is_printable, junk, seeded};

/// As editors and PowerShell save a file.
fn savings(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [text.into(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into()]
}

#[test]
fn pem_files_are_read_however_they_were_saved() {
    let authority = Authority::default();
    let identity = authority.issue(&["client"]);
    let identities = savings(&identity.certificate).into_iter().zip(savings(&identity.key));
    for (ca, identity) in savings(authority.certificate()).into_iter().zip(identities) {
        Tls::new(TlsMaterial { ca: Some(ca), identity: Some(identity), ..TlsMaterial::default() }).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_host_and_any_port_but_a_peers_make_an_address(host in host(), port in prop_oneof![1..=u16::MAX, Just(3888)]) {
        let expected = Address { host: host.to_uppercase().parse().unwrap(), port };
        let read = format!("{host}:{port}").parse::<Address>().ok();
        prop_assert_eq!(read, (!is_usual_peer_port(port)).then_some(expected));
        prop_assert_eq!(host.parse::<Address>().unwrap().port, 2181);
    }

    #[test]
    fn a_damaged_connect_string_reads_back_or_has_a_printable_error(text in damaged("a.b:1, [::1],10.0.0.1/c".into())) {
        match text.parse::<AddressList>() {
            Ok(list) => {
                let shown = list.iter().map(Address::to_string).collect::<Vec<_>>().join(",");
                prop_assert!(is_printable(&shown));
                prop_assert_eq!(shown.parse(), Ok(list));
            }
            Err(error) => prop_assert!(is_printable(&error.to_string())),
        }
    }

    #[test]
    fn resemblance_of_hosts_goes_both_ways(a in "[ab](\\.[ab]){0,2}\\.?", b in "[ab]{1,2}(\\.[ab]){0,2}\\.?") {
        let (a, b): (Host, Host) = (a.parse().unwrap(), b.parse().unwrap());
        prop_assert!(a.resembles(&a) && a.resembles(&b) == b.resembles(&a));
    }

    #[test]
    fn any_duration_up_to_a_year_reads_back(seconds in 0..366 * 24 * 3600_u64, nanos in 0..1_000_000_000_u32) {
        let length = Duration::new(seconds, nanos);
        prop_assert_eq!(duration::parse(&duration::show(length)), Ok(length));
    }

    #[test]
    fn a_damaged_duration_is_at_most_a_year_or_has_a_printable_error(text in damaged("1h30m 5s".into())) {
        match duration::parse(&text) {
            Ok(length) => prop_assert!(length <= Duration::from_secs(366 * 24 * 3600)),
            Err(problem) => prop_assert!(is_printable(&problem)),
        }
    }

    #[test]
    fn a_digest_is_the_same_however_it_was_saved(line in "[a-z]{1,8}:[ -~é]{0,20}", end in "\n{0,2}") {
        for bytes in savings(&format!("{line}{end}")) {
            prop_assert_eq!(Digest::parse(&bytes).map(|digest| digest.as_bytes().to_vec()), Ok(line.clone().into()));
        }
    }

    #[test]
    fn no_digest_shows_its_secret(before in junk(), after in junk()) {
        let shown = format!("{:?}", Digest::parse(format!("{before}hunter2{after}").as_bytes()));
        prop_assert!(!shown.contains("hunter2"));
    }
}
