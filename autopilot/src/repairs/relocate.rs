//! Follows a server that has come back with its id at another address.
//!
//! Only the server with the highest id is sure to join from there. Its peers answer a lower id at the old address.

use zk_exporter::assess::Standing;
use zk_exporter::discover::Host;
use zk_exporter::membership::Server;

use super::repair::{Drafts, Needs, Repair, Settle};
use crate::layers::model::{Draft, Intent, StepKind};
use crate::layers::safety::{ConfigMember, Consent, Pacing, Terms, View, new_line, require_stability};

const MOVE: StepKind = StepKind { name: "move", meaning: "Gives a server's line the address at which it now runs." };

pub static REPAIR: Repair = Repair {
    steps: &[MOVE],
    needs: Needs::DynamicConfig(drafts),
    terms: Terms { beside: &[], consent: Consent::Mode, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn drafts(view: &View<'_>) -> Drafts {
    let is_named = |server: &Server, host: &Host| server.hosts().any(|listed| listed.resembles(host));
    // Two names may be one host's. Only a person's word, and the silence of the old one, show that it has moved.
    let has_moved = |it: &ConfigMember<'_>| {
        let retired = view.members.entries().iter().filter(|entry| entry.intent == Intent::Retired);
        let former = retired.filter(|entry| is_named(it.server, &entry.address.host));
        let mut former = former.filter_map(|entry| view.assessment.member_at(&entry.address));
        it.serves()
            && it.intent().is_wanted()
            && !is_named(it.server, &it.member.address.host)
            && former.any(|former| former.standing == Standing::Down)
    };
    let relocate = |ConfigMember { server, member, .. }: ConfigMember<'_>| {
        require_stability(view, member)?;
        let description = format!("Give {} its new address in the config: its old one is retired.", member.label());
        Ok(Draft::join(MOVE, member, new_line(view, member, server.seat)?, description))
    };
    view.listed().filter(has_moved).map(relocate).collect()
}
