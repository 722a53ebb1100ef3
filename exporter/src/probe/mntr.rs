//! The `mntr` reply, as far as the assessment needs it. [`crate::metrics::mntr`] reads the rest.

use super::{ProbeError, Role, srvr};

#[derive(Clone, Debug, PartialEq)]
pub struct Mntr {
    pub role: Role,
    pub version: Option<String>,
    /// The number of voters, from 3.6 on.
    pub quorum_size: Option<usize>,
    pub learners: Learners,
    /// Whether its data has differed from the leader's since it started, from 3.6 on.
    pub digest_mismatch: bool,
    pub text: String,
}

/// Whom a leader counts. Its view is stale by up to `tickTime` times `syncLimit`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Learners {
    /// Everyone connected to it.
    pub connected: Option<usize>,
    /// Followers with or without a vote, including any that is still receiving a snapshot.
    pub followers: Option<usize>,
    /// From 3.6 on.
    pub non_voting_followers: Option<usize>,
    /// From 3.6 on. A follower that is an observer master has some too.
    pub observers: Option<usize>,
}

impl Mntr {
    /// Like [`str::lines`], which is slower. A scrape goes through each reply's hundreds of lines several times.
    pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
        let (mut start, rest) = (0, (!text.is_empty() && !text.ends_with('\n')).then_some(text.len()));
        memchr::memchr_iter(b'\n', text.as_bytes()).chain(rest).map(move |end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            line.strip_suffix('\r').unwrap_or(line)
        })
    }

    /// A line's key and value. The value is the shorter, so the tab is sought from the end.
    pub(crate) fn split(line: &str) -> Option<(&str, &str)> {
        let tab = line.bytes().rposition(|byte| byte == b'\t')?;
        Some((&line[..tab], &line[tab + 1..]))
    }

    pub fn parse(text: String) -> Result<Self, ProbeError> {
        let (mut role, mut version, mut quorum_size, mut learners) = (None, None, None, Learners::default());
        let mut digest_mismatch = false;
        for (key, value) in Self::lines(&text).filter_map(Self::split) {
            // A bad line must not undo a good one with the same key.
            let read = |slot: &mut Option<usize>| *slot = slot.or(count(value));
            match key {
                "zk_server_state" => role = role.or(Role::parse(value)),
                "zk_version" => version = version.or(srvr::release(value)),
                "zk_quorum_size" => read(&mut quorum_size),
                "zk_learners" | "zk_followers" => read(&mut learners.connected),
                "zk_synced_followers" => read(&mut learners.followers),
                "zk_synced_non_voting_followers" => read(&mut learners.non_voting_followers),
                "zk_synced_observers" => read(&mut learners.observers),
                "zk_digest_mismatches_count" => digest_mismatch |= value.trim().parse().is_ok_and(|it: f64| it > 0.0),
                _ => {}
            }
        }
        let role = role.ok_or_else(|| ProbeError::unexpected(&text))?;
        Ok(Self { role, version, quorum_size, learners, digest_mismatch, text })
    }
}

/// The server's Prometheus provider prints counts as floats.
fn count(value: &str) -> Option<usize> {
    let value = value.trim();
    value.strip_suffix(".0").unwrap_or(value).parse::<u16>().ok().map(usize::from)
}
