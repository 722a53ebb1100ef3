//! The metric reference in docs/, generated from the families themselves.

use itertools::Itertools;

use super::verdict::{ENSEMBLE_FAMILIES, MEMBER_FAMILIES};
use super::{Family, MetricSet, legacy, mntr, own};
use crate::assess::AnyKind;
use crate::audit;

/// One Markdown section that lists `families`.
pub fn section<'a>(title: &str, families: impl IntoIterator<Item = &'a Family>) -> String {
    let row = |family: &Family| {
        let labels = if family.labels.is_empty() { String::new() } else { format!("{{{}}}", family.labels.join(",")) };
        format!("| `{}{labels}` | {} | {} |\n", family.series_name(), family.kind, family.help)
    };
    format!("\n## {title}\n\n| Metric | Type | Meaning |\n|---|---|---|\n{}", families.into_iter().map(row).join(""))
}

/// The sections on the verdict.
pub fn verdict() -> String {
    let mut findings =
        AnyKind::all().map(|AnyKind { name, health, advice, .. }| format!("| `{name}` | {health} | {advice} |\n"));
    let risks =
        audit::RULES.iter().map(|rule| format!("| `{}` | {} | {} |\n", rule.kind, rule.when, rule.cure)).join("");
    [
        section("Ensemble", ENSEMBLE_FAMILIES.iter().copied()),
        format!("\n## Findings\n\n| `kind` | `check` says | What to do |\n|---|---|---|\n{}", findings.join("")),
        section("Risks", audit::FAMILIES.iter().copied()),
        format!("\nThe kinds of [the audit](monitor.md#audit), worst first:\n\n| `kind` | Reported when | What to do |\n|---|---|---|\n{risks}"),
        section("Member", MEMBER_FAMILIES.iter().copied()),
        section("Exporter", own::FAMILIES.iter().copied()),
        section("Legacy names", legacy::FAMILIES.iter().copied()),
    ]
    .concat()
}

/// The sections on the servers' own figures.
pub fn server_figures() -> String {
    let of = |wanted| {
        let families = mntr::catalogue().filter(move |(_, set)| *set == wanted).map(|(family, _)| family);
        families.sorted_by_key(|family| &family.name)
    };
    section("From mntr: the core set", of(MetricSet::Core)) + &section("From mntr: the rest", of(MetricSet::All))
}
