//! A recovery's steps on pods.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use super::objects::reader_name;
use super::readers::{Readers, node_of, settled};
use crate::layers::cli::cluster::Cluster;
use crate::layers::cli::recover::request::{Place, Query, Request, Route, decode};
use crate::layers::cli::recover::text::{Voice, identity};
use crate::layers::crd::RECOVERY;
use crate::layers::k8s::workload::{SetFacts, pravega, solr};
use crate::layers::k8s::{CALL_TIMEOUT, bounded};
use crate::layers::local::Files;
use crate::layers::recovery::{Change, Changed, Conclusion, Declared, Disk, Record, Site, State};

pub struct Pods<'a> {
    pub cluster: &'a Cluster,
    pub resource: String,
    pub readers: &'a Readers,
    pub members: Vec<Declared>,
    pub files: Files,
    /// Nothing is then certain about what a quorum has acknowledged.
    pub are_voters_guessed: bool,
    pub route: Route,
    /// The pods whose volumes can be read.
    pub with_volumes: RefCell<Vec<String>>,
    /// Why those of others cannot. The rest have none.
    pub faults: BTreeMap<String, String>,
    /// Of the ZookeeperCluster.
    pub pravega_replicas: Option<u32>,
    pub solr_cloud: Option<String>,
    pub announced: Cell<bool>,
    pub voice: Voice,
}

impl Pods<'_> {
    fn facts(&self) -> &SetFacts {
        &self.readers.templates.facts
    }

    fn sets(&self) -> Api<StatefulSet> {
        Api::namespaced(self.cluster.client.clone(), &self.cluster.namespace)
    }

    fn ordinal(&self, pod: &str) -> Result<u32, String> {
        self.facts().ordinal(pod).ok_or_else(|| format!("{pod} is no pod of StatefulSet {}.", self.facts().name))
    }

    /// As they are now.
    async fn ordinals(&self) -> Result<Range<u32>, String> {
        let set = bounded(CALL_TIMEOUT, self.sets().get(&self.facts().name)).await;
        Ok(SetFacts::of(&set.map_err(|error| format!("Cannot read the StatefulSet: {error}."))?).ordinals)
    }

    fn has_volumes(&self, pod: &str) -> bool {
        self.with_volumes.borrow().iter().any(|it| it == pod)
    }

    /// The person may have no route to the pods, so a reader asks them.
    async fn ask(&self, query: Query) -> Result<Value, String> {
        let mut route = self.route.clone();
        for Declared { name, address, .. } in &self.members {
            let ip = self.readers.get(name).await?.and_then(|pod| self.facts().pod(&pod)?.1.pod.ip);
            route.members.push((name.clone(), address.to_string(), ip));
        }
        let reader = self.with_volumes.borrow().first().cloned().ok_or("No volume can be read.")?;
        self.readers.request(&reader, &Request::Ask(Box::new(route), query)).await
    }

    async fn stop(&self, name: &str) -> Result<(), String> {
        let Some(pod) = self.readers.get(name).await? else { return Ok(()) };
        self.readers.delete(&pod).await?;
        self.readers.until(name, "go", async |now: Option<Pod>| Ok(now.is_none_or(|it| it.uid() != pod.uid()))).await
    }

    /// Returns once the pod has a node.
    async fn schedule(&self, name: &str) -> Result<(), String> {
        let (ordinal, templates, params) = (self.ordinal(name)?, &self.readers.templates, PostParams::default());
        if !self.ordinals().await?.contains(&ordinal) {
            return Err("Something has lowered the replicas, so that it may not run. Pause what sets them, such as a \
                        GitOps sync or an operator, and raise them again."
                .to_owned());
        }
        let claims = Api::namespaced(self.cluster.client.clone(), &self.cluster.namespace);
        let has_node = async |pod: Option<Pod>| {
            if pod.is_none() && self.facts().ordered {
                for claim in templates.claims(name) {
                    settled("make its claim", bounded(CALL_TIMEOUT, claims.create(&params, &claim)).await)?;
                }
                let pod = templates.member_pod(ordinal);
                settled("make its pod", bounded(CALL_TIMEOUT, self.readers.pods.create(&params, &pod)).await)?;
            }
            Ok(pod.is_some_and(|pod| node_of(&pod).is_some() && pod.metadata.deletion_timestamp.is_none()))
        };
        self.readers.until(name, "get a node", has_node).await
    }

    async fn start(&self, name: &str) -> Result<(), String> {
        self.schedule(name).await?;
        // A reader on another node would keep the volumes from it. The next request starts one beside it.
        match self.readers.get(&reader_name(name)).await?.zip(self.readers.get(name).await?) {
            Some((reader, pod)) if node_of(&reader) != node_of(&pod) => self.readers.delete(&reader).await,
            _ => Ok(()),
        }
    }
}

impl Site for Pods<'_> {
    fn members(&self) -> &[Declared] {
        &self.members
    }

    async fn probe(&self) -> Result<Vec<State>, String> {
        decode(self.ask(Query::Probe).await?)
    }

    async fn inspect(&self, member: &str) -> Result<Disk, String> {
        if !self.has_volumes(member) {
            return self.faults.get(member).cloned().map_or(Ok(Disk { is_absent: true, ..Disk::default() }), Err);
        }
        let mut disk: Disk =
            decode(self.readers.request(member, &Request::Inspect(Place::Pod(self.files.clone()))).await?)?;
        disk.may_have_forgotten |= self.are_voters_guessed;
        let statuses = self.readers.get(member).await?.and_then(|pod| pod.status?.container_statuses);
        let server = statuses.into_iter().flatten().find(|status| status.name == self.facts().container);
        Ok(Disk { is_running: server.is_some_and(|it| it.state.is_some_and(|state| state.running.is_some())), ..disk })
    }

    async fn change(&self, member: &str, record: &Record, change: Change) -> Result<Changed, String> {
        if !self.has_volumes(member) {
            // The scheduler chooses where new volumes are made, and must go by the member's own affinities.
            self.schedule(member).await?;
            self.with_volumes.borrow_mut().push(member.to_owned());
        }
        let request = Request::Change(Place::Pod(self.files.clone()), record.clone().into(), change.clone());
        let changed: Changed = decode(self.readers.request(member, &request).await?)?;
        match change {
            Change::Stop if changed.is_held => self.stop(member).await?,
            Change::Start => self.start(member).await?,
            _ => {}
        }
        Ok(changed)
    }

    async fn write_through(&self, members: &[String]) -> Result<(), String> {
        decode(self.ask(Query::WriteThrough(members.to_vec())).await?)
    }

    async fn add(&self, line: &str) -> Result<(), String> {
        decode(self.ask(Query::Add(line.to_owned())).await?)
    }

    /// pravega's operator writes `CLUSTER_SIZE` only for a resize of its own. Left too low, it would make each pod
    /// above it leave the config as it stops.
    async fn conclude(&self, members: &[String], record: &Record) -> Result<Conclusion, String> {
        let (size, path) = (self.ordinals().await?.len(), format!("/zookeeper-operator/{}", self.facts().name));
        let is_resized = self.pravega_replicas.is_some_and(|wanted| wanted as usize <= size);
        let znode = is_resized.then(|| (path, format!("CLUSTER_SIZE={size}")));
        decode(
            self.ask(Query::Conclude {
                members: members.to_vec(),
                record: record.clone().into(),
                by: identity(),
                znode,
            })
            .await?,
        )
    }

    /// pravega's operator does not resize without a quorum, and would undo a resize that its resource does not ask for.
    async fn scale(&self, up_to: &str) -> Result<(), String> {
        let (Cluster { client, namespace }, name, params) = (self.cluster, &self.facts().name, PatchParams::default());
        let count = self.ordinal(up_to)?.saturating_sub(self.facts().ordinals.start) + 1;
        let refused = |error| format!("Cannot raise the replicas: {error}.");
        let replicas = json!({"spec": {"replicas": count}});
        if self.pravega_replicas.is_some_and(|now| now < count) {
            let of_solr =
                self.solr_cloud.iter().map(|cloud| (solr::clouds(client, namespace), cloud, solr::resize(count)));
            for (api, name, patch) in of_solr.chain([(pravega::clusters(client, namespace), name, replicas.clone())]) {
                bounded(CALL_TIMEOUT, api.patch(name, &params, &Patch::Merge(patch))).await.map_err(refused)?;
            }
        }
        if self.ordinals().await?.len() >= count as usize {
            return Ok(());
        }
        bounded(CALL_TIMEOUT, self.sets().patch_scale(name, &params, &Patch::Merge(replicas)))
            .await
            .map(drop)
            .map_err(refused)
    }

    async fn announce(&self, id: Option<&str>) -> Result<(), String> {
        if self.announced.replace(id.is_some()) && id.is_some() {
            return Ok(());
        }
        self.cluster.annotate(&self.resource, RECOVERY, id).await.map_err(|failure| format!("{failure}."))
    }

    fn say(&self, text: &str) {
        self.voice.say(text);
    }
}
