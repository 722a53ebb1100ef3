//! `zk-autopilot scale`: changes the number of pods without losing the quorum. The controller takes the steps.

use std::time::Duration;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};
use kube::{Api, ResourceExt};
use serde_json::json;
use tokio::time::Instant;
use zk_exporter::discover::MAX_MEMBERS;
use zk_exporter::process::{Failure, duration};

use super::next_move::{ClusterState, Goal, Move, next_move};
use super::progress::Progress;
use crate::layers::cli::cluster::{Cluster, ClusterFlags};
use crate::layers::cli::flags::object_name;
use crate::layers::cli::terminal::failure;
use crate::layers::k8s::workload::{Source, pravega, solr};
use crate::layers::k8s::{ApiError, CALL_TIMEOUT, bounded};

const POLL: Duration = Duration::from_millis(500);
/// How long a refusal of the new size is tried again: the guard sees a new status a moment after we do.
const GUARD_LAG: Duration = Duration::from_secs(15);
/// How long a drained member may take to serve again. One that is stranded must not hold the scale-down up.
const SYNC_PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Flags {
    /// The ZookeeperEnsemble.
    #[arg(value_parser = object_name)]
    name: String,
    /// The number of pods, at least 1.
    #[arg(long, env = "ZK_AUTOPILOT_TO", value_name = "N")]
    #[arg(value_parser = replicas)]
    to: u32,
    /// How long to wait. Running the command again goes on from where it stopped.
    #[arg(long, env = "ZK_AUTOPILOT_SCALE_TIMEOUT", value_name = "DURATION", default_value = "10m")]
    #[arg(value_parser = duration::parse_positive)]
    timeout: Duration,
    /// Under pravega's operator, scale up even onto retained volumes that may not start again.
    #[arg(long, env = "ZK_AUTOPILOT_KEEP_VOLUMES")]
    keep_volumes: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

fn replicas(text: &str) -> Result<u32, String> {
    match text.parse() {
        Ok(0) => Err("stopping every pod needs no drain, but can delete all the data. First see that the resource's \
             status.scaleToZeroLosesData is not true"
            .to_owned()),
        Ok(count) if count as usize <= MAX_MEMBERS => Ok(count),
        _ => Err(format!("write a number from 1 to {MAX_MEMBERS}")),
    }
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let (cluster, deadline) = (flags.cluster.connect().await?, Instant::now() + flags.timeout);
    let first = read_state(&cluster, &flags.name).await?;
    let goal = Goal { from: first.replicas(), to: flags.to, keeps_volumes: flags.keep_volumes };
    let mut progress = Progress::since(&first);
    progress.say(&format!("Scaling {} from {} to {}.", flags.name, goal.from, goal.to))?;
    // An earlier run may have left another number in the SolrCloud, which its operator has yet to pass on.
    if first.solr_cloud().is_some() && goal.from == goal.to && !matches!(next_move(&first, goal), Move::Refuse(_)) {
        progress.say(&make(&cluster, &first, goal, Move::Resize, false).await?)?;
    }
    let (mut first_resize, mut drained_at) = (None, None);
    while Instant::now() < deadline {
        match read_state(&cluster, &flags.name).await {
            Ok(state) => {
                progress.tell_news(&state, goal)?;
                let next = match next_move(&state, goal) {
                    Move::AwaitSync(_) if drained_at.get_or_insert_with(Instant::now).elapsed() > SYNC_PATIENCE => {
                        Move::Resize
                    }
                    next => next,
                };
                match next {
                    Move::Done(summary) => return progress.say(&summary),
                    Move::Refuse(why) => return Err(failure(&why)),
                    next => {
                        first_resize = (next == Move::Resize).then(|| first_resize.unwrap_or_else(Instant::now));
                        let is_patient = first_resize.is_some_and(|first| first.elapsed() < GUARD_LAG);
                        progress.say(&make(&cluster, &state, goal, next, is_patient).await?)?;
                    }
                }
            }
            Err(problem) => progress.say(&format!("Will try again: {problem}."))?,
        }
        tokio::time::sleep(POLL).await;
    }
    Err(failure(&format!(
        "not done after {}. {} Run this again to go on, or with --to {} to go back.",
        duration::show(flags.timeout),
        progress.last,
        goal.from
    )))
}

async fn read_state(cluster: &Cluster, name: &str) -> Result<ClusterState, Failure> {
    let Cluster { client, namespace } = cluster;
    let resource = cluster.ensemble(name).await?;
    let listed = || failure(&format!("{name} lists its members, so there is nothing to scale; use spec.retire"));
    let set = resource.spec.set_name().ok_or_else(listed)?;
    let unread = |kind: &str, why: String| failure(&format!("cannot read {kind} {set}: {why}"));
    let absent = || "there is none".to_owned();
    let workload = Source::new(client, namespace, set).read().await.and_then(|found| found.ok_or_else(absent));
    let facts = match resource.spec.cluster_name() {
        Some(name) => pravega::read(&pravega::clusters(client, namespace), name)
            .await
            .and_then(|it| it.ok_or_else(absent))
            .map(Some),
        None => Ok(None),
    };
    let cluster = facts.map_err(|why| unread(pravega::KIND, why))?;
    Ok(ClusterState { workload: workload.map_err(|why| unread("StatefulSet", why))?, cluster, resource })
}

/// Makes the move, and says what came of it.
async fn make(
    cluster: &Cluster,
    state: &ClusterState,
    goal: Goal,
    next: Move,
    is_patient: bool,
) -> Result<String, Failure> {
    let (Cluster { client, namespace }, params) = (cluster, PatchParams::default());
    let (set, replicas) = (&state.workload.set.name, Patch::Merge(json!({"spec": {"replicas": goal.to}})));
    let (what, outcome): (_, Result<(), ApiError>) = match next {
        Move::Retire(pods) => {
            let (version, name) = (state.resource.resource_version(), state.resource.name_any());
            let what = format!("Set spec.retire to [{}]", pods.join(", "));
            let retire = Some(pods).filter(|pods| !pods.is_empty());
            let patch = Patch::Merge(json!({"metadata": {"resourceVersion": version}, "spec": {"retire": retire}}));
            (what, bounded(CALL_TIMEOUT, cluster.ensembles().patch(&name, &params, &patch)).await.map(drop))
        }
        Move::Resize if state.cluster.is_some() => {
            let (api, name, patch, field) = match state.solr_cloud() {
                Some(cloud) => {
                    let field = format!("{} of SolrCloud", solr::REPLICAS_FIELD);
                    (solr::clouds(client, namespace), cloud, Patch::Merge(solr::resize(goal.to)), field)
                }
                None => {
                    (pravega::clusters(client, namespace), set, replicas, "the replicas of ZookeeperCluster".into())
                }
            };
            let patched = bounded(CALL_TIMEOUT, api.patch(name, &params, &patch)).await;
            (format!("Set {field} {name} to {}", goal.to), patched.map(drop))
        }
        Move::Resize => {
            let sets = Api::<StatefulSet>::namespaced(client.clone(), namespace);
            let patched = bounded(CALL_TIMEOUT, sets.patch_scale(set, &params, &replicas)).await;
            (format!("Set the replicas of StatefulSet {set} to {}", goal.to), patched.map(drop))
        }
        Move::AwaitSync(pods) => return Ok(format!("Waiting for {} to serve as observers.", pods.join(", "))),
        Move::Dismiss(pod, uid) => {
            let params =
                DeleteParams::default().preconditions(Preconditions { uid: Some(uid), resource_version: None });
            let deleted =
                bounded(CALL_TIMEOUT, Api::<Pod>::namespaced(client.clone(), namespace).delete(&pod, &params)).await;
            (format!("Delete pod {pod}, which is drained and holds up the scale-down"), deleted.map(drop))
        }
        Move::Wait(text) | Move::Refuse(text) | Move::Done(text) => return Ok(text),
    };
    match outcome {
        Ok(()) => Ok(format!("{what}.")),
        Err(error) if matches!(error.code(), Some(404 | 409)) => Ok(String::new()),
        Err(error) if error.is_refusal() && !is_patient => Err(failure(&format!("this was refused: {what}: {error}"))),
        Err(error) => Ok(format!("Will try again: {what}: {error}")),
    }
}
