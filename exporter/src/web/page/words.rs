//! Small pieces of wording that several views share.

use std::time::Duration;

use maud::{Markup, html};

use super::EnsemblePanel;
use crate::assess::Health;
use crate::timeline::{Time, Timeline, seconds, seconds_in_words};

/// Many times the usual interval between probes.
const OLD: Duration = Duration::from_secs(60);

pub(super) fn verdict(health: Health) -> &'static str {
    match health {
        Health::Healthy => "Healthy",
        Health::Degraded => "Degraded",
        Health::Unknown => "Unknown",
        Health::Critical => "Critical",
    }
}

/// Each has a shape of its own, so that none depends on its colour.
pub(super) fn sign(health: Health) -> Markup {
    let sign = match health {
        Health::Healthy => "✓",
        Health::Degraded => "▲",
        Health::Unknown => "?",
        Health::Critical => "✕",
    };
    html! { span.sign aria-hidden="true" { (sign) } }
}

pub(super) fn badge(health: Health) -> Markup {
    html! { span.badge.(health) { (sign(health)) (verdict(health)) } }
}

/// A warning, if the assessment is too old to pass for the present.
pub(super) fn age(panel: &EnsemblePanel) -> Option<String> {
    (panel.age >= OLD).then(|| format!("Last probed {} ago.", seconds_in_words(panel.age.as_secs())))
}

pub(super) fn query(name: &str) -> String {
    format!("?ensemble={}", form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>())
}

pub(super) fn time(time: Time) -> Markup {
    html! { time datetime=(time) { (time.in_words()) } }
}

/// `Since 2030-01-31 18:00:00 UTC, for 2m 5s.`
pub(super) fn since(timeline: &Timeline, began: Time) -> Markup {
    let length = timeline.observed_until().map_or(0, |now| seconds(now.since(began)));
    html! { "Since " (timeline.since_in_words(began)) @if length > 0 { ", for " (seconds_in_words(length)) } "." }
}

/// Messages quote commands in backticks.
pub(super) fn prose(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (index, part) in text.split('`').enumerate() {
                @if index.is_multiple_of(2) { (part) } @else { code { (part) } }
            }
        } @else { (text) }
    }
}
