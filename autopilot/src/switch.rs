//! A switch for each guard, with which the simulation shows that its checker misses none of them. Without the feature
//! `switches`, which no release has, every guard is on by a constant.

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
    /// Its switch is in the simulation's session, which stands in for the one that sends the version.
    ConfigVersion,
    ShortSession,
    LastPermit,
    LeaseWait,
    ActingTime,
    RemadeLease,
}

#[cfg(feature = "switches")]
thread_local! {
    static OFF: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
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
        OFF.get() & (1 << self as u8) != 0
    }

    /// Turns these guards off for this thread, and all others on.
    #[cfg(feature = "switches")]
    pub fn turn_off(guards: &[Self]) {
        OFF.set(guards.iter().fold(0, |off, &guard| off | (1 << guard as u8)));
    }
}
