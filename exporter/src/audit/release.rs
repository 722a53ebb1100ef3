//! Apache ZooKeeper's releases, and the bugs that each is known to have.
//!
//! The ranges come from the release tags that contain each fix, up to 3.8.6 and 3.9.5. A later release is taken to have
//! every fix. The list is not complete, and a bug may be older than the first release of its range.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Release(pub u16, pub u16, pub u16);

/// The first release of the oldest line that Apache still maintains.
pub(super) const OLDEST_MAINTAINED: Release = Release(3, 8, 0);

pub(super) struct Bug {
    pub id: &'static str,
    pub effect: &'static str,
    /// Whether it takes a second server, so that a standalone one is safe.
    pub needs_peers: bool,
    /// Each ends at the first tag with the fix, or at the next line where a line never got it.
    pub affected: &'static [Range<Release>],
}

const fn between(first: (u16, u16), fixed: (u16, u16)) -> Range<Release> {
    Release(3, first.0, first.1)..Release(3, fixed.0, fixed.1)
}

const BEFORE_EMPTY_LOG_FIX: Range<Release> = between((4, 0), (9, 3));

pub(super) const LOSING_WRITES: &[Bug] = &[
    Bug {
        id: "ZOOKEEPER-4925",
        effect: "a member that has caught up and then leads can leave those writes out when it syncs another",
        needs_peers: true,
        affected: &[between((9, 3), (9, 4))],
    },
    // This is what the fix for ZOOKEEPER-3911 left open, so it starts where that ends.
    Bug {
        id: "ZOOKEEPER-4785",
        effect: "a member that is catching up takes on the new epoch before the writes are on its disk",
        needs_peers: true,
        affected: &[between((5, 10), (6, 0)), between((6, 3), (8, 5)), between((9, 0), (9, 2))],
    },
    // Until ZOOKEEPER-2678, a member wrote a snapshot before it confirmed any sync.
    Bug {
        id: "ZOOKEEPER-3911",
        effect: "a member confirms that it has caught up before it has logged the writes",
        needs_peers: true,
        affected: &[between((4, 10), (5, 0)), between((5, 3), (5, 10)), between((6, 0), (6, 3))],
    },
];

pub(super) const OTHER_BUGS: &[Bug] = &[
    Bug {
        id: "ZOOKEEPER-3642",
        effect: "a member can keep a partial tree after an interrupted sync",
        needs_peers: true,
        affected: &[between((5, 3), (5, 10)), between((6, 0), (6, 3))],
    },
    Bug {
        id: "ZOOKEEPER-4712",
        effect: "a follower may still be logging as it rejoins, which can leave its data different",
        needs_peers: true,
        affected: &[between((6, 0), (9, 3))],
    },
    Bug {
        id: "ZOOKEEPER-2623",
        effect: "a client that sends `check` outside a `multi` can corrupt the database",
        needs_peers: false,
        affected: &[between((4, 0), (8, 5)), between((9, 0), (9, 3))],
    },
    Bug {
        id: "ZOOKEEPER-4846",
        effect: "a server can fail to load its data because an ACL is missing from the snapshot",
        needs_peers: false,
        affected: &[between((6, 0), (8, 5)), between((9, 0), (9, 4))],
    },
    Bug {
        id: "ZOOKEEPER-2332",
        effect: "a server does not start if a crash has left its newest log empty",
        needs_peers: false,
        affected: &[BEFORE_EMPTY_LOG_FIX],
    },
    Bug {
        id: "ZOOKEEPER-3829",
        effect: "with reconfig off, adding a member by rolling restart can leave a leader that commits nothing",
        needs_peers: true,
        affected: &[between((5, 3), (5, 9)), between((6, 0), (6, 2))],
    },
    Bug {
        id: "ZOOKEEPER-4537",
        effect: "a commit can hang until another request arrives",
        needs_peers: true,
        affected: &[between((6, 0), (6, 4)), between((7, 0), (7, 2)), between((8, 0), (8, 1))],
    },
];

/// Whether a release can lose acknowledged writes as its members rejoin. `None` for a version that we cannot read.
pub fn may_lose_writes(version: &str) -> Option<bool> {
    let release = Release::parse(version)?;
    Some(LOSING_WRITES.iter().flat_map(|bug| bug.affected).any(|range| range.contains(&release)))
}

/// Whether a release exits if its newest log has no bytes. `None` for a version that we cannot read.
pub fn exits_on_empty_log(version: &str) -> Option<bool> {
    Some(BEFORE_EMPTY_LOG_FIX.contains(&Release::parse(version)?))
}

impl Release {
    /// Vendors append numbers of their own, as in `3.8.1.7.2.18`.
    pub fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
