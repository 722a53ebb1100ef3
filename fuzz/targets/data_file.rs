//! A transaction log, and a snapshot in each compression.

#![no_main]

use std::io::Cursor;

use layers::local::data::{log, snapshot};

// By path, because the autopilot's crate would bring all of Kubernetes with it.
#[allow(dead_code)]
#[path = "../../autopilot/src"]
mod layers {
    pub mod model {
        mod history;
        pub use history::Transaction;
    }
    pub mod local {
        pub mod data {
            pub mod log;
            mod snappy;
            pub mod snapshot;
        }
    }
}

// An error would blame the disk for what a file holds.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut records = 0;
    log::read(data, |_, _| records += 1).unwrap();
    assert!(records * 45 <= data.len());
    for name in ["snapshot.1", "snapshot.1.gz", "snapshot.1.snappy"] {
        snapshot::read(Cursor::new(data), name, drop).unwrap();
    }
});
