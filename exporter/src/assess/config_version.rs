//! A config whose version is above the leader's zxid, as after a restore of old data beside new config files. A
//! reconfig gets its zxid as its version, and every member ignores one that is not above its own.

use super::{AnyFinding, AnyKind, Assessment, Health, TOLERATED_LAG};

pub(super) const AHEAD: AnyKind = AnyKind {
    name: "config_version_ahead",
    title: "No reconfig can take effect",
    health: Health::Degraded,
    advice: "Stop every member. In each, point dynamicConfigFile at a copy of its dynamic config whose name ends in no \
             version, and move any .next file aside. Then start them all. One that keeps the old file spreads its \
             version again.",
    released: None,
};

pub(super) fn finding(assessment: &Assessment) -> Option<AnyFinding> {
    let leader = assessment.leading_member()?;
    let version = leader.config.as_ref()?.version;
    // The two are read at different instants, between which a reconfig can commit.
    (version.0 > leader.zxid?.0.saturating_add(TOLERATED_LAG)).then(|| {
        AHEAD.about(
            Vec::new(),
            format!("The config's version, {version}, is above the leader's zxid, so no reconfig can take effect."),
        )
    })
}
