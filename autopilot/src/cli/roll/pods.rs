//! A roll on Kubernetes: the controller says when a pod may stop and takes the record, and we evict it.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use kube::Api;
use kube::api::PostParams;
use serde_json::Value;
use tokio::time::Instant;
use zk_exporter::process::Failure;

use super::options::Options;
use super::order::{Turn, turn_of_pod};
use super::progress::{ALLOW_OUTAGE, Patience, is_resumable, say, say_resuming, say_turn};
use crate::layers::cli::cluster::Cluster;
use crate::layers::cli::terminal::failure;
use crate::layers::crd::{
    ALLOW_DISRUPTION, Annotation, EnsembleStatus, MemberStatus, RollProgress, StopRequest, ZookeeperEnsemble,
};
use crate::layers::k8s::workload::{Source, Workload};
use crate::layers::k8s::{CALL_TIMEOUT, bounded, eviction};
use crate::layers::model::{Pod, hash_of};

const POLL: Duration = Duration::from_millis(250);
const ASK_AGAIN: Duration = Duration::from_secs(1);
/// A permission is used within this time from our request or not at all, since the controller lets it lapse.
const PERMISSION: Duration = Duration::from_secs(15);

const AGAIN: &str = "Run the same command again to carry on.";

struct State {
    resource: ZookeeperEnsemble,
    status: EnsembleStatus,
    workload: Workload,
}

impl State {
    async fn read(cluster: &Cluster, name: &str) -> Result<Self, Failure> {
        let mut resource = cluster.ensemble(name).await?;
        let listed = || failure(&format!("{name} lists its members, so it has no pods; use --members and --exec"));
        let set = resource.spec.set_name().ok_or_else(listed)?;
        let workload = Source::new(&cluster.client, &cluster.namespace, set).read().await;
        let workload = workload.and_then(|found| found.ok_or_else(|| "there is none".to_owned()));
        let workload = workload.map_err(|why| failure(&format!("cannot read StatefulSet {set}: {why}")))?;
        let status = resource.status.take().ok_or_else(|| failure(&format!("no controller has seen {name} yet")))?;
        Ok(Self { resource, status, workload })
    }

    fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.workload.pods.values().map(|facts| &facts.pod)
    }

    fn member(&self, pod: &str) -> Option<&MemberStatus> {
        self.status.members.iter().find(|member| member.address.split('.').next() == Some(pod))
    }

    fn is_recorded(&self, pod: &str) -> bool {
        self.member(pod).is_some_and(|member| self.status.stops.iter().any(|stop| stop.member == member.address))
    }

    /// Of those that are still to be replaced. Under `OrderedReady` the lowest must come back first.
    fn order(&self, uids: &BTreeSet<String>) -> Vec<(Turn, &Pod)> {
        let turn = |pod: &Pod| match turn_of_pod(self.member(&pod.name)) {
            Turn::NoUse if self.is_recorded(&pod.name) => Turn::Recorded,
            turn => turn,
        };
        let left = self.pods().filter(|pod| uids.contains(&pod.uid) && !pod.terminating);
        left.map(|pod| (turn(pod), pod)).sorted_by_key(|(turn, _)| *turn).collect()
    }

    fn targets(&self, only: &[String]) -> Result<BTreeSet<String>, Failure> {
        let set = &self.workload.set;
        let named = |pod: &String| match set.ordinal_named(pod.trim()).filter(|ordinal| set.ordinals.contains(ordinal))
        {
            Some(ordinal) => Ok(set.pod_name(ordinal)),
            None => Err(Failure::Usage(format!("--only: {pod:?} is no pod of {0}; write one like {0}-0", set.name))),
        };
        match only.is_empty() {
            true => Ok(set.ordinals.clone().map(|ordinal| set.pod_name(ordinal)).collect()),
            false => only.iter().map(named).collect(),
        }
    }
}

pub async fn roll(cluster: Cluster, name: &str, options: &Options) -> Result<(), Failure> {
    let first = State::read(&cluster, name).await?;
    let (targets, now) = (first.targets(&options.only)?, Timestamp::now());
    let key = hash_of(targets.iter().chain(&first.workload.set.update_revision).map(String::as_str));
    let earlier = RollProgress::of(&first.resource)
        .filter(|earlier| earlier.key == key && is_resumable(earlier.since, now) && !options.from_start);
    // One that an earlier run has left out gets another start, since its cause may have been put right.
    let is_due = |pod: &&Pod| {
        let is_left_out = first.is_recorded(&pod.name) && turn_of_pod(first.member(&pod.name)) == Turn::NoUse;
        targets.contains(&pod.name) && earlier.as_ref().is_none_or(|it| it.uids.contains(&pod.uid) || is_left_out)
    };
    let uids = first.pods().filter(is_due).map(|pod| pod.uid.clone()).collect();
    let progress = RollProgress { key, since: earlier.as_ref().map_or(now, |earlier| earlier.since), uids };
    let (order, total) = (first.order(&progress.uids), targets.len());
    earlier.iter().try_for_each(|earlier| say_resuming(earlier.since, order.len(), total))?;
    if options.dry_run {
        for (index, (turn, pod)) in order.iter().enumerate() {
            say_turn(total - order.len() + index, total, &pod.name, *turn)?;
        }
        return say(&format!("The quorum is {}. Nothing was evicted.", first.status.quorum));
    }
    cluster.annotate(name, RollProgress::KEY, Some(&progress.encode())).await?;
    let roll = Roll { cluster: &cluster, name, options, uids: &progress.uids, total };
    let rolled = roll.run(&targets).await;
    let withdrawn = cluster.annotate(name, StopRequest::KEY, None).await;
    rolled.and(withdrawn)?;
    cluster.annotate(name, RollProgress::KEY, None).await?;
    say(&format!("Restarted {}.", targets.iter().join(", ")))
}

struct Roll<'a> {
    cluster: &'a Cluster,
    name: &'a str,
    options: &'a Options,
    uids: &'a BTreeSet<String>,
    total: usize,
}

impl Roll<'_> {
    async fn run(&self, targets: &BTreeSet<String>) -> Result<(), Failure> {
        while let Some(pod) = self.evict_next().await? {
            let mut patience = Patience::new(self.options.wait);
            self.await_return(&pod, &mut patience).await?;
            say(&format!("  Trusted again after {}.", patience.elapsed()))?;
        }
        // Someone else may have stopped the last one.
        for pod in targets {
            self.await_return(pod, &mut Patience::new(self.options.wait)).await?;
        }
        Ok(())
    }

    /// The API server may be away for a moment, as in its own upgrade.
    async fn state(&self, patience: &mut Patience) -> Result<State, Failure> {
        loop {
            match State::read(self.cluster, self.name).await {
                Ok(state) => return Ok(state),
                Err(problem) => patience.wait(&format!("Will try again: {problem}."), ASK_AGAIN, AGAIN).await?,
            }
        }
    }

    /// Gives the pod's name, or `None` when all have been replaced.
    async fn evict_next(&self) -> Result<Option<String>, Failure> {
        let mut patience = Patience::new(self.options.wait);
        loop {
            let state = self.state(&mut patience).await?;
            let order = state.order(self.uids);
            let Some(&(turn, pod)) = order.first() else { return Ok(None) };
            let Err(why) = self.ask_and_evict(pod).await? else {
                say_turn(self.total - order.len(), self.total, &pod.name, turn)?;
                return Ok(Some(pod.name.clone()));
            };
            let advice = format!(
                "{} shows what is wrong. {AGAIN} To pass over an awaited member that will not come back, first \
                 annotate the resource with {ALLOW_DISRUPTION}=true.",
                self.status_command()
            );
            patience.wait(&format!("{} may not stop. {why}", pod.name), ASK_AGAIN, &advice).await?;
        }
    }

    /// The inner error says what to wait for.
    async fn ask_and_evict(&self, pod: &Pod) -> Result<Result<(), String>, Failure> {
        let asked = (Instant::now(), Timestamp::now());
        let id = format!("{:x}-{}", asked.1.as_nanosecond(), std::process::id());
        let request = StopRequest { id, uid: pod.uid.clone(), allows_outage: self.options.allow_outage };
        self.cluster.annotate(self.name, StopRequest::KEY, Some(&request.encode())).await?;
        let answer = loop {
            tokio::time::sleep(POLL).await;
            let resource = self.cluster.ensemble(self.name).await.ok();
            let answer = resource.as_ref().and_then(|it| it.status.as_ref()?.stop_answer.clone());
            // The monotonic clock stands still while a laptop sleeps.
            let is_late = asked.0.elapsed().max(Timestamp::now().duration_since(asked.1).unsigned_abs()) > PERMISSION;
            match answer.filter(|answer| answer.request == request.id) {
                _ if is_late => return Ok(Err("No controller answers. It must run, with this release's CRD.".into())),
                Some(answer) => break answer,
                None if resource.is_some_and(|it| StopRequest::of(&it).as_ref() != Some(&request)) => {
                    return Ok(Err("Another roll has asked first.".to_owned()));
                }
                None => {}
            }
        };
        match answer.refusal {
            Some(why) if answer.indispensable => {
                Err(failure(&format!("{} may not stop. {why} {ALLOW_OUTAGE}", pod.name)))
            }
            Some(why) => Ok(Err(why)),
            None => self.evict(pod).await,
        }
    }

    async fn evict(&self, pod: &Pod) -> Result<Result<(), String>, Failure> {
        let pods =
            Api::<k8s_openapi::api::core::v1::Pod>::namespaced(self.cluster.client.clone(), &self.cluster.namespace);
        let (params, request) = (PostParams::default(), eviction(&pod.name, &pod.uid));
        match bounded(4 * CALL_TIMEOUT, pods.create_subresource::<_, Value>("eviction", &pod.name, &params, &request))
            .await
        {
            Err(error) if matches!(error.code(), Some(400 | 403 | 422)) => {
                Err(failure(&format!("cannot evict {}: {error}", pod.name)))
            }
            evicted => Ok(evicted.map(drop).map_err(|error| format!("Its eviction failed: {error}"))),
        }
    }

    /// The controller clears the record once the member is trusted on a new pod.
    async fn await_return(&self, name: &str, patience: &mut Patience) -> Result<(), Failure> {
        loop {
            let state = self.state(patience).await?;
            let (pod, member) = (state.pods().find(|pod| pod.name == name), state.member(name));
            let why = match pod {
                Some(pod) if pod.terminating || self.uids.contains(&pod.uid) => {
                    "Waiting for the pod to stop.".to_owned()
                }
                _ if !state.is_recorded(name) && (pod.is_some() || member.is_none_or(|it| !it.wanted)) => return Ok(()),
                None => "Waiting for a new pod.".to_owned(),
                Some(_) => {
                    let cause = member.and_then(|member| member.cause.as_deref()).unwrap_or_default();
                    format!("Waiting for {name} to be trusted. {cause}").trim_end().to_owned()
                }
            };
            let advice =
                format!("Read its log, and {}. No other pod has been evicted since. {AGAIN}", self.status_command());
            patience.wait(&why, 2 * POLL, &advice).await?;
        }
    }

    fn status_command(&self) -> String {
        format!("`zk-autopilot status {} -n {}`", self.name, self.cluster.namespace)
    }
}
