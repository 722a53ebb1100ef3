//! The members' configs side by side. Members that hold the same one share a column.

use std::collections::BTreeSet;

use itertools::Itertools;
use maud::{Markup, html};

use crate::assess::{Assessment, Member, Standing};
use crate::membership::{Membership, Seat, Server, ServerId};

struct Column<'a> {
    config: &'a Membership,
    holders: Vec<&'a Member>,
}

/// The committed config comes first, even if nobody shows it now, and the others are compared with it.
fn columns(assessment: &Assessment) -> Vec<Column<'_>> {
    let mut columns: Vec<_> = assessment.config.iter().map(|config| Column { config, holders: Vec::new() }).collect();
    for member in assessment.members.iter().filter(|member| member.is_counted()) {
        let Some(config) = &member.config else { continue };
        match columns.iter_mut().find(|column| column.config == config) {
            Some(column) => column.holders.push(member),
            None => columns.push(Column { config, holders: vec![member] }),
        }
    }
    columns
}

pub(super) fn render(assessment: &Assessment) -> Markup {
    let columns = columns(assessment);
    let silent = assessment.members.iter().filter(|member| member.is_counted() && member.config.is_none());
    let silent = silent.map(Member::label).join(", ");
    html! {
        section #configs {
            h2 { "Configs" }
            @if let Some(first) = columns.first() { (table(assessment, first.config, &columns)) }
            @if columns.len() > 1 { p.quiet { mark { "≠" } " marks what differs from the first column." } }
            @if !silent.is_empty() { p.quiet { "No config was read from " (silent) "." } }
        }
    }
}

fn table(assessment: &Assessment, first: &Membership, columns: &[Column<'_>]) -> Markup {
    // A member that is in nobody's config gets a row too: that gap is often the whole trouble.
    let listed = columns.iter().flat_map(|column| column.config.servers.keys().copied());
    let ids: BTreeSet<_> = listed.chain(assessment.members.iter().filter_map(|member| member.id)).collect();
    // The AdminServer shows neither the version nor the weights.
    let whole = |config: &Membership| !config.voters_only && !first.voters_only;
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { td {} @for (index, column) in columns.iter().enumerate() {
                    th scope="col" { (heading(column, index == 0 && assessment.config.is_some())) }
                } } }
                tbody {
                    tr {
                        th scope="row" { "version" }
                        @for Column { config, .. } in columns {
                            (cell(whole(config) && config.version != first.version, html! {
                                @if config.voters_only { "not shown" } @else { code { (config.version) } }
                            }))
                        }
                    }
                    @for id in ids {
                        tr {
                            th scope="row" { "server " (id) }
                            @for Column { config, .. } in columns { (cell(differs(config, first, id), line(config, id))) }
                        }
                    }
                    @if columns.iter().any(|column| column.config.weights.is_some()) {
                        tr {
                            th scope="row" { "groups" }
                            @for Column { config, .. } in columns {
                                (cell(whole(config) && config.weights != first.weights, groups(config)))
                            }
                        }
                    }
                }
            }
        }
    }
}

fn heading(Column { holders, .. }: &Column<'_>, is_committed: bool) -> Markup {
    let name = |member: &&Member| member.id.map_or_else(|| member.address.to_string(), |id| id.to_string());
    html! {
        @if holders.is_empty() { "Last seen" } @else {
            @if holders.len() == 1 { "Held by server " } @else { "Held by servers " }
            (holders.iter().map(name).join(", "))
            @if is_committed { " (committed)" }
            @else if holders.iter().all(|it| it.standing == Standing::SecondEnsemble) { " (second ensemble)" }
        }
    }
}

fn cell(differs: bool, content: Markup) -> Markup {
    html! { @if differs { td.differs { mark { "≠" } " " (content) } } @else { td { (content) } } }
}

/// Static files may each spell a server their own way, as when a member calls itself `0.0.0.0`.
fn differs(config: &Membership, first: &Membership, id: ServerId) -> bool {
    match (config.servers.get(&id), first.servers.get(&id)) {
        _ if config.voters_only || first.voters_only => {
            (config.seat(id) == Some(Seat::Voter)) != (first.seat(id) == Some(Seat::Voter))
        }
        (Some(a), Some(b)) if config.version.is_static() => a.seat != b.seat || !a.is_same_peer(b),
        (a, b) => a != b,
    }
}

fn line(config: &Membership, id: ServerId) -> Markup {
    html! {
        @match config.servers.get(&id) {
            Some(server) => { strong { (server.seat) } " " code { (addresses(server)) } }
            None if config.voters_only => { em { "no vote" } }
            None => { em { "absent" } }
        }
    }
}

fn addresses(server: &Server) -> String {
    let mut peers = server.peers.iter().map(|it| format!("{}:{}:{}", it.host, it.quorum_port, it.election_port));
    peers.join("|") + &server.client.as_ref().map(|client| format!(";{client}")).unwrap_or_default()
}

fn groups(config: &Membership) -> Markup {
    let weighed = |id: &ServerId| format!("{id} (weight {})", config.weight(*id));
    html! {
        @if let Some(weights) = &config.weights {
            @for (group, ids) in weights.groups() { div { "group " (group) ": " (ids.iter().map(weighed).join(", ")) } }
        } @else { em { "none" } }
    }
}
