//! Follows a server that has come back with its id at another address.

use zk_exporter::assess::Standing;
use zk_exporter::discover::Host;
use zk_exporter::membership::Server;

use super::guard::{Draft, approve};
use super::view::{Seated, View};
use super::{Plan, StepKind, admit, line};
use crate::orders::Intent;

pub(super) fn candidates(view: &View<'_>) -> Vec<Plan> {
    let is_named = |server: &Server, host: &Host| server.hosts().any(|listed| listed.resembles(host));
    // Two names may be one host's. Only a person's word, and the silence of the old one, show that it has moved.
    let has_moved = |seated: &Seated<'_>| {
        let retired = view.roster.entries().iter().filter(|entry| entry.intent == Intent::Retired);
        let mut former = retired.filter(|entry| is_named(seated.server, &entry.address.host));
        seated.serves()
            && seated.intent().is_wanted()
            && !is_named(seated.server, &seated.member.address.host)
            && former
                .any(|entry| view.assessment.member_at(&entry.address).is_some_and(|it| it.standing == Standing::Down))
    };
    view.seated().filter(has_moved).map(|seated| relocate(view, seated)).collect()
}

fn relocate(view: &View<'_>, seated: Seated<'_>) -> Plan {
    admit::require_stability(view, seated.member)?;
    let line = line::declared(view, seated.member, seated.server.seat)?;
    let description = format!("Give {} its new address in the config: its old one is retired.", seated.member.label());
    approve(view, Draft::seat(StepKind::Move, seated.member, line, description))
}
