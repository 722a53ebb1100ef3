//! Whole ensembles: the `srvr`, `conf`, `mntr` and `ruok` replies of each member in turn, each ended by a NUL.

#![no_main]

use std::time::{Duration, Instant};

use zk_exporter::assess::{Observations, Quorum, Recollection, Verdict};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Observation, Word};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let replies: Vec<_> = text.split('\0').collect();
    let probe = |(host, replies): (u8, &[&str])| {
        // These are the addresses in the recorded configs. Nothing is dialled.
        let target = Target::declared(format!("127.0.51.{host}").parse().unwrap());
        let order = [Word::Srvr, Word::Conf, Word::Mntr, Word::Ruok];
        let reply = |word| order.iter().zip(replies).find(|(asked, _)| **asked == word).map_or("", |(_, reply)| reply);
        let mut member = Observation::from_replies(target, |word| Ok(reply(word).into()));
        member.probe.reaches_several = reply(Word::Ruok) == "*";
        member
    };
    // The second look is at servers that have changed places, with a memory of the first.
    let mut recollection = Recollection::default();
    for skipped in [0, 1] {
        let members = (1..8).zip(replies.chunks(4).skip(skipped)).map(probe).collect();
        let time = Instant::now() + Duration::from_secs(5 * skipped as u64);
        let assessment = Verdict::new(Observations::new(members, time, time), &recollection);
        assert!(assessment.quorum != Quorum::Held || assessment.members.iter().any(|member| member.role.is_some()));
        recollection.keep(&assessment);
        zk_fuzz::assert_presentable(&assessment.into());
    }
});
