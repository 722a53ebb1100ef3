//! How to get at an ensemble's members: TLS, the AdminServer and credentials.

mod digest;
mod files;
mod flags;
mod roots;
mod tls;
mod unverified;

use std::time::Duration;

pub use digest::{Digest, Scheme};
pub(crate) use files::AccessSettings;
pub use files::{AccessFiles, AccessSource, AdminSettings, TlsFiles};
pub use flags::AccessFlags;
pub use tls::{Tls, TlsMaterial};

pub const DEFAULT_CONFIG_REFRESH: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// For the client port.
    pub tls: Option<Tls>,
    pub admin: Option<Admin>,
    /// For sessions, by either [`Scheme`], and so only ever sent to declared members.
    pub digest: Option<Digest>,
    /// How often to read the config through a session where no member shows it. `None` opens no session.
    pub config_refresh: Option<Duration>,
}

impl Default for Access {
    fn default() -> Self {
        Self { tls: None, admin: None, digest: None, config_refresh: Some(DEFAULT_CONFIG_REFRESH) }
    }
}

impl Access {
    /// Whether only the AdminServers are asked, so that no session can be opened.
    pub(crate) fn is_admin_only(&self) -> bool {
        self.admin.as_ref().is_some_and(|admin| admin.only)
    }
}

/// The members' AdminServers, which have no whitelist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Admin {
    pub port: u16,
    /// The server's `admin.commandURL`.
    pub path: String,
    pub tls: Option<Tls>,
    /// Whether to ask it everything, and not just the words that the client port refuses.
    pub only: bool,
}

impl Admin {
    pub const DEFAULT_PATH: &str = "/commands";
}
