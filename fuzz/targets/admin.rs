//! The AdminServer's JSON, taken as the reply to each of its commands.

#![no_main]

use zk_exporter::assess::{Recollection, assess};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Probe, Word, admin};
use zk_fuzz::{assert_presentable, assert_printable, assert_sound};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let object = match admin::parse(500, data) {
        Ok(object) => object,
        Err(error) => return assert_printable(&error.detail),
    };
    let configuration = admin::parse(200, br#"{"command": "configuration", "server_id": 1}"#).unwrap();
    let probe = Probe::from_replies(Target::declared("zk1".parse().unwrap()), |word| {
        Ok(match word {
            Word::Ruok => admin::conf(&object, None),
            Word::Mntr => admin::mntr(&object),
            Word::Conf => admin::conf(&configuration, Some(&object)),
            Word::Srvr => admin::srvr(object.clone()),
        })
    });
    probe.conf.iter().flat_map(|conf| &conf.membership).for_each(assert_sound);
    assert_presentable(&assess(vec![probe], &Recollection::default()));
});
