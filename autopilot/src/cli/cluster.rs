//! The flags and the calls of the subcommands that a person runs against a cluster.

use std::path::PathBuf;
use std::time::Duration;

use kube::api::{ListParams, ObjectList, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource};
use serde::de::DeserializeOwned;
use zk_exporter::process::Failure;

use super::flags::object_name;
use super::terminal::failure;
use crate::layers::crd::ZookeeperEnsemble;
use crate::layers::k8s::{CALL_TIMEOUT, api, bounded, explain};

const LIST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// The resource's namespace. [default: the context's]
    #[arg(short, long, env = "ZK_AUTOPILOT_NAMESPACE", value_name = "NS", value_parser = object_name)]
    namespace: Option<String>,
    /// The kubeconfig context to use. [default: the current one]
    #[arg(long, env = "ZK_AUTOPILOT_CONTEXT", value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file to use. [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, env = "ZK_AUTOPILOT_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

pub struct Cluster {
    pub client: Client,
    pub namespace: String,
}

impl ClusterFlags {
    pub async fn connect(self) -> Result<Cluster, Failure> {
        let unusable = |error: &dyn std::fmt::Display| Failure::Runtime(format!("no usable kubeconfig: {error}"));
        let options = KubeConfigOptions { context: self.context, ..KubeConfigOptions::default() };
        let config = match self.kubeconfig {
            Some(file) => {
                let kubeconfig = Kubeconfig::read_from(file).map_err(|error| unusable(&error))?;
                Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(|error| unusable(&error))?
            }
            None if options.context.is_some() => Config::from_kubeconfig(&options).await.map_err(|it| unusable(&it))?,
            None => Config::infer().await.map_err(|error| unusable(&error))?,
        };
        let namespace = self.namespace.unwrap_or_else(|| config.default_namespace.clone());
        Ok(Cluster { client: api::client(config).map_err(|error| unusable(&explain(&error)))?, namespace })
    }
}

impl Cluster {
    pub fn ensembles(&self) -> Api<ZookeeperEnsemble> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    pub async fn ensemble(&self, name: &str) -> Result<ZookeeperEnsemble, Failure> {
        bounded(CALL_TIMEOUT, self.ensembles().get(name)).await.map_err(|error| {
            failure(&format!("cannot read ZookeeperEnsemble {name} in namespace {}: {error}", self.namespace))
        })
    }

    /// `None` takes the annotation off.
    pub async fn annotate(&self, name: &str, key: &str, value: Option<&str>) -> Result<(), Failure> {
        let patch = Patch::Merge(serde_json::json!({"metadata": {"annotations": {key: value}}}));
        let patched = bounded(CALL_TIMEOUT, self.ensembles().patch(name, &PatchParams::default(), &patch)).await;
        patched
            .map(drop)
            .map_err(|error| failure(&format!("cannot annotate {name} in namespace {}: {error}", self.namespace)))
    }

    /// The objects of one kind, here or everywhere. `None` if the cluster does not know the kind.
    pub async fn list<K>(&self, kind: &K::DynamicType, everywhere: bool) -> Result<Option<Vec<K>>, Failure>
    where
        K: Resource + Clone + DeserializeOwned + std::fmt::Debug,
    {
        let path = K::url_path(kind, (!everywhere).then_some(self.namespace.as_str()));
        let unlisted = |error: &dyn std::fmt::Display| failure(&format!("cannot list {}: {error}", K::plural(kind)));
        let request = kube::core::Request::new(path).list(&ListParams::default()).map_err(|error| unlisted(&error))?;
        // Rights are checked before the kind is looked up. Anyone may ask which kinds there are.
        let is_unknown = async || {
            let served = bounded(CALL_TIMEOUT, self.client.list_api_group_resources(&K::api_version(kind))).await;
            served.is_err_and(|error| error.code() == Some(404))
        };
        match bounded(LIST_TIMEOUT, self.client.request::<ObjectList<K>>(request)).await {
            Ok(list) => Ok(Some(list.items)),
            Err(error) if error.code() == Some(404) || (error.code() == Some(403) && is_unknown().await) => Ok(None),
            Err(error) => Err(unlisted(&error)),
        }
    }
}
