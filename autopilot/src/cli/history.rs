//! `zk-autopilot history`: the timeline that the ledger or a resource holds.

use itertools::Itertools;
use k8s_openapi::api::coordination::v1::Lease;
use kube::Api;
use zk_exporter::access::Access;
use zk_exporter::check::paragraph;
use zk_exporter::discover::{AddressList, Target};
use zk_exporter::process::{self, Failure};
use zk_exporter::timeline::{Event, History, Incident, Timeline};

use super::cluster::{Cluster, ClusterFlags};
use super::flags::{AccessFlags, ProbeFlags, object_name};
use super::run::SESSION_TIMEOUT;
use super::terminal::{failure, printable};
use crate::layers::engine::{ZkClient, ZkSession};
use crate::layers::journal::{Ledger, PATH};
use crate::layers::k8s::{CALL_TIMEOUT, bounded};
use crate::layers::lease::lease_name;
use crate::layers::model::Wait;
use crate::layers::planner::session_server;
use crate::layers::report::record_ledger;
use crate::layers::zookeeper::LiveClient;

const ELSEWHERE: &str = "The status page and /history.json of `zk-autopilot run` or `zk-exporter` need no ledger.";

#[derive(clap::Args)]
pub struct Flags {
    /// The ZookeeperEnsemble. For hosts, leave it out and give --members.
    #[arg(value_parser = object_name, required_unless_present = "members")]
    name: Option<String>,
    /// The members, each host[:port]. One that serves is enough.
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: Option<AddressList>,
    /// Print the incidents and the events as JSON.
    #[arg(long, env = "ZK_AUTOPILOT_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    access: AccessFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let (timeline, present) = match (&flags.name, &flags.members) {
        (Some(name), _) => (of_resource(&flags.cluster.connect().await?, name).await?, None),
        (None, members) => {
            let access = flags.access.open().map_err(Failure::Usage)?.current().clone();
            let targets = members.iter().flat_map(|it| it.iter()).cloned().map(Target::declared).collect_vec();
            let (timeline, present) = of_ledger(&targets, access, flags.probe).await?;
            (timeline, Some(present))
        }
    };
    match flags.json {
        true => process::print_json(&timeline.history()),
        false => process::print(&printable(&(text(&timeline.history()) + &present.unwrap_or_default()))),
    }
}

async fn of_resource(cluster: &Cluster, name: &str) -> Result<Timeline, Failure> {
    let resource = cluster.ensemble(name).await?;
    let leases = Api::<Lease>::namespaced(cluster.client.clone(), &cluster.namespace);
    let lease = bounded(CALL_TIMEOUT, leases.get(&lease_name(name))).await.ok();
    let renewed = lease.and_then(|lease| lease.spec?.renew_time).map(|time| time.0);
    let timeline = resource.status.unwrap_or_default().read_timeline(renewed);
    timeline.map_err(|why| failure(&format!("cannot use status.timeline of {name}: {why}")))
}

/// Also gives a line on the present, since the ledger is written only now and then.
async fn of_ledger(targets: &[Target], access: Access, probe: ProbeFlags) -> Result<(Timeline, String), Failure> {
    let (mut client, access) = (LiveClient::default(), Access { config_refresh: None, ..access });
    let assessment = client.probe(targets, &access, probe.timeout, |_| true).await;
    let unread = |why: &str| failure(&format!("cannot read {PATH}. {why} {ELSEWHERE}"));
    let refused = |wait: Wait| unread(&wait.message);
    let server = session_server(&assessment, None, |member| assessment.is_stalled(member));
    let server = server.ok_or_else(|| unread(&format!("No member serves: {}.", assessment.headline())))?;
    let session = client.open(server, &access, SESSION_TIMEOUT).await.map_err(refused)?;
    let stored = session.read().await;
    session.close().await;
    let absent = || unread("There is no such znode: `run` makes it only once it may repair something.");
    let ledger = Ledger::decode(&stored.map_err(refused)?.ok_or_else(absent)?.0).map_err(refused)?;
    let unusable = |why| unread(&format!("Its timeline cannot be used: {why}."));
    let mut timeline = Timeline::decode(&ledger.timeline).map_err(unusable)?;
    record_ledger(&mut timeline, &ledger);
    Ok((timeline, format!("At present it is {}.\n", assessment.headline())))
}

/// Oldest first, so that the latest is what stays on the screen.
fn text(history: &History) -> String {
    let mut text = String::new();
    for (incident, events) in &history.by_incident() {
        text.extend(incident.map(heading));
        text.extend(events.iter().map(|event| line(event, if incident.is_some() { "  " } else { "" })));
        text += "\n";
    }
    text + &match history.observed_since.zip(history.observed_until) {
        Some((first, last)) => format!("This is the record from {} to {}.\n", first.in_words(), last.in_words()),
        None => "No probe is on record.\n".to_owned(),
    }
}

fn heading(incident: &Incident) -> String {
    let facts = [
        Some(format!("Began: {}. {}", incident.began.in_words(), incident.length_in_words())),
        Some(format!("Cause: {}", incident.cause_in_words())),
        Some(format!("Done: {}", incident.steps_in_words())),
        incident.repeats_in_words(),
    ];
    let facts = facts.iter().flatten().map(|fact| paragraph(fact)).join("\n");
    format!("INCIDENT, {}: {}\n{facts}\n\n", incident.health, incident.title)
}

fn line(event: &Event, indent: &str) -> String {
    format!("{indent}{}  {:<20}  {}\n", event.time.in_words(), event.label(), event.in_words())
}
