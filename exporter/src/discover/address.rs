//! The client address of one member.

use std::fmt;
use std::str::FromStr;

use super::Host;

pub const DEFAULT_CLIENT_PORT: u16 = 2181;

/// ZooKeeper's usual quorum and election ports. A stranger who speaks on one can keep that member out of the quorum.
pub fn is_usual_peer_port(port: u16) -> bool {
    port == 2888 || port == 3888
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub host: Host,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("member {text:?}: {problem}")]
pub struct AddressError {
    text: String,
    problem: String,
}

impl AddressError {
    pub(super) fn new(text: &str, problem: impl Into<String>) -> Self {
        Self { text: text.to_owned(), problem: problem.into() }
    }
}

impl Address {
    /// Refuses the ports on which members usually talk to each other.
    pub fn new(host: Host, port: u16) -> Result<Self, AddressError> {
        let address = Self { host, port };
        if is_usual_peer_port(port) {
            let problem = format!("{port} is a quorum or election port; give the client port, usually 2181");
            return Err(AddressError::new(&address.to_string(), problem));
        }
        Ok(address)
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let error = |problem: String| AddressError::new(text, format!("{problem}; write host or host:port"));
        if text.contains("://") {
            return Err(error("this is a URL".to_owned()));
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') && text.parse::<Host>().is_err() => {
                let number = port.parse().ok().filter(|&number| number != 0);
                (host, number.ok_or_else(|| error(format!("{port:?} is not a port from 1 to 65535")))?)
            }
            _ => (text, DEFAULT_CLIENT_PORT),
        };
        Self::new(host.parse().map_err(error)?, port)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl serde::Serialize for Address {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_canonical_address() {
        for (text, canonical) in [
            ("ZK-0.example.com", "zk-0.example.com:2181"),
            ("10.0.0.1:2182", "10.0.0.1:2182"),
            ("[::1]:2182", "[::1]:2182"),
            ("[::1]", "[::1]:2181"),
            ("fe80::2%eth0", "[fe80::2%eth0]:2181"),
            ("[fe80::2%eth0]:2182", "[fe80::2%eth0]:2182"),
            ("fd00::2", "[fd00::2]:2181"),
        ] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn a_wrong_address_is_refused_with_its_cause() {
        for (text, cause) in [
            ("zk:http", "\"http\" is not a port"),
            ("zk:0", "not a port"),
            ("zk:70000", "not a port"),
            (":2181", "host is missing"),
            ("2181", "neither an IP address nor a host name"),
            ("http://zk:2181", "URL"),
            ("zk:3888", "election port"),
            ("server.1=zk:2888:3888", "cannot contain '='"),
            ("zk\u{1b}[2J", "cannot contain '\\u{1b}'"),
        ] {
            let error = text.parse::<Address>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
