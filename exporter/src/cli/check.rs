//! `zk-exporter check`: one verdict, as the exit code.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::probe::{ProbeFlags, SurveyFlags};
use crate::access::AccessFlags;
use crate::assess::Quorum;
use crate::check::{self, stop};
use crate::discover::{AddressList, Target};
use crate::process::{self, Failure, duration};
use crate::serve::Exporter;
use crate::survey::Survey;

#[derive(clap::Args)]
pub struct Flags {
    /// The members, each host[:port]. Any ZooKeeper connect string will do.
    #[arg(long, env = "ZK_EXPORTER_MEMBERS", value_name = "A,B,C")]
    members: AddressList,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    survey: SurveyFlags,
    /// Print the assessment as JSON.
    #[arg(long, env = "ZK_EXPORTER_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
    /// Exit with 0 only if a quorum would remain without this member: its address, its host or its server id.
    #[arg(long, env = "ZK_EXPORTER_CAN_STOP", value_name = "MEMBER")]
    can_stop: Option<String>,
    /// Probe every second, for at most this long, until the exit code would be 0. [default: do not wait]
    #[arg(long, env = "ZK_EXPORTER_WAIT", value_name = "DURATION", value_parser = duration::parse)]
    wait: Option<Duration>,
    #[command(flatten)]
    access: AccessFlags<Exporter>,
}

pub async fn main(flags: Flags) -> Result<ExitCode, Failure> {
    let access = flags.access.open().map_err(Failure::Usage)?;
    let targets: Vec<_> = flags.members.iter().cloned().map(Target::declared).collect();
    let (mut survey, start) = (Survey::default(), Instant::now());
    survey.set_options(flags.survey.options());
    loop {
        let mut assessment = survey.settled_verdict(&targets, access.current(), flags.probe.timeout).await;
        if flags.can_stop.is_some() && assessment.needs_confirmation() {
            assessment = survey.settled_verdict(&targets, access.current(), flags.probe.timeout).await;
        }
        let is_last = start.elapsed() >= flags.wait.unwrap_or_default();
        // Without a quorum no member tells its id, so a name that matches none may yet be right.
        let answer = match flags.can_stop.as_ref().map(|member| stop::answer_by(&assessment, member)) {
            Some(Err(_)) if assessment.quorum != Quorum::Held => None,
            answer => answer.transpose().map_err(Failure::Usage)?,
        };
        let code = answer.as_ref().map_or(check::exit_code(assessment.health()), |answer| answer.exit_code);
        if code == 0 || is_last {
            match &answer {
                _ if flags.json => process::print_json(&Json { can_stop: answer, all: (&assessment).into() })?,
                Some(answer) if answer.safe => process::print(&format!("{}\n", answer.message))?,
                Some(answer) => process::print(&format!("{}\n\n{}", answer.message, assessment.text()))?,
                None => process::print(&assessment.text())?,
            }
            return Ok(code.into());
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

#[derive(serde::Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    can_stop: Option<stop::Answer>,
    #[serde(flatten)]
    all: check::Json<'a>,
}
