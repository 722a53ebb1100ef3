//! All that was learnt of one member. [`Probe`] was released and cannot grow, so the rest stands beside it.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;

use super::size::REPLIES;
use super::{Probe, ProbeError, Stats, Word};
use crate::discover::Target;
use crate::process::budget::Claim;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    pub probe: Probe,
    pub(crate) details: Details,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    /// The replies as they came. Empty where there was none.
    pub srvr: String,
    pub conf: String,
    /// Of each `srvr` reply in this probe, the earliest first.
    pub stats: Vec<Stats>,
    /// The one that it showed under TLS.
    pub certificate: Option<CertificateDer<'static>>,
    /// How many of our own connections it may have counted as rejected.
    pub rejected: u64,
    /// Whether it closed some of a probe's connections and served others.
    pub is_at_limit: bool,
    /// What went wrong on our side, so that the replies say nothing about the member.
    pub own_failure: Option<String>,
    claim: Option<Arc<Claim>>,
}

impl Details {
    /// Counts the replies against their budget for as long as they are kept.
    pub fn claim_for(&mut self, probe: &Probe) {
        let mntr = probe.mntr.as_ref().map_or(0, |mntr| mntr.text.len());
        self.claim = Some(REPLIES.claim(mntr + self.conf.len() + self.srvr.len()).into());
    }

    /// A line of `conf`.
    pub fn setting(&self, key: &str) -> Option<&str> {
        super::conf::setting(&self.conf, key)
    }
}

impl Observation {
    /// Parses the text that `reply` gives for each word.
    pub fn from_replies(target: Target, mut reply: impl FnMut(Word) -> Result<String, ProbeError>) -> Self {
        let mut details = Details::default();
        let probe = Probe::from_replies(target, |word| {
            let text = reply(word)?;
            match word {
                Word::Srvr => details.srvr.clone_from(&text),
                Word::Conf => details.conf.clone_from(&text),
                Word::Ruok | Word::Mntr => {}
            }
            Ok(text)
        });
        match &probe.srvr {
            Ok(srvr) => details.stats = vec![Stats::new(srvr, &details.srvr)],
            Err(_) => details.srvr.clear(),
        }
        if probe.conf.is_err() {
            details.conf.clear();
        }
        Self { probe, details }
    }

    /// Takes in a later reply to `srvr` from the same probe.
    pub fn add_srvr(&mut self, reply: &str) {
        let (Ok(first), Ok(later)) = (&mut self.probe.srvr, super::Srvr::parse(reply)) else { return };
        self.details.stats.push(Stats::new(&later, reply));
        // The count of znodes means something only beside the zxid of the same reply.
        if later.zxid > first.zxid {
            (first.zxid, first.znodes) = (later.zxid, later.znodes);
        }
    }
}

impl From<Probe> for Observation {
    fn from(probe: Probe) -> Self {
        let stats = probe.srvr.iter().map(|srvr| Stats::new(srvr, "")).collect();
        Self { probe, details: Details { stats, ..Details::default() } }
    }
}
