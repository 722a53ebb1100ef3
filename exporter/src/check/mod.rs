//! An assessment for people: the verdict, each member's view side by side, and the findings.

pub mod stop;
mod table;

use comfy_table::{Table, presets};

pub use table::{COLUMNS, row};

use crate::assess::{Assessment, FindingKind, Health, Quorum};

/// The exit code of `zk-exporter check`.
pub fn exit_code(health: Health) -> u8 {
    match health {
        Health::Healthy => 0,
        Health::Degraded => 1,
        Health::Critical => 2,
        Health::Unknown => 3,
    }
}

/// The verdict in one line.
pub fn headline(assessment: &Assessment) -> String {
    let Assessment { quorum, voters, healthy_voters, failure_tolerance, .. } = assessment;
    let verdict = format!("{}: quorum {quorum}", assessment.health().to_string().to_uppercase());
    let caveat = assessment.finding(FindingKind::MembershipUnknown).map_or("", |_| " (who votes is assumed)");
    match quorum {
        Quorum::Held => {
            format!(
                "{verdict}, healthy voters {healthy_voters} of {voters}, failure tolerance {failure_tolerance}{caveat}"
            )
        }
        Quorum::Lost | Quorum::Unknown => verdict,
    }
}

pub fn text(assessment: &Assessment) -> String {
    let members = columns(COLUMNS, assessment.members.iter().map(|member| row(assessment, member)));
    let findings = assessment.all_findings().into_iter().map(|it| finding(it.kind.name, &it.message, it.kind.advice));
    format!("{}\n\n{members}\n{}", headline(assessment), findings.collect::<String>())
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
    assessment: &'a Assessment,
}

impl<'a> From<&'a Assessment> for Json<'a> {
    fn from(assessment: &'a Assessment) -> Self {
        Self { health: assessment.health(), assessment }
    }
}
