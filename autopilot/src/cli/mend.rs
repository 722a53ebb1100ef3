//! `zk-autopilot mend`: gives this host's stopped member the server lines of the serving ensemble.

use itertools::Itertools;
use zk_exporter::access::Access;
use zk_exporter::check::paragraph;
use zk_exporter::discover::{Address, AddressList, Target};
use zk_exporter::membership::Membership;
use zk_exporter::process::{self, Failure};
use zk_exporter::survey::Survey;

use super::flags::{AccessFlags, ProbeFlags};
use super::local_flags::LocalFiles;
use super::terminal::failure;
use crate::layers::local::{Installation, shown};
use crate::layers::model::{ConfigFiles, ObstacleKind, may_keep_data, mended, server_lines};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    local: LocalFiles,
    /// The members, each host[:port], with this host's among them.
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: AddressList,
    /// Show the difference, and change nothing.
    #[arg(long, env = "ZK_AUTOPILOT_DRY_RUN", value_parser = clap::builder::BoolishValueParser::new())]
    dry_run: bool,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    access: AccessFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let Flags { local, members, dry_run, probe, access } = flags;
    let installation = Installation::read(local.required_config()?);
    let source = access.open().map_err(Failure::Usage)?;
    let refused = |refusal: String| failure(&refusal);
    if let Some(obstacle) = installation.files.obstacles.iter().find(|it| it.kind == ObstacleKind::Unreadable) {
        return Err(failure(&obstacle.message));
    }
    if !dry_run {
        installation.require_stopped().map_err(refused)?;
    }
    // Before the probe, since it may take long, and the leader's zxid must not be the older of the two.
    let data = installation.read_data();
    let access = Access { config_refresh: None, ..source.current().clone() };
    let targets = members.iter().chain(&local.member).unique().cloned().map(Target::declared).collect_vec();
    let verdict = Survey::default().settled_verdict(&targets, &access, probe.timeout).await;

    let id_of = |address: &Address| verdict.member_at(address)?.id;
    let own = local.member.map_or_else(|| installation.own_member(&members, id_of), Ok).map_err(refused)?;
    // A server in a container may show in no table of ours.
    if !dry_run && verdict.member_at(&own).is_some_and(|member| member.is_up()) {
        return Err(failure(&format!("The member answers at {own}. Stop it first.")));
    }
    let config = mended(&installation.files, &own, &verdict).map_err(refused)?;
    may_keep_data(&installation.files, &data, &verdict).map_err(refused)?;
    installation.check_rewrite(&config).map_err(refused)?;

    let file = shown(installation.dynamic_file.as_ref().unwrap_or(&installation.path));
    let serving = verdict.config.as_ref().unwrap_or(&config);
    let mut changes = difference(&installation.files, &config, serving);
    let is_next_bad = installation.files.obstacles.iter().any(|it| it.kind == ObstacleKind::ServerLines);
    if (is_next_bad || installation.files.next.is_some()) && installation.next_file().exists() {
        changes.push(format!("- {}", shown(&installation.next_file())));
    }
    if changes.iter().all(|line| line.starts_with(' ')) {
        return process::print(&format!("{file} has the serving ensemble's lines. Nothing was changed.\n"));
    }
    process::print(&format!("The config of {own}, now in {file}:\n{}\n\n", changes.join("\n")))?;
    if dry_run {
        return process::print("Nothing was changed, because of --dry-run.\n");
    }

    let kept = installation.rewrite_config(&config).map_err(refused)?;
    let kept = kept.iter().map(|path| format!("  {}\n", shown(path))).join("");
    let way_back = paragraph("To go back, give them their names without .aside- and the time.");
    let next = match installation.files.id.and_then(|id| serving.seat(id)) {
        _ if !data.obstacles.is_empty() => "Its data still keeps the member from starting. Run zk-autopilot inspect.",
        Some(_) => "Start the member.",
        None => {
            "Start the member. It has no vote until a reconfig adds it, as zk-autopilot run does; until then, it \
                 may not start a second time."
        }
    };
    process::print(&format!("Written. The old files are kept:\n{kept}{way_back}\n\n{next}\n"))
}

/// Each line begins with `-`, `+` or a space.
fn difference(files: &ConfigFiles, new: &Membership, serving: &Membership) -> Vec<String> {
    let (before, after) = (files.config.iter().flat_map(server_lines).collect_vec(), server_lines(new));
    let removed = before.iter().filter(|line| !after.contains(line)).map(|line| format!("- {line}"));
    let rest = after.iter().map(|line| format!("{} {line}", if before.contains(line) { ' ' } else { '+' }));
    let key = |line: &String| line[2..].split('=').next().map(|key| (key.len(), key.to_owned()));
    let mut lines = removed.chain(rest).sorted_by_key(key).collect_vec();
    // A member keeps a version above the leader's for ever. Any other gives way by itself.
    let version = files.config.as_ref().map(|old| old.version).filter(|version| !version.is_static());
    let matters = |version: &_| *version > serving.version || before != after;
    lines.extend(version.filter(matters).map(|version| format!("- version={version}")));
    lines
}
