//! Pausing by an annotation. What cannot be read counts as a pause, since someone has tried to ask for one.

use std::time::Duration;

use jiff::Timestamp;

use super::wait::{Wait, wait_reasons};

wait_reasons! {
    /// A person has paused the autopilot.
    pub PAUSED: Idle = "paused";
    /// `zk-autopilot recover` is at work, or was cut off.
    pub RECOVERING: Blocked = "recovering";
}

/// An annotation, because a GitOps sync leaves alone those that it did not set.
pub const ANNOTATION: &str = "zk-autopilot.dev/pause-until";
pub const FOREVER: &str = "forever";

pub fn by_annotation(value: &str, now: Timestamp) -> Option<Wait> {
    let message = match pause_end(value) {
        Some(end) if now >= end => return None,
        Some(end) => format!("Paused until {end:.0}."),
        None if value.trim() == FOREVER => "Paused until `zk-autopilot resume`.".to_owned(),
        None => format!("Paused, because {ANNOTATION} is neither {FOREVER} nor a time like 2030-01-31T18:00:00Z."),
    };
    Some(PAUSED.because(message))
}

/// `None` unless the annotation names a time that is still to come.
pub fn time_left(value: &str, now: Timestamp) -> Option<Duration> {
    pause_end(value)?.duration_since(now).try_into().ok()
}

pub fn pause_end(value: &str) -> Option<Timestamp> {
    value.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_ends_at_its_time_in_any_zone_and_a_value_that_is_no_time_never_does() {
        let noon = "2030-01-31T12:00:00Z".parse().unwrap();
        let values =
            ["2030-01-31T12:00:00Z", "2030-01-31T13:00:00+02:00", "2030-01-31T12:00:01Z", "forever", "2020-01-01", ""];
        assert_eq!(values.map(|value| by_annotation(value, noon).is_some()), [false, false, true, true, true, true]);
    }
}
