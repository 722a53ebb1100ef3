//! The command lines of etcd and the API server.

use std::net::SocketAddr;

use crate::locate;
use crate::process::{self, Process};
use crate::scratch::Scratch;

// Not the usual ports, which a real cluster on this machine would hold on every address.
pub(super) const API_PORT: u16 = 26443;
pub(super) const ETCD_PORT: u16 = 22379;

pub(super) fn etcd(dir: &Scratch, address: SocketAddr) -> Process {
    let (clients, peers) = (format!("http://{address}"), format!("http://{}:{}", address.ip(), address.port() + 1));
    let mut command = process::command(locate("kubernetes", "ETCD"), dir.path());
    command.current_dir(dir.path()).args([
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        // A lone member still waits out an election timeout before it serves.
        "--heartbeat-interval=20",
        "--election-timeout=200",
        &format!("--listen-client-urls={clients}"),
        &format!("--advertise-client-urls={clients}"),
        &format!("--listen-peer-urls={peers}"),
        &format!("--initial-advertise-peer-urls={peers}"),
        &format!("--initial-cluster=default={peers}"),
    ]);
    // etcd 3.4 refuses to start on Arm without this.
    if cfg!(target_arch = "aarch64") {
        command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    Process::start(command, &dir.join("etcd.log"))
}

pub(super) fn apiserver(dir: &Scratch, address: SocketAddr) -> Process {
    let mut command = process::command(locate("kubernetes", "KUBE_APISERVER"), dir.path());
    command.current_dir(dir.path()).args([
        &format!("--etcd-servers=http://{}:{ETCD_PORT}", address.ip()),
        &format!("--bind-address={}", address.ip()),
        &format!("--advertise-address={}", address.ip()),
        &format!("--secure-port={}", address.port()),
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
        "--service-account-key-file=service-accounts.pub",
        "--service-account-signing-key-file=service-accounts.key",
        "--service-cluster-ip-range=10.96.0.0/24",
        // An endpoint may not be a loopback address.
        "--endpoint-reconciler-type=none",
        // No controller manager runs to create the default service account, which this plugin wants for every pod.
        "--disable-admission-plugins=ServiceAccount",
        "--enable-priority-and-fairness=false",
        "--profiling=false",
        // With WatchList, plain watches fail on etcd 3.4. With an identity, the server renews a Lease of its own,
        // which would be counted among the product's.
        "--feature-gates=WatchList=false,APIServerIdentity=false",
    ]);
    // Collecting less often saves processor time at the start, which is scarcer here than memory.
    command.env("GOGC", "200");
    Process::start(command, &dir.join("kube-apiserver.log"))
}
