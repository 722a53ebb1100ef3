//! An audit for a terminal.

use std::fmt;

use itertools::Itertools;

use super::{Audit, Unseen};
use crate::check::{finding, paragraph};

impl Audit {
    pub(crate) fn headline(&self) -> String {
        let unchecked = super::RULES.len() - self.risks.len() - self.absent.len();
        let rest = format!("{} ruled out, {unchecked} not seen", self.absent.len());
        match (self.risks.len(), self.absent.len()) {
            (0, 0) => "UNKNOWN: nothing could be checked".into(),
            (0, _) => format!("NO RISK FOUND: {rest}"),
            (1, _) => format!("1 RISK: {rest}"),
            (count, _) => format!("{count} RISKS, worst first: {rest}"),
        }
    }
}

impl Unseen {
    pub(crate) fn sentence(&self) -> String {
        about(&self.members, self.reason)
    }
}

/// The text, after the members that it holds for.
pub(super) fn about(members: &[impl fmt::Display], text: &str) -> String {
    if members.is_empty() { text.to_owned() } else { format!("{}: {text}", members.iter().join(", ")) }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        for risk in &self.risks {
            f.write_str(&finding(&format!("{}: {}", risk.kind, risk.title), &risk.evidence, risk.cure))?;
        }
        writeln!(f, "\nCould not see")?;
        for unseen in &self.unseen {
            let hides =
                if unseen.kinds.is_empty() { String::new() } else { format!(" Hides {}.", unseen.kinds.join(", ")) };
            writeln!(f, "\n{}\n{}", paragraph(&(unseen.sentence() + &hides)), paragraph(unseen.remedy))?;
        }
        Ok(())
    }
}
