//! How well a finding's words point at the true cause.

use crate::watch::Finding;

/// Causes that advice tends to list side by side.
const RIVALS: &[&str] = &["disk", "damaged", "peer list", "myid", "resolve", "port", "listener", "initlimit"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    /// In the message or the advice's first sentence, and with no rival beside it.
    SingledOut,
    AmongOthers,
    Absent,
}

impl Mention {
    /// Any of `phrases`, in lower case, stands for the true cause.
    pub fn of(phrases: &[&str], finding: &Finding) -> Self {
        let (message, advice) = (finding.message.to_lowercase(), finding.advice.to_lowercase());
        let has_cause = |text: &str| phrases.iter().any(|phrase| has_phrase(text, phrase));
        let is_rival = |rival: &&&str| !phrases.iter().any(|phrase| has_phrase(phrase, rival));
        let has_rival = |text: &str| RIVALS.iter().filter(is_rival).any(|rival| has_phrase(text, rival));
        if [&message, first_sentence(&advice)].into_iter().any(|text| has_cause(text) && !has_rival(text)) {
            Self::SingledOut
        } else if has_cause(&message) || has_cause(&advice) {
            Self::AmongOthers
        } else {
            Self::Absent
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::SingledOut => "singled out",
            Self::AmongOthers => "among others",
            Self::Absent => "not mentioned",
        }
    }
}

/// It must begin a word: "ports" has "port", and "report" has not.
fn has_phrase(text: &str, phrase: &str) -> bool {
    text.match_indices(phrase).any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric))
}

pub fn first_sentence(text: &str) -> &str {
    text.find(". ").map_or(text, |end| &text[..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disk_in(message: &str, advice: &str) -> Mention {
        Mention::of(&["disk"], &Finding { message: message.into(), advice: advice.into(), ..Finding::default() })
    }

    #[test]
    fn a_cause_is_singled_out_only_where_it_comes_first_and_alone() {
        assert_eq!(disk_in("It reports a full disk.", "Check myid."), Mention::SingledOut);
        assert_eq!(disk_in("It is down.", "Free its disk. Then check myid."), Mention::SingledOut);
        assert_eq!(disk_in("It is down.", "Check its disk and its myid."), Mention::AmongOthers);
        assert_eq!(disk_in("It is down.", "Start it. Check its disk."), Mention::AmongOthers);
        assert_eq!(disk_in("It is down.", "Start it."), Mention::Absent);
    }
}
