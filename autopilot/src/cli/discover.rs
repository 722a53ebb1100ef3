//! `zk-autopilot discover`: a resource in `Observe` mode for each ZooKeeper that has none.

use std::collections::BTreeSet;
use std::io::Write;

use itertools::Itertools;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Container;
use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectMeta};
use zk_exporter::discover::DEFAULT_CLIENT_PORT;
use zk_exporter::process::{self, Failure};

use super::cluster::ClusterFlags;
use crate::layers::crd::ZookeeperEnsemble;
use crate::layers::k8s::workload::{Deployer, SetFacts, pravega};

#[derive(clap::Args)]
pub struct Flags {
    /// Look in every namespace.
    #[arg(short = 'A', long, env = "ZK_AUTOPILOT_ALL_NAMESPACES")]
    all_namespaces: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

struct Find {
    namespace: String,
    name: String,
    source: String,
    remark: Option<&'static str>,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let (cluster, everywhere) = (flags.cluster.connect().await?, flags.all_namespaces);
    let sets = cluster.list::<StatefulSet>(&(), everywhere).await?.unwrap_or_default();
    // The usual roles do not cover pravega's kind. Its StatefulSets have their ZookeeperClusters' names.
    let clusters = cluster.list::<DynamicObject>(&pravega::kind(), everywhere).await.ok().flatten().unwrap_or_default();
    let known = cluster.list::<ZookeeperEnsemble>(&(), everywhere).await?.unwrap_or_default();

    let finds = clusters.iter().map(|it| of_cluster(&it.metadata)).chain(sets.iter().filter_map(of_set));
    // Applying the output must never put a resource that exists back into Observe mode.
    let names = |it: &ZookeeperEnsemble| {
        [Some(it.name_any()), it.spec.set_name().map(str::to_owned)].map(|name| (it.namespace(), name))
    };
    let taken: BTreeSet<_> = known.iter().flat_map(names).collect();
    let (old, new): (Vec<_>, Vec<_>) = (finds.unique_by(|it| (it.namespace.clone(), it.name.clone())))
        .sorted_by_key(|it| (it.namespace.clone(), it.name.clone()))
        .partition(|it| taken.contains(&(Some(it.namespace.clone()), Some(it.name.clone()))));
    process::print(&new.iter().map(manifest).join("---\n"))?;

    let place = if everywhere { "any namespace".to_owned() } else { format!("namespace {}", cluster.namespace) };
    let skipped =
        old.iter().map(|it| format!("Left out {}/{}: a resource follows it or has its name.\n", it.namespace, it.name));
    let none = (old.is_empty() && new.is_empty()).then(|| format!("No ZooKeeper was found in {place}.\n"));
    _ = std::io::stderr().write_all(skipped.chain(none).join("").as_bytes());
    Ok(())
}

fn of_cluster(cluster: &ObjectMeta) -> Find {
    let name = cluster.name.clone().unwrap_or_default();
    Find {
        namespace: cluster.namespace.clone().unwrap_or_default(),
        source: format!("pravega: {{name: {name:?}}}"),
        name,
        remark: None,
    }
}

fn of_set(set: &StatefulSet) -> Option<Find> {
    let facts = SetFacts::of(set);
    let containers = &set.spec.as_ref()?.template.spec.as_ref()?.containers;
    containers.iter().find(|container| runs_zookeeper(container))?;
    let is_usual = |port: &i32| *port == i32::from(DEFAULT_CLIENT_PORT);
    let is_unusual = facts.client_port().is_none() && !facts.ports.values().any(is_usual);
    let named = if is_unusual { facts.ports.keys().find(|name| name.contains("client")) } else { None };
    let port = named.map(|name| format!(", clientPort: {name:?}"));
    let remark = match facts.deployer {
        Some(Deployer::Pravega) => return Some(of_cluster(&set.metadata)),
        Some(Deployer::Stackable) => Some(
            "Stackable: spec.repairs can work, and reconfigs cannot. Its port takes plaintext too. From 25.7 on, \
             spec.tls needs the Listener's address as serverName.",
        ),
        Some(Deployer::Bitnami) => Some(
            "Bitnami: spec.repairs can work, and reconfigs cannot. Add conf to fourlwCommandsWhitelist to compare the \
             configs.",
        ),
        None => None,
    };
    let source = format!("statefulSet: {{name: {:?}{}}}", facts.name, port.unwrap_or_default());
    Some(Find { namespace: set.namespace()?, name: facts.name, source, remark })
}

/// Kafka's and Solr's images hold a ZooKeeper too, so the ports count as well as the name.
fn runs_zookeeper(container: &Container) -> bool {
    let repository =
        container.image.as_deref().and_then(|image| image.split('@').next()?.rsplit('/').next()?.split(':').next());
    let is_named =
        repository.is_some_and(|it| it.contains("zookeeper") && !it.contains("exporter") && !it.contains("operator"));
    let has_port = |number| container.ports.iter().flatten().any(|port| port.container_port == number);
    is_named || has_port(DEFAULT_CLIENT_PORT.into()) || (has_port(2888) && has_port(3888))
}

/// Names are quoted, or one like `123` or `no` would not be text.
fn manifest(Find { namespace, name, source, remark }: &Find) -> String {
    format!(
        "{}apiVersion: zk-autopilot.dev/v1alpha1\nkind: ZookeeperEnsemble\nmetadata:\n  name: {name:?}\n  namespace: \
         {namespace:?}\nspec:\n  {source}\n  mode: Observe\n",
        remark.map(|remark| format!("# {remark}\n")).unwrap_or_default()
    )
}
