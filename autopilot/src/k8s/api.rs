//! Calls to the API server, none of which may hang.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Config, Resource};
use tokio::sync::Semaphore;
use zk_exporter::process::Failure;

use super::resource::StoredEnsemble;

pub const CALL_TIMEOUT: Duration = Duration::from_secs(5);

/// The API server gives up on a write after 34 s, so an eviction that has had no effect by then never will.
pub const REQUEST_LIFETIME: Duration = Duration::from_secs(35);

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("the API server did not answer in time")]
    Timeout,
    #[error("{}", explain(.0))]
    Kube(#[from] kube::Error),
}

impl ApiError {
    /// The HTTP status, if the server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Kube(kube::Error::Api(status)) => Some(status.code),
            _ => None,
        }
    }

    /// Whether someone else wrote or made the object first.
    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// Whether asking again would get the same answer.
    pub fn is_refusal(&self) -> bool {
        matches!(self.code(), Some(400 | 403 | 404 | 422))
    }
}

/// The server's own words, or else the root cause.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let refusal = causes.clone().find_map(|cause| match cause.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.message.trim().to_owned()),
        _ => None,
    });
    refusal.or_else(|| causes.last().map(ToString::to_string)).unwrap_or_default()
}

pub async fn bounded<T>(limit: Duration, call: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
    Ok(tokio::time::timeout(limit, call).await.map_err(|_| ApiError::Timeout)??)
}

/// Lets a few callers at a time through, in order. Each call takes a connection of its own, and its time limit should
/// not run while it waits.
#[derive(Clone)]
pub struct Queue(Arc<Semaphore>);

impl Queue {
    pub fn new(at_once: usize) -> Self {
        Self(Arc::new(Semaphore::new(at_once)))
    }

    /// The future of a call is large, so it is made only when its turn has come.
    pub async fn run<F: Future>(&self, calls: impl FnOnce() -> F) -> F::Output {
        let _turn = self.0.acquire().await;
        Box::pin(calls()).await
    }
}

pub async fn infer_config() -> Result<Config, Failure> {
    Config::infer().await.map_err(unusable)
}

pub fn connect_with(config: Config) -> Result<Client, Failure> {
    client(config).map_err(unusable)
}

fn unusable(error: impl std::fmt::Display) -> Failure {
    Failure::Runtime(format!("no usable Kubernetes configuration; run in a pod or set KUBECONFIG ({error})"))
}

pub fn client(mut config: Config) -> kube::Result<Client> {
    // Each caller has its own deadline and its own backoff, and a refusal with status 429 is an answer.
    config.default_retry = false;
    // As kubectl does.
    if let Some(proxy) = config.proxy_url.as_mut().filter(|proxy| proxy.scheme().is_none()) {
        *proxy = format!("http://{proxy}").parse().unwrap_or_else(|_| proxy.clone());
    }
    Client::try_from(config)
}

/// Of one namespace, or of all.
pub fn in_scope<K>(client: &Client, namespace: Option<&str>) -> Api<K>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
{
    namespace.map_or_else(|| Api::all(client.clone()), |namespace| Api::namespaced(client.clone(), namespace))
}

pub(super) fn ensembles(client: &Client, namespace: Option<&str>) -> Api<StoredEnsemble> {
    in_scope(client, namespace)
}
