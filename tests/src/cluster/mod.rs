//! A real Kubernetes API server, with RBAC, on a real etcd. Nothing else of Kubernetes runs unless a test starts it.

mod credentials;
mod kubelet;
mod nodes;
mod reuse;
mod servers;
mod workload;

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::api::{GetParams, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client};
use tokio::time::timeout;

pub use kubelet::Kubelet;
pub use nodes::Nodes;

use crate::process::{self, Output, Process};
use crate::scratch::Scratch;
use crate::subnet::Subnet;
use crate::wait::PATIENCE;
use crate::{Job, eventually_ok, exposition, http, locate};

/// The values of the `verb` label. RBAC's `create` is `POST` here, `update` is `PUT`, and a server-side apply is `APPLY`.
const VERBS: &[&str] = &["GET", "LIST", "WATCH", "POST", "PUT", "PATCH", "APPLY", "DELETE"];

/// Dropping the cluster kills its servers.
pub struct Cluster {
    // Fields are dropped in order: the processes must go before their files and their addresses.
    apiserver: Mutex<Process>,
    _etcd: Process,
    address: SocketAddr,
    client: Client,
    kubeconfig: PathBuf,
    dir: Scratch,
    _subnet: Subnet,
}

impl Cluster {
    /// Returns when the API server is ready.
    pub async fn start() -> Self {
        let (dir, subnet) = (Scratch::new("cluster"), Subnet::claim());
        let address = SocketAddr::from((subnet.ip(1), servers::API_PORT));
        let etcd_address = SocketAddr::from((subnet.ip(1), servers::ETCD_PORT));
        let etcd = servers::etcd(&dir, etcd_address);
        let kubeconfig = credentials::write(&dir, address).expect("cannot make the cluster's certificates");
        let client = connect(&kubeconfig).await;
        eventually_ok("etcd to be healthy", async || {
            etcd.assert_running("etcd");
            match http::request(etcd_address, "GET", "/health", &[], "").await {
                Ok((200, _)) => Ok(()),
                other => Err(format!("{other:?}")),
            }
        })
        .await;
        let apiserver = Mutex::new(servers::apiserver(&dir, address));
        let cluster = Self { apiserver, _etcd: etcd, address, client, kubeconfig, dir, _subnet: subnet };
        cluster.await_ready().await;
        cluster
    }

    /// An administrator's client.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// Of the API server.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// An administrator's kubeconfig.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// A kubeconfig with the rights and the namespace of a service account, which must exist.
    pub async fn kubeconfig_for(&self, namespace: &str, service_account: &str) -> PathBuf {
        let accounts = Api::<ServiceAccount>::namespaced(self.client(), namespace);
        // The default of an hour is shorter than a long run of random faults.
        let (params, mut request) = (PostParams::default(), TokenRequest::default());
        request.spec.expiration_seconds = Some(365 * 24 * 3600);
        let what = format!("get a token for {namespace}/{service_account}");
        let reply = must(&what, accounts.create_token_request(service_account, &params, &request)).await;
        let token = reply.status.expect("a granted token request has a status").token;
        credentials::kubeconfig(&self.dir, self.address, &format!("{namespace}.{service_account}"), namespace, &token)
    }

    /// Runs kubectl as an administrator. Blocks the thread.
    pub fn kubectl(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, stdin: Option<&str>) -> Output {
        let mut command = process::command(locate("kubernetes", "KUBECTL"), self.dir.path());
        command.env("KUBECONFIG", &self.kubeconfig).args(args);
        process::run(command, stdin)
    }

    /// Starts kubectl as an administrator.
    pub fn start_kubectl(&self, args: &str) -> Job {
        Job::start(
            locate("kubernetes", "KUBECTL"),
            args.split(' '),
            &[("KUBECONFIG", &self.kubeconfig.to_string_lossy())],
        )
    }

    /// Starts these controllers of the real controller manager, each under its own service account.
    pub fn start_controllers(&self, controllers: &str) -> Job {
        let args = [
            &format!("--kubeconfig={}", self.kubeconfig.display()),
            &format!("--controllers={controllers}"),
            "--use-service-account-credentials",
            "--leader-elect=false",
            "--secure-port=0",
        ];
        Job::start(locate("kubernetes", "KUBE_CONTROLLER_MANAGER"), args, &[])
    }

    /// Applies manifests, and panics if any is refused. Returns when the CRDs among them can be used.
    pub fn apply(&self, yaml: &str) {
        let applied = self.kubectl(["apply", "--filename=-", "--output=name"], Some(yaml));
        assert!(applied.success, "kubectl apply failed: {}", applied.stderr);
        for crd in applied.stdout.lines().filter(|name| name.starts_with("customresourcedefinition.")) {
            let waited = self.kubectl(["wait", "--for=condition=Established", "--timeout=50s", crd], None);
            assert!(waited.success, "{crd} was not established: {}", waited.stderr);
        }
    }

    /// Kills the API server. etcd keeps its data.
    pub fn stop_apiserver(&self) {
        self.apiserver().kill();
    }

    /// Starts the API server again at the same address, and waits until it is ready.
    pub async fn start_apiserver(&self) {
        self.stop_apiserver();
        *self.apiserver() = servers::apiserver(&self.dir, self.address);
        self.await_ready().await;
    }

    /// Sends SIGSTOP. The API server still accepts connections, and never answers.
    pub fn freeze_apiserver(&self) {
        self.apiserver().freeze();
    }

    pub fn thaw_apiserver(&self) {
        self.apiserver().thaw();
    }

    /// How many such requests the API server has answered since it last started, from anyone and with any outcome.
    ///
    /// `resource` is the plural, and `subresource` is empty for the object itself. The verbs are `GET`, `LIST`,
    /// `WATCH`, `POST`, `PUT`, `PATCH`, `APPLY` and `DELETE`.
    pub async fn requests(&self, resource: &str, subresource: &str, verbs: &[&str]) -> u64 {
        let text = must("read the API server's metrics", self.get("/metrics")).await;
        let count = |verb: &&str| {
            // A misspelt verb would count nothing, and so pass any test that expects no requests.
            assert!(VERBS.contains(verb), "the API server counts no verb {verb}; it has {VERBS:?}");
            let labels = [("resource", resource), ("subresource", subresource), ("verb", verb)];
            exposition::sum(&text, "apiserver_request_total", &labels).unwrap_or_default() as u64
        };
        verbs.iter().map(count).sum()
    }

    /// How many requests that write the API server has answered: for Leases, and for anything else.
    pub async fn writes(&self) -> (u64, u64) {
        let text = must("read the API server's metrics", self.get("/metrics")).await;
        let count = |labels: &[_]| {
            let of = |verb| exposition::sum(&text, "apiserver_request_total", &[labels, &[("verb", verb)]].concat());
            ["POST", "PUT", "PATCH", "APPLY", "DELETE"].into_iter().filter_map(of).sum::<f64>() as u64
        };
        let leases = count(&[("resource", "leases")]);
        (leases, count(&[]) - leases)
    }

    async fn await_ready(&self) {
        eventually_ok("the API server to be ready", async || {
            self.apiserver().assert_running("kube-apiserver");
            self.get("/readyz").await.map_err(|error| error.to_string())?;
            // The server creates this namespace in the background, and may be ready before it has.
            self.get("/api/v1/namespaces/default").await.map_err(|error| error.to_string())
        })
        .await;
    }

    async fn get(&self, path: &str) -> kube::Result<String> {
        let (parent, name) = path.rsplit_once('/').expect("the path is absolute");
        let request = kube::core::Request::new(parent).get(name, &GetParams::default());
        self.client.request_text(request.map_err(kube::Error::BuildRequest)?).await
    }

    fn apiserver(&self) -> MutexGuard<'_, Process> {
        self.apiserver.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn connect(kubeconfig: &Path) -> Client {
    let kubeconfig = Kubeconfig::read_from(kubeconfig).expect("cannot read the lab's kubeconfig");
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
    let mut config = config.expect("the lab's kubeconfig is invalid");
    // kube takes a proxy from the environment, even for loopback.
    config.proxy_url = None;
    // A refusal with status 429 is an answer.
    config.default_retry = false;
    Client::try_from(config).expect("cannot build a Kubernetes client")
}

/// kube has no timeout of its own.
async fn must<T>(what: &str, request: impl Future<Output = kube::Result<T>>) -> T {
    match timeout(PATIENCE, request).await {
        Ok(Ok(reply)) => reply,
        Ok(Err(error)) => panic!("cannot {what}: {error}"),
        Err(_) => panic!("cannot {what}: no answer within {PATIENCE:?}"),
    }
}
