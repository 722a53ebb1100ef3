//! Transaction logs and snapshots. The lab compares the verdicts with real servers.

use std::io::{BufReader, Cursor, Write};

use adler2::adler32_slice;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use zk_autopilot::layers::local::log::{self, End};
use zk_autopilot::layers::local::snapshot::{self, Snapshot};

use super::seeded;

fn field(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    u64::from(adler32_slice(bytes)).to_be_bytes()
}

/// The zxids count from 1.
fn log_of(bodies: &[Vec<u8>]) -> Vec<u8> {
    let records = bodies.iter().zip(1_i64..).flat_map(|(body, zxid)| {
        let transaction = [&[7; 12][..], &zxid.to_be_bytes(), &[7; 12], body].concat();
        [&checksum(&transaction)[..], &field(&transaction), b"B"].concat()
    });
    b"ZKLG\0\0\0\x02\0\0\0\0\0\0\0\0".iter().copied().chain(records).collect()
}

/// One session, no ACL, and a znode for each body, without the later releases' parts at the end.
fn snapshot_of(bodies: &[Vec<u8>]) -> Vec<u8> {
    let znodes = bodies
        .iter()
        .enumerate()
        .map(|(index, body)| [field(format!("/{index}").as_bytes()), field(body), vec![1; 68]].concat());
    let tree = [
        &b"ZKSN\0\0\0\x02"[..],
        &[0; 8],
        &[0, 0, 0, 1],
        &[5; 12],
        &[0; 4],
        &znodes.flatten().collect::<Vec<_>>(),
        &field(b"/"),
    ]
    .concat();
    [&tree[..], &checksum(&tree), &field(b"/")].concat()
}

/// Through a small buffer, so that records straddle its end.
fn read_log(bytes: &[u8]) -> (End, Vec<i64>) {
    let mut zxids = Vec::new();
    (log::read(BufReader::with_capacity(7, bytes), |it, _| zxids.push(it.zxid)).unwrap().end, zxids)
}

fn is_intact(bytes: &[u8], name: &str) -> bool {
    matches!(snapshot::read(Cursor::new(bytes), name, drop).unwrap(), Snapshot::Intact { .. })
}

fn bodies() -> impl Strategy<Value = Vec<Vec<u8>>> {
    vec(vec(any::<u8>(), 0..40), 1..6)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_log_that_is_cut_after_its_header_gives_its_whole_records_and_no_damage(bodies in bodies(), cut: Index) {
        let whole = log_of(&bodies);
        prop_assert_eq!(read_log(&[&whole[..], &[0; 30]].concat()), (End::Clean, (1..=bodies.len() as i64).collect()));
        let length = 16 + cut.index(whole.len() - 16);
        let (end, zxids) = read_log(&whole[..length]);
        prop_assert!(matches!(end, End::Clean | End::Torn(_)));
        prop_assert!(log_of(&bodies[..zxids.len()]).len() <= length && length < log_of(&bodies[..=zxids.len()]).len());
    }

    #[test]
    fn a_changed_record_is_noticed_and_gives_no_wrong_zxid(bodies in bodies(), place: Index, mask in 1..=255_u8) {
        let mut bytes = log_of(&bodies);
        *place.get_mut(&mut bytes[16..]) ^= mask;
        let (end, zxids) = read_log(&bytes);
        prop_assert!(end != End::Clean && zxids.len() < bodies.len());
        prop_assert!(zxids.iter().copied().eq(1..=zxids.len() as i64));
    }

    #[test]
    fn a_snapshot_that_is_changed_or_cut_is_not_intact(bodies in bodies(), place: Index, mask in 1..=255_u8) {
        let mut bytes = snapshot_of(&bodies);
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        let packed = packed.write_all(&bytes).and_then(|()| packed.finish()).unwrap();
        prop_assert!(is_intact(&bytes, "snapshot.1") && is_intact(&packed, "snapshot.1.gz"));
        prop_assert!(!is_intact(&bytes[..place.index(bytes.len())], "snapshot.1"));
        prop_assert!(!is_intact(&packed[..place.index(bytes.len())], "snapshot.1.gz"));
        *place.get_mut(&mut bytes) ^= mask;
        prop_assert!(!is_intact(&bytes, "snapshot.1"));
    }

    #[test]
    fn noise_after_a_good_start_is_no_data_and_no_error_of_the_disk(
        noise in vec(prop_oneof![Just(0), Just(1), Just(0xff), any::<u8>()], 0..200),
    ) {
        prop_assert_eq!(read_log(&[&log_of(&[]), &noise[..]].concat()).1, [0; 0]);
        let snappy = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01\0\0\0";
        for (start, name) in [(&b"ZKSN"[..], "s.1"), (b"\x1f\x8b\x08\0", "s.1.gz"), (snappy, "s.1.snappy")] {
            prop_assert!(!is_intact(&[start, &noise, &field(b"/")].concat(), name));
        }
    }
}

/// Written by ZooKeeper 3.9.3, in several blocks.
#[test]
fn a_snappy_snapshot_is_intact_until_it_is_cut() {
    let bytes = include_bytes!("snapshot.snappy");
    assert!(is_intact(bytes, "snapshot.1.snappy"));
    assert!(!is_intact(&bytes[..bytes.len() / 2], "snapshot.1.snappy"));
}
