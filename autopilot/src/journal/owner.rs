//! Who we are to an ensemble, and what a person has let us take over.

use crate::layers::model::{Wait, WaitReason, wait_reasons};

wait_reasons! {
    /// The history id in `/zk-autopilot` has gone or changed, so this is other data.
    pub HISTORY_CHANGED: Blocked = "history_changed";
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Owner {
    pub name: String,
    /// This process, in the record of its steps.
    pub identity: String,
    /// The declared members, where copies with one owner may differ in them.
    pub list: Option<String>,
    /// The history id that the status mirrors.
    pub history: Option<String>,
    pub adopt: Option<Adopt>,
    pub adopt_command: AdoptCommand,
}

/// What a person runs to hand the ensemble to us.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdoptCommand {
    /// It runs apart from this process, and so cannot tell it to expect another history.
    Separate(String),
    /// The words before and after the token that names the state which it overrides.
    AroundToken(String, String),
}

impl Owner {
    pub fn new(name: String, identity: String, adopt_command: AdoptCommand) -> Self {
        Self { name, identity, list: None, history: None, adopt: None, adopt_command }
    }

    /// Passes if a person has allowed us to override the state that `token` names.
    pub fn require_adoption(&self, token: &str, reason: WaitReason, problem: &str) -> Result<(), Wait> {
        let cure = match (&self.adopt, &self.adopt_command) {
            (Some(Adopt::Whatever), _) => return Ok(()),
            (Some(Adopt::Token(given)), _) if given == token => return Ok(()),
            (_, AdoptCommand::Separate(_)) if reason == HISTORY_CHANGED => "restart this copy.".to_owned(),
            (_, AdoptCommand::Separate(command)) => format!("run: {command}"),
            (_, AdoptCommand::AroundToken(before, after)) => format!("run: {before}{token}{after}"),
        };
        Err(reason.because(format!("{problem}, {cure}")))
    }
}

/// A person's permission to take an ensemble over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Adopt {
    Whatever,
    /// From one state only, so that a permission that is left lying about starts no fight.
    Token(String),
}
