//! A switch for each guard. Without the feature `switches`, which no release has, every guard is on.

#[cfg(feature = "switches")]
use crate::layers::model::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::EnumString)]
pub enum Guard {
    ObserveMode,
    Alert,
    OneLeader,
    OneConfig,
    Claim,
    ClaimMajority,
    DrainMajority,
    StrandedVoter,
    InSync,
    StableFor,
    DeadAfter,
    CompleteView,
    LeaderCount,
    Gap,
    Tolerance,
    Gain,
    Floor,
    ForeignData,
    ForeignLeader,
    Cooldown,
    Flapping,
    Owner,
    List,
    History,
    Lock,
    FreshProbe,
    FreshOrders,
    WriteAhead,
    ConfigVersion,
    ShortSession,
    LastPermit,
    LeaseWait,
    ActingTime,
    RemadeLease,
}

impl Guard {
    pub fn is_on(self) -> bool {
        !self.is_off()
    }

    #[cfg(not(feature = "switches"))]
    pub const fn is_off(self) -> bool {
        false
    }

    #[cfg(feature = "switches")]
    pub fn is_off(self) -> bool {
        self.check().is_some_and(|check| check.passes(false))
    }

    #[cfg(feature = "switches")]
    pub fn turn_off(guards: &[Self]) {
        Check::turn_off(&Vec::from_iter(guards.iter().filter_map(|guard| guard.check())));
    }

    #[cfg(feature = "switches")]
    fn check(self) -> Option<Check> {
        if self == Self::FreshOrders { Some(Check::FreshSpec) } else { format!("{self:?}").parse().ok() }
    }
}
