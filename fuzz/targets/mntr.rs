//! The `mntr` reply, through its translation and the legacy names to the exposition.

#![no_main]

use zk_exporter::assess::{Recollection, assess};
use zk_exporter::discover::Target;
use zk_exporter::probe::Probe;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A reply without a role would be refused before it is translated.
    let reply = format!("zk_server_state\tleader\n{}", String::from_utf8_lossy(data));
    let probe = Probe::from_replies(Target::declared("zk1".parse().unwrap()), |_| Ok(reply.clone()));
    assert!(probe.mntr.is_ok(), "one bad line cost the whole reply");
    zk_fuzz::assert_presentable(&assess(vec![probe], &Recollection::default()));
});
