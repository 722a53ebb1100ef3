//! The passwords or tokens of one file. No error quotes any of it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};

/// How `htpasswd` starts a hash.
const HASH_PREFIXES: [&str; 7] = ["$2a$", "$2b$", "$2y$", "$apr1$", "$5$", "$6$", "{SHA}"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme {
    Basic,
    Bearer,
}

impl Scheme {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Basic => "--web.basic-auth-file",
            Self::Bearer => "--web.bearer-token-file",
        }
    }

    /// The value of `WWW-Authenticate`.
    pub fn challenge(self) -> &'static str {
        match self {
            Self::Basic => "Basic realm=\"zookeeper\", charset=\"UTF-8\"",
            Self::Bearer => "Bearer realm=\"zookeeper\"",
        }
    }

    /// The secret in an `Authorization` header, if it is of this scheme.
    pub fn secret(self, header: &str) -> Option<Vec<u8>> {
        let (scheme, value) = header.split_once(' ')?;
        match self {
            Self::Basic if scheme.eq_ignore_ascii_case("basic") => BASE64_STANDARD.decode(value.trim()).ok(),
            Self::Bearer if scheme.eq_ignore_ascii_case("bearer") => Some(value.trim().into()),
            _ => None,
        }
    }

    fn fault(self, line: &str) -> Option<&'static str> {
        match (self, line.split_once(':')) {
            (Self::Basic, None | Some(("", _) | (_, ""))) => Some("write user:password"),
            (Self::Basic, Some((_, password))) => (HASH_PREFIXES.iter().any(|prefix| password.starts_with(prefix)))
                .then_some("this is a hash, as htpasswd writes; write the password itself"),
            (Self::Bearer, _) => (!line.bytes().all(|byte| byte.is_ascii_graphic()))
                .then_some("write the token alone, in printable ASCII without spaces"),
        }
    }
}

/// Digests are kept and compared, so that the time taken does not even tell a secret's length.
#[derive(Default)]
pub(super) struct Credentials(Vec<Digest>);

impl Credentials {
    /// One on each line, so that an old and a new one can both be valid during a rotation.
    pub fn parse(scheme: Scheme, flag: &str, text: &str) -> Result<Self, String> {
        let mut digests = Vec::new();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            // A line that was commented out to revoke it must not live on as a secret that starts with `#`.
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if let Some(fault) = scheme.fault(line) {
                return Err(format!("{flag}, line {number}: {fault}"));
            }
            digests.push(digest(&SHA256, line.as_bytes()));
        }
        if digests.is_empty() {
            return Err(format!("{flag} holds no secret; write one on each line, not starting with #"));
        }
        Ok(Self(digests))
    }

    pub fn admits(&self, secret: &[u8]) -> bool {
        let offered = digest(&SHA256, secret);
        self.0.iter().fold(Choice::from(0), |found, known| found | known.as_ref().ct_eq(offered.as_ref())).into()
    }
}
