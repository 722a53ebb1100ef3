//! A position in an ensemble's history.

use std::fmt;

/// The leader's epoch in the upper half, and a count of that epoch's transactions in the lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Zxid(pub u64);

impl Zxid {
    /// How far a recovery raises the epoch. A member that it could not inspect has hardly seen so many more elections.
    pub const RECOVERY_LEAP: u64 = 1000;

    /// Whether only a recovery can have taken an ensemble from `earlier` to this.
    pub fn has_leapt_from(self, earlier: Self) -> bool {
        self.epoch() >= earlier.epoch() + Self::RECOVERY_LEAP / 2
    }

    pub fn epoch(self) -> u64 {
        self.0 >> 32
    }

    fn counter(self) -> u64 {
        self.0 & 0xffff_ffff
    }

    /// How many transactions a serving member is behind its leader. One that still shows an earlier epoch has
    /// synchronised with this leader, so it lacks only what this epoch has added.
    pub fn lag_behind(self, leader: Self) -> u64 {
        if self.epoch() < leader.epoch() { leader.counter() } else { leader.0.saturating_sub(self.0) }
    }

    /// Whether a serving member has applied exactly what its leader has.
    pub fn is_level_with(self, leader: Self) -> bool {
        self <= leader && self.lag_behind(leader) == 0
    }
}

impl fmt::Display for Zxid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl serde::Serialize for Zxid {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_election_is_no_lag() {
        assert_eq!(Zxid(0x1_0000_0004).lag_behind(Zxid(0x2_0000_0000)), 0);
        assert_eq!(Zxid(0x1_0000_0004).lag_behind(Zxid(0x2_0000_0003)), 3);
    }

    #[test]
    fn a_member_that_answered_after_the_leader_has_no_lag() {
        assert_eq!(Zxid(0x2_0000_0009).lag_behind(Zxid(0x2_0000_0003)), 0);
        assert_eq!(Zxid(0x2_0000_0001).lag_behind(Zxid(0x2_0000_0003)), 2);
    }
}
