//! Whole ensembles: the `srvr`, `conf`, `mntr` and `ruok` replies of each member in turn, each ended by a NUL.

#![no_main]

use zk_exporter::assess::{Quorum, Recollection, assess};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Probe, Word};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let replies: Vec<_> = text.split('\0').collect();
    let probe = |(host, replies): (u8, &[&str])| {
        // These are the addresses in the recorded configs. Nothing is dialled.
        let target = Target::declared(format!("127.0.51.{host}").parse().unwrap());
        let order = [Word::Srvr, Word::Conf, Word::Mntr, Word::Ruok];
        let reply = |word| order.iter().zip(replies).find(|(asked, _)| **asked == word).map_or("", |(_, reply)| reply);
        Probe {
            reaches_several: reply(Word::Ruok) == "*",
            ..Probe::from_replies(target, |word| Ok(reply(word).into()))
        }
    };
    // The second look is at servers that have changed places, with a memory of the first.
    let mut recollection = Recollection::default();
    for skipped in [0, 1] {
        let assessment = assess((1..8).zip(replies.chunks(4).skip(skipped)).map(probe).collect(), &recollection);
        assert!(assessment.quorum != Quorum::Held || assessment.members.iter().any(|member| member.role.is_some()));
        zk_fuzz::assert_presentable(&assessment);
        recollection.update(&assessment);
    }
});
