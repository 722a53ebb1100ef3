//! An assessment for people: the verdict, each member's view side by side, and the findings.

pub mod stop;
mod table;

use std::borrow::Cow;

use comfy_table::{Table, presets};

pub use table::{COLUMNS, row};

use crate::assess::{AnyFinding, Assessment, Health, Quorum, Verdict};

/// The exit code of `zk-exporter check`.
pub fn exit_code(health: Health) -> u8 {
    match health {
        Health::Healthy => 0,
        Health::Degraded => 1,
        Health::Critical => 2,
        Health::Unknown => 3,
    }
}

/// See [`Verdict::headline`].
pub fn headline(assessment: &Assessment) -> String {
    Verdict::from(assessment.clone()).headline()
}

/// See [`Verdict::text`].
pub fn text(assessment: &Assessment) -> String {
    Verdict::from(assessment.clone()).text()
}

impl Verdict {
    /// The verdict in one line.
    pub fn headline(&self) -> String {
        let Assessment { quorum, voters, healthy_voters, failure_tolerance, .. } = &**self;
        let verdict = format!("{}: quorum {quorum}", self.health().to_string().to_uppercase());
        match quorum {
            Quorum::Held if self.voters_are_assumed() => format!("{verdict}, but who votes is assumed"),
            Quorum::Held => {
                format!("{verdict}, healthy voters {healthy_voters} of {voters}, failure tolerance {failure_tolerance}")
            }
            Quorum::Lost | Quorum::Unknown => verdict,
        }
    }

    /// What `check` prints.
    pub fn text(&self) -> String {
        if let Some(failure) = &self.own_failure {
            return format!("{}\n\n{}\n", self.headline(), paragraph(failure));
        }
        let members = columns(COLUMNS, self.members.iter().map(|member| self.row(member)));
        let canary = self.canary.iter().map(|canary| format!("\n{}\n", canary.summary()));
        let rest: String = canary.chain(self.all_findings().iter().map(any_finding)).collect();
        format!("{}\n\n{members}\n{rest}", self.headline())
    }
}

fn any_finding(AnyFinding { kind, message, advice, follows_from, .. }: &AnyFinding) -> String {
    match follows_from {
        Some(cause) => {
            textwrap::indent(&finding(&format!("{} (follows from {cause})", kind.name), message, advice), "  ")
        }
        None => finding(kind.name, message, advice),
    }
}

/// A table for a terminal, as kubectl prints them.
pub fn columns<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header.map(str::to_uppercase)).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

pub fn finding(kind: &str, message: &str, advice: &str) -> String {
    format!("\n{kind}\n{}\n{}\n", paragraph(message), paragraph(&format!("What to do: {advice}")))
}

/// Indents and wraps a message for a terminal.
pub fn paragraph(text: &str) -> String {
    let options = textwrap::Options::new(100).initial_indent("  ").subsequent_indent("  ");
    textwrap::fill(text, options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation))
}

/// The assessment with its overall verdict, as `--json` prints it.
#[derive(serde::Serialize)]
pub struct Json<'a> {
    health: Health,
    #[serde(flatten)]
    verdict: Cow<'a, Verdict>,
}

impl<'a> From<&'a Verdict> for Json<'a> {
    fn from(verdict: &'a Verdict) -> Self {
        Self { health: verdict.health(), verdict: Cow::Borrowed(verdict) }
    }
}

impl<'a> From<&'a Assessment> for Json<'a> {
    fn from(assessment: &'a Assessment) -> Self {
        let verdict = Verdict::from(assessment.clone());
        Self { health: verdict.health(), verdict: Cow::Owned(verdict) }
    }
}
