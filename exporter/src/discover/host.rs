//! A host name or IP address in one canonical spelling.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

/// Holds only characters that are safe in a server line, a label and a terminal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    Ip(IpAddr),
    /// What the resolver must look up: a name, or an IPv6 address with a scope, as in `fe80::1%eth0`.
    Name(String),
}

impl Host {
    pub fn is_wildcard(&self) -> bool {
        matches!(self, Self::Ip(ip) if ip.is_unspecified())
    }

    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Ip(ip) => ip.is_loopback(),
            Self::Name(name) => matches!(name.as_str(), "localhost" | "localhost." | "localhost.localdomain"),
        }
    }

    /// The IP address that it spells, without any scope. A scope names an interface of the host that wrote it.
    pub(crate) fn ip(&self) -> Option<IpAddr> {
        match self {
            Self::Ip(ip) => Some(*ip),
            Self::Name(name) => name.split_once('%')?.0.parse().ok(),
        }
    }

    /// Whether the two are equal, or one is the other without its domain (`zk-0.zk` and `zk-0.zk.prod.svc`).
    pub fn resembles(&self, other: &Self) -> bool {
        let shortens = |short: &str, long: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('.'));
        match (self, other) {
            _ if self.ip().is_some() => self.ip() == other.ip(),
            (Self::Name(a), Self::Name(b)) => a == b || shortens(a, b) || shortens(b, a),
            _ => false,
        }
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            return literal(inner).ok_or_else(|| format!("{inner:?} is not an IPv6 address"));
        }
        if let Some(host) = literal(text) {
            return Ok(host);
        }
        if let Some(bad) = text.chars().find(|c| !c.is_ascii_alphanumeric() && !"-._".contains(*c)) {
            return Err(format!("a host name cannot contain {bad:?}"));
        }
        let name = text.strip_suffix('.').unwrap_or(text);
        if name.is_empty() {
            return Err("the host is missing".to_owned());
        }
        if name.len() > 253 || name.split('.').any(str::is_empty) {
            return Err("the host is not a DNS name".to_owned());
        }
        // The system resolver would read `2181` or `10.0.1` as some IP address.
        if name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return Err(format!("{name:?} is neither an IP address nor a host name"));
        }
        Ok(Self::Name(text.to_ascii_lowercase()))
    }
}

/// An IP address. Java takes `::ffff:10.0.0.1` for `10.0.0.1`, and so do we.
fn literal(text: &str) -> Option<Host> {
    let Some((ip, scope)) = text.split_once('%') else {
        return text.parse().ok().map(|ip: IpAddr| Host::Ip(ip.to_canonical()));
    };
    let is_plain =
        (1..=32).contains(&scope.len()) && scope.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let ip: Ipv6Addr = ip.parse().ok()?;
    is_plain.then(|| Host::Name(format!("{ip}%{scope}")))
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(IpAddr::V6(ip)) => write!(f, "[{ip}]"),
            Self::Ip(ip) => write!(f, "{ip}"),
            Self::Name(name) if self.ip().is_some() => write!(f, "[{name}]"),
            Self::Name(name) => f.write_str(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(text: &str) -> Host {
        text.parse().unwrap()
    }

    #[test]
    fn javas_spelling_of_an_ipv6_address_equals_the_short_one() {
        assert_eq!(host("[0:0:0:0:0:0:0:1]"), host("::1"));
    }

    #[test]
    fn an_ip_address_is_the_same_when_it_is_mapped_or_has_another_scope() {
        assert_eq!(host("[::ffff:10.0.0.1]"), host("10.0.0.1"));
        let scoped = host("[fe80:0:0:0:0:0:0:1%eth0]");
        assert_eq!(scoped.to_string(), "[fe80::1%eth0]");
        assert!(scoped.resembles(&host("fe80::1%2")) && host("fe80::1").resembles(&scoped));
        assert!(!scoped.resembles(&host("fe80::2%eth0")));
        assert!("[fe80::1%a\"b]".parse::<Host>().is_err());
    }

    #[test]
    fn a_name_resembles_itself_with_a_domain_and_nothing_else() {
        assert!(host("zk-1.zk").resembles(&host("ZK-1.zk.prod.svc")));
        assert!(host("zk-1.example.").resembles(&host("zk-1.example")));
        assert!(!host("zk-1").resembles(&host("zk-10.zk")));
        assert!(!host("10.0.0.1").resembles(&host("10.0.0.11")));
    }
}
