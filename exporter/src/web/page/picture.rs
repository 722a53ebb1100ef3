//! Draws who follows whom and who votes. Each camp is a tree that grows downwards, so that it fits a phone.

use maud::{Markup, html};

use super::camps::{Camp, Head, camps};
use crate::assess::{Member, Standing, Verdict};
use crate::membership::Seat;
use crate::probe::{Role, Word};

const WIDTH: usize = 340;
const ROW: usize = 52;
const RADIUS: usize = 16;
/// The centres of a leader and of its followers.
const TRUNK: usize = 20;
const BRANCH: usize = 68;
/// As many as fit beside a follower.
const MAX_CHARS: usize = 30;

pub(super) fn render(assessment: &Verdict) -> Markup {
    html! {
        section #picture {
            h2 { "Who follows whom" }
            div.card {
                @for camp in camps(assessment) {
                    figure { figcaption { (camp.caption) } (tree(assessment, &camp)) }
                }
                p.legend.quiet {
                    @for (class, meaning) in [("votes", "votes"), ("idle", "vote not in use"), ("voteless", "no vote")] {
                        span { svg viewBox="0 0 14 14" aria-hidden="true" { circle.(class) cx="7" cy="7" r="6" {} } (meaning) }
                    }
                }
            }
        }
    }
}

fn tree(assessment: &Verdict, camp: &Camp<'_>) -> Markup {
    let head = match camp.head {
        Head::Leader(leader) => Some(Node::of(assessment, leader)),
        Head::Unseen => Some(Node::unseen_leader()),
        Head::Nobody => None,
    };
    let (first, x) = if head.is_some() { (1, BRANCH) } else { (0, TRUNK) };
    let rows: Vec<_> = (first..).zip(camp.members.iter().map(|member| Node::of(assessment, member))).collect();
    let centre = |row| row * ROW + ROW / 2;
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " ((first + rows.len()) * ROW) } {
            @if let Some(head) = &head {
                @for (row, node) in &rows {
                    @let top = centre(row - 1) + if *row == 1 { RADIUS + 4 } else { 0 };
                    path d={ "M" (TRUNK) " " (top) "V" (centre(*row)) } {}
                    path.(node.class) d={ "M" (TRUNK) " " (centre(*row)) "H" (x - RADIUS) } {}
                }
                circle.crown cx=(TRUNK) cy=(centre(0)) r=(RADIUS + 3) {}
                (head.draw(TRUNK, centre(0)))
            }
            @for (row, node) in &rows { (node.draw(x, centre(*row))) }
        }
    }
}

struct Node {
    id: String,
    name: String,
    caption: String,
    class: &'static str,
}

impl Node {
    fn of(assessment: &Verdict, member: &Member) -> Self {
        let is_stranger = member.standing == Standing::SecondEnsemble;
        let own_seat = || Some(member.config.as_ref()?.seat(member.id?) == Some(Seat::Voter));
        let has_vote = match member.role {
            Some(Role::Standalone) => Some(true),
            _ if is_stranger => own_seat(),
            _ => assessment.votes(member),
        };
        let is_serving = is_stranger || member.standing == Standing::InQuorum;
        let (class, vote) = match has_vote {
            Some(true) if is_serving && member.role != Some(Role::Observer) => ("votes", "votes"),
            Some(true) => ("idle", "voter"),
            // An observer has no vote by design, so it is drawn without a warning.
            _ if is_serving && member.role == Some(Role::Observer) => ("observes", "no vote"),
            Some(false) => ("voteless", "no vote"),
            None => ("unsure", "vote unknown"),
        };
        let state = match (member.role, member.errors.get(&Word::Srvr)) {
            (Some(role), _) if assessment.is_stalled(member) => format!("{role}, stalled"),
            _ if member.is_frozen() => "frozen or starting".to_owned(),
            (Some(role), _) if is_serving => role.to_string(),
            (_, Some(error)) if member.standing == Standing::Down => format!("down ({})", error.reason),
            _ => member.standing.to_string(),
        };
        let lag = member.lag.filter(|lag| *lag > 0).map(|lag| format!(" · {lag} behind")).unwrap_or_default();
        let id = member.id.map_or("?".to_owned(), |id| id.to_string());
        Self { id, name: member.address.to_string(), caption: format!("{state} · {vote}{lag}"), class }
    }

    fn unseen_leader() -> Self {
        Self { id: "?".into(), name: "The leader".into(), caption: "not seen from here".into(), class: "unsure" }
    }

    fn draw(&self, x: usize, y: usize) -> Markup {
        let left = x + RADIUS + 12;
        html! {
            g.(self.class) {
                title { "Server " (self.id) ", " (self.name) ": " (self.caption) }
                circle.(self.class) cx=(x) cy=(y) r=(RADIUS) {}
                text.id x=(x) y=(y + 5) { (shorten(&self.id, 3)) }
                text.name x=(left) y=(y - 3) { (shorten(&self.name, MAX_CHARS)) }
                text.caption x=(left) y=(y + 14) { (self.caption) }
            }
        }
    }
}

/// Members' names differ at the start, and their ports at the end.
fn shorten(text: &str, most: usize) -> String {
    let chars: Vec<_> = text.chars().collect();
    if chars.len() <= most {
        return text.to_owned();
    }
    let end = most / 3;
    chars[..most - end - 1].iter().chain(&['…']).chain(&chars[chars.len() - end..]).collect()
}
