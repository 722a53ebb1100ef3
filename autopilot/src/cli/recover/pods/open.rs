//! From a resource's name to its members' volumes.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools;
use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use kube::api::ListParams;
use kube::{Api, Resource, ResourceExt};
use zk_exporter::process::Failure;

use super::objects::Templates;
use super::readers::Readers;
use super::rights::{PRAVEGA, SOLR, require_rights};
use super::site::Pods;
use super::volumes::Volumes;
use crate::layers::cli::cluster::Cluster;
use crate::layers::cli::recover::approval::{Choices, recover};
use crate::layers::cli::recover::request::{Request, Route, decode};
use crate::layers::cli::terminal::failure;
use crate::layers::crd::{RECOVERY, ZookeeperEnsemble};
use crate::layers::k8s::workload::read_workload;
use crate::layers::k8s::{CALL_TIMEOUT, Layout as SetLayout, SecretData, bounded, read_secret};
use crate::layers::local::Layout;

/// Where the controller is usually installed. Others may make a Deployment with its label anywhere else.
const HOME: &str = "zk-autopilot";

pub struct Options {
    pub gone: Vec<String>,
    pub image: Option<String>,
    pub timeout: Duration,
}

pub async fn recover_pods(cluster: Cluster, name: &str, options: Options, choices: Choices) -> Result<(), Failure> {
    let resource = cluster.ensemble(name).await?;
    let listed = || failure(&format!("{name} lists its members, so they are on hosts; give --members and --via"));
    let set_name = resource.spec.set_name().ok_or_else(listed)?;
    let (workload, pravega) = read_workload(&cluster.client, &cluster.namespace, &resource.spec).await;
    let solr_cloud = pravega.iter().flatten().find_map(|it| it.solr_cloud.clone());
    let owners = [(resource.spec.pravega.is_some(), PRAVEGA), (solr_cloud.is_some(), SOLR)];
    let owners = owners.into_iter().filter_map(|(is_there, owner)| is_there.then_some(owner));
    require_rights(&cluster, owners).await.map_err(|why| failure(&why))?;
    let set = SetLayout::of(&resource.spec, &workload, &pravega).map_err(|wait| failure(&wait.message))?;
    let set = set.ok_or_else(listed)?;

    let sets = Api::<StatefulSet>::namespaced(cluster.client.clone(), &cluster.namespace);
    let object = bounded(CALL_TIMEOUT, sets.get(set_name)).await;
    let templates = Templates {
        set: object.map_err(|error| failure(&format!("cannot read StatefulSet {set_name}: {error}")))?,
        facts: set.workload.set.clone(),
        image: match options.image.clone() {
            Some(image) => image,
            None => controllers_image(&cluster).await?,
        },
        owner: resource.owner_ref(&()),
    };
    if templates.mount_paths().is_empty() {
        return Err(failure(
            "the members' data is on no claim from volumeClaimTemplates, so a pod that stops may lose it. Copy it out \
             of the pods that run, and restart none",
        ));
    }
    if templates.facts.is_being_deleted {
        return Err(failure(&format!("StatefulSet {set_name} is being deleted. Have it made again first")));
    }
    let pods = Api::namespaced(cluster.client.clone(), &cluster.namespace);
    let readers = Readers { pods, templates, user: Default::default(), wait: choices.wait };
    let outcome = async {
        let site = Box::pin(open(&cluster, &resource, &set, &readers, &options, &choices)).await;
        recover(&Pods { solr_cloud, ..site.map_err(|why| failure(&why))? }, &choices).await
    };
    let outcome = Box::pin(outcome).await;

    // Another person's run may be using the readers.
    let recovery = cluster.ensemble(name).await.ok().and_then(|it| it.annotations().get(RECOVERY).cloned());
    match recovery {
        Some(id) => choices.voice.say(&format!(
            "The controller stands by for recovery {id}, and the pods that read the volumes are left for it. If it is \
             not to be finished: kubectl annotate -n {} zke {name} {RECOVERY}-",
            cluster.namespace
        )),
        None => readers.remove_all().await.unwrap_or_else(|why| choices.voice.say(&why)),
    }
    outcome
}

async fn open<'a>(
    cluster: &'a Cluster,
    resource: &'a ZookeeperEnsemble,
    set: &'a SetLayout<'a>,
    readers: &'a Readers,
    Options { gone, timeout, .. }: &Options,
    choices: &Choices,
) -> Result<Pods<'a>, String> {
    let (workload, templates) = (set.workload, &readers.templates);
    let claims = workload.claims.iter().map(|((ordinal, _), claim)| (*ordinal, claim)).into_group_map();
    let request = Request::FindLayout(templates.mount_paths());
    let search = async |ordinal: u32| {
        let found = match claims[&ordinal].iter().find(|claim| claim.terminating) {
            Some(claim) => Err(format!(
                "Claim {} is being deleted. To keep its data, set its volume's reclaim policy to Retain. Then delete \
                 the pod.",
                claim.name
            )),
            None => readers.request(&workload.set.pod_name(ordinal), &request).await.and_then(decode::<Option<Layout>>),
        };
        (ordinal, found)
    };
    let is_bound = |ordinal: &u32| claims[ordinal].iter().all(|claim| claim.volume.is_some());
    let is_read = |ordinal: &u32| is_bound(ordinal) && !gone.contains(&workload.set.pod_name(*ordinal));
    let found: BTreeMap<_, _> =
        join_all(claims.keys().copied().filter(is_read).map(search)).await.into_iter().collect();

    let layouts = found.iter().filter_map(|(ordinal, found)| Some((*ordinal, found.clone().ok()??))).collect();
    let volumes = Volumes { resource, templates, set, layouts };
    let faults = found.iter().filter_map(|(at, found)| Some((workload.set.pod_name(*at), found.clone().err()?)));
    let faults: BTreeMap<_, _> = faults.collect();
    let with_faults = |why| [why].into_iter().chain(faults.iter().map(|(pod, why)| format!("{pod}: {why}"))).join("\n");
    if templates.user().is_none() {
        readers.user.set(Some(volumes.layout().map_err(with_faults)?.owner));
    }
    let members = volumes.members(gone).map_err(with_faults)?;
    if let Some(stranger) = gone.iter().find(|name| members.iter().all(|member| member.name != **name)) {
        return Err(format!("--gone: {stranger:?} is none of {}", members.iter().map(|it| &it.name).join(", ")));
    }
    let spec = resource.spec.clone();
    let route = Route {
        members: Vec::new(),
        tls_secret: secret(cluster, spec.tls.as_ref().and_then(|tls| tls.secret_name.as_deref())).await?,
        digest_secret: secret(cluster, spec.credentials().map(|(name, _)| name)).await?,
        spec,
        timeout: *timeout,
    };
    let readable = found.iter().filter(|(_, found)| found.is_ok()).map(|(at, _)| workload.set.pod_name(*at));
    Ok(Pods {
        cluster,
        resource: resource.name_any(),
        readers,
        members,
        files: volumes.files()?,
        are_voters_guessed: volumes.are_voters_guessed()?,
        route,
        with_volumes: readable.collect::<Vec<_>>().into(),
        faults,
        pravega_replicas: set.pravega.as_ref().map(|pravega| pravega.replicas),
        solr_cloud: None,
        announced: Default::default(),
        voice: choices.voice,
    })
}

async fn secret(Cluster { client, namespace }: &Cluster, name: Option<&str>) -> Result<Option<SecretData>, String> {
    let Some(name) = name else { return Ok(None) };
    let secret = read_secret(&Api::namespaced(client.clone(), namespace), name).await;
    secret.map_err(|why| format!("cannot read Secret {name}: {why}"))
}

async fn controllers_image(cluster: &Cluster) -> Result<String, Failure> {
    let deployments = Api::<Deployment>::namespaced(cluster.client.clone(), HOME);
    let params = ListParams::default().labels("app.kubernetes.io/name=zk-autopilot");
    let found = bounded(CALL_TIMEOUT, deployments.list(&params)).await.into_iter().flatten();
    let mut images = found.filter_map(|it| it.spec?.template.spec?.containers.into_iter().next()?.image);
    images.next().ok_or_else(|| {
        Failure::Usage(format!(
            "the controller's Deployment is not in namespace {HOME}, or you may not see it there; give the image that \
             it runs with --image"
        ))
    })
}
