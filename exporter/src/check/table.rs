//! One member's row, for the terminal and for the status page.

use crate::assess::{Assessment, Member, Standing, Verdict};
use crate::probe::{Reason, Role, Word};

pub const COLUMNS: [&str; 9] = ["member", "id", "state", "ruok", "role", "vote", "zxid", "config", "its voters"];

pub fn row(assessment: &Assessment, member: &Member) -> [String; COLUMNS.len()] {
    cells(member, assessment.has_vote(member))
}

impl Verdict {
    pub(crate) fn row(&self, member: &Member) -> [String; COLUMNS.len()] {
        let mut cells = cells(member, self.votes(member));
        if self.is_stalled(member) {
            cells[2] = "stalled".to_owned();
        }
        cells
    }
}

fn cells(member: &Member, votes: Option<bool>) -> [String; COLUMNS.len()] {
    let state = match (member.standing, member.errors.get(&Word::Srvr)) {
        _ if member.is_frozen() => "frozen or starting".to_owned(),
        (Standing::Down | Standing::Unclear, Some(error)) => format!("{} ({})", member.standing, error.reason),
        _ => member.standing.to_string(),
    };
    let ruok = match member.errors.get(&Word::Ruok) {
        Some(error) if error.reason == Reason::NotWhitelisted => Some("not allowed"),
        _ => member.ruok.then_some("imok"),
    };
    let vote = votes.map(|votes| match member.seat {
        _ if votes => "yes",
        None if member.role != Some(Role::Observer) => "no (absent)",
        _ => "no (observer)",
    });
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
