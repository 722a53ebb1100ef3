//! Divides the limit on open files, so that no use of sockets can leave another without.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// What has a share of its own. The last eighth is left for files, sessions and the API server.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Share {
    Probes,
    Listener,
    Webhook,
}

impl Share {
    pub fn sockets(self) -> usize {
        let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(soft, _)| soft).clamp(8, 1 << 22) as usize;
        match self {
            Self::Probes => limit / 2,
            Self::Listener => limit / 4,
            Self::Webhook => limit / 8,
        }
    }
}

/// A probe holds four sockets for each member, so under the usual soft limit of 1,024 a fleet's probes would queue.
pub(super) fn raise_limit() {
    if let Ok((_, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        _ = setrlimit(Resource::RLIMIT_NOFILE, hard, hard);
    }
}
