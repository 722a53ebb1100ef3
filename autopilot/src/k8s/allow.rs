//! Which hosts a resource may point the controller at.

use std::str::FromStr;

use wildmatch::WildMatch;
use zk_exporter::discover::Host;

/// One `--allow-members` pattern, in which `*` stands for any characters and `?` for one.
#[derive(Clone, Debug)]
pub struct HostGlob {
    glob: WildMatch,
    /// `10.0.*` must not admit the name `10.0.example.com`.
    ip_only: bool,
}

impl FromStr for HostGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        if text.is_empty() || text.contains('/') || text.matches(':').count() == 1 {
            return Err(
                "write a host pattern without a port or a prefix length, such as '*.zk.example.com' or '10.0.3.*'"
                    .into(),
            );
        }
        let numeric = text.chars().all(|c| c.is_ascii_digit() || ".*?".contains(c));
        let ip_only = numeric && text.contains(|c: char| c.is_ascii_digit());
        Ok(Self { glob: WildMatch::new(text.trim_matches(['[', ']'])), ip_only })
    }
}

impl HostGlob {
    pub fn admits(&self, host: &Host) -> bool {
        match host {
            Host::Ip(ip) => self.glob.matches(&ip.to_string()),
            Host::Name(name) => !self.ip_only && self.glob.matches(name.trim_end_matches('.')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_admits_what_it_seems_to_and_no_more() {
        for (glob, host, admitted) in [
            ("*.ZK.example.com", "a.zk.example.com.", true),
            ("*.zk.example.com", "a.zk.example.com.other.example", false),
            ("127.0.3.*", "127.0.3.7", true),
            ("127.0.3.*", "127.0.3.other.example", false),
            ("fd00::*", "[fd00:0::7]", true),
            ("*", "anything", true),
        ] {
            assert_eq!(glob.parse::<HostGlob>().unwrap().admits(&host.parse().unwrap()), admitted, "{glob} {host}");
        }
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        assert!(["zk:2181", "127.0.0.0/8", ""].iter().all(|text| text.parse::<HostGlob>().is_err()));
    }
}
