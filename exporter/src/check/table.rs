//! One member's row, for the terminal and for the status page.

use crate::assess::{Assessment, Member, Standing};
use crate::membership::Seat;
use crate::probe::{Reason, Word};

pub const COLUMNS: [&str; 9] = ["member", "id", "state", "ruok", "role", "vote", "zxid", "config", "its voters"];

pub fn row(assessment: &Assessment, member: &Member) -> [String; COLUMNS.len()] {
    let state = match (member.standing, member.errors.get(&Word::Srvr)) {
        (Standing::Down | Standing::Unclear, Some(error)) => format!("{} ({})", member.standing, error.reason),
        _ => member.standing.to_string(),
    };
    let ruok = match member.errors.get(&Word::Ruok) {
        Some(error) if error.reason == Reason::NotWhitelisted => Some("not allowed"),
        _ => member.ruok.then_some("imok"),
    };
    let vote = match member.seat {
        Some(Seat::Voter) => Some("yes"),
        Some(Seat::Observer) => Some("no (observer)"),
        None => assessment.has_vote(member).map(|_| "no (absent)"),
    };
    [
        member.address.to_string(),
        cell(member.id),
        state,
        cell(ruok),
        cell(member.role),
        cell(vote),
        cell(member.zxid),
        cell(member.config.as_ref().filter(|config| !config.voters_only).map(|config| config.version)),
        cell(member.config.as_ref().map(|config| config.summary())),
    ]
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}
