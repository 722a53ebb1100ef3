//! `zk-autopilot release`: says what the autopilot leaves behind in an ensemble, and removes its znode.

use itertools::Itertools;
use zk_exporter::access::Access;
use zk_exporter::discover::{AddressList, Target};
use zk_exporter::membership::{Membership, Seat, ServerId};
use zk_exporter::process::{self, Failure};

use super::flags::{AccessFlags, OwnerFlags, ProbeFlags};
use super::run::SESSION_TIMEOUT;
use crate::layers::engine::{LOCKED, ZkClient, ZkSession};
use crate::layers::journal::{Ledger, OTHER_OWNER, PATH};
use crate::layers::model::Wait;
use crate::layers::track::settled_config;
use crate::layers::zookeeper::{LiveClient, LiveSession};

#[derive(clap::Args)]
pub struct Flags {
    /// The members, each host[:port]. One that serves is enough.
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: AddressList,
    #[command(flatten)]
    owner: OwnerFlags,
    /// List the votes, and remove nothing.
    #[arg(long, env = "ZK_AUTOPILOT_DRY_RUN")]
    dry_run: bool,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    access: AccessFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let source = flags.access.open().map_err(Failure::Usage)?;
    let access = Access { config_refresh: None, ..source.current().clone() };
    let (mut client, targets) =
        (LiveClient::default(), flags.members.iter().cloned().map(Target::declared).collect_vec());
    let assessment = client.probe(&targets, &access, flags.probe.timeout, |_| true).await;
    let entrance = assessment.serving().find(|member| member.declared);
    let Some((config, entrance)) = settled_config(&assessment).zip(entrance) else {
        let verdict = assessment.headline();
        return Err(Failure::Runtime(format!(
            "cannot release the ensemble without one leader that answers conf. {verdict}"
        )));
    };
    let refusal = |wait: Wait| Failure::Runtime(format!("nothing was removed. {}", wait.message));
    let session = client.open(entrance, &access, SESSION_TIMEOUT).await.map_err(refusal)?;
    let account = release(&session, flags.owner.name(), flags.dry_run, config).await;
    session.close().await;
    process::print(&account.map_err(refusal)?)
}

async fn release(session: &LiveSession, owner: &str, dry_run: bool, config: &Membership) -> Result<String, Wait> {
    let Some((bytes, version)) = session.read().await? else { return Ok(format!("There is no {PATH}.\n")) };
    let ledger = Ledger::decode(&bytes)?;
    let account = account(&ledger, config);
    if dry_run {
        return Ok(format!("{account}{PATH} is owned by {:?}, and was left as it is.\n", ledger.owner));
    }
    if !ledger.owner.is_empty() && ledger.owner != owner {
        let message = format!(
            "The ensemble is owned by {:?}. Stop that autopilot, and give its name with --owner.",
            ledger.owner
        );
        return Err(OTHER_OWNER.because(message));
    }
    if session.read_lock().await?.is_some_and(|lock| lock.is_stuck) {
        session.delete_lock().await?;
    }
    session
        .lock("release")
        .await?
        .ok_or_else(|| LOCKED.because("An autopilot is at work on the ensemble. Stop it first."))?;
    // New credentials make the znode again to take the lock, which resets its version.
    let unchanged = session.read().await?.filter(|(again, _)| *again == bytes);
    session.erase(unchanged.map_or(version, |(_, version)| version)).await?;
    Ok(format!("{account}Removed {PATH}. The config is as it was.\n"))
}

fn account(ledger: &Ledger, config: &Membership) -> String {
    let owed = |id: &ServerId| match config.servers.get(id) {
        Some(line) => {
            format!("  server {id} is an observer. Once it serves: reconfig -add \"{}\"\n", line.with_seat(Seat::Voter))
        }
        None => format!("  server {id} is absent from the config.\n"),
    };
    let votes = (&ledger.taken - &config.voters()).iter().map(owed).join("");
    let mut text = match votes.is_empty() {
        true => "Every vote that was taken has been given back.\n".to_owned(),
        false => format!("Votes that were taken and not given back:\n{votes}"),
    };
    text.extend(
        ledger.detached.iter().map(|line| format!("A promotion is half done. Add this as a participant: {line:?}\n")),
    );
    text.extend(
        ledger
            .foreign
            .iter()
            .map(|id| format!("Server {id} has served another history. Give it no vote on that data.\n")),
    );
    text.extend(
        ledger
            .pods
            .rebuild
            .iter()
            .map(|it| format!("The rebuild of server {} may be half done: look at its claims.\n", it.id)),
    );
    text
}
