//! Every kind of risk.

mod certificate;
mod disk;
mod limits;
mod process;
mod quorum;
mod reconfig;
mod version;

use super::rule::Rule;

/// Worst first: what loses data, then what stops the ensemble, then what disturbs it.
pub(crate) static RULES: &[Rule] = &[
    version::LOSES_WRITES,
    disk::FSYNC_OFF,
    certificate::EXPIRY,
    reconfig::OPEN,
    process::UNRECOVERABLE_ERROR,
    process::FILE_DESCRIPTORS,
    limits::SLOW_SYNC,
    limits::PACKET_SIZE,
    disk::LOGS_NOT_PURGED,
    quorum::ZXID_ROLLOVER,
    disk::SLOW_FSYNC,
    process::LONG_PAUSES,
    limits::CONNECTION_LIMIT,
    quorum::VOTER_COUNT,
    version::END_OF_LIFE,
    version::KNOWN_BUGS,
];
