//! The timers of both sides. The liveness probe and `hungAfter` are a fifth of their defaults, and so stay level.

use std::time::Duration;

use zk_lab::Ruok;

/// A server starts no faster than otherwise, so it keeps the 30 s that the defaults give it.
pub const RUOK: Ruok = Ruok { initial_delay: Duration::from_secs(26), period: Duration::from_secs(2), ..Ruok::PRAVEGA };

/// It is `hungAfter` too. At a hundredth of its default, half of the short faults outlast it and bring steps about.
pub const DEAD_AFTER: Duration = Duration::from_secs(6);
const STABLE_FOR: &str = "1s";
const COOLDOWN: &str = "500ms";

pub const PROBES: &str = "--interval 1s --timeout 1s";
pub const SERVER: [(&str, &str); 3] = [("tickTime", "500"), ("syncLimit", "4"), ("initLimit", "8")];

pub fn flags() -> String {
    format!("{PROBES} --dead-after {DEAD_AFTER:?} --stable-for {STABLE_FOR} --cooldown {COOLDOWN}")
}

pub fn policy() -> String {
    format!("{{deadAfter: {DEAD_AFTER:?}, stableFor: {STABLE_FOR}, cooldown: {COOLDOWN}}}")
}
