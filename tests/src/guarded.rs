//! An ensemble in a StatefulSet under Kubernetes' real StatefulSet controller, with the shipped webhook.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::install::{Install, NAMESPACE, condition};
use crate::{Builder, Ensemble, Job, Nodes, Program, Service, eventually_within};

const WEBHOOK: &str = include_str!("../../deploy/disruption-guard/webhook.yaml");
const SERVICE: &str = "service: {name: zk-autopilot, namespace: zk-autopilot, port: 443}";

/// The resource is `orders`, and the StatefulSet `zk`.
pub struct Guarded {
    // Fields are dropped in order: each goes before what it calls.
    pub replicas: Vec<Program>,
    pub nodes: Nodes,
    _manager: Job,
    pub service: Service,
    pub ensemble: Arc<Ensemble>,
    pub install: Install,
}

impl Guarded {
    /// With two replicas of the controller, which get `flags`. `spec` has the resource's further fields. Returns when
    /// the status is healthy, and the guard is up if it is on.
    pub async fn start(builder: Builder, spec: &str, flags: &str) -> Self {
        let mut this = Self::without_controller(builder).await;
        for _ in 0..2 {
            this.add_replica(&format!("--guard.webhook zk-autopilot-guard {flags}")).await;
        }
        this.apply(spec).await;
        this
    }

    pub async fn without_controller(builder: Builder) -> Self {
        let (install, ensemble) = tokio::join!(Install::without_crd(), builder.pods_of("zk").start());
        let (cluster, service, ensemble) = (&install.cluster, Service::start(), Arc::new(ensemble));
        let _manager = cluster.start_controllers("statefulset,clusterrole-aggregation");
        install.apply_crd();
        assert!(WEBHOOK.contains(SERVICE));
        cluster.apply(&WEBHOOK.replace(SERVICE, &format!("url: 'https://{}'", service.address())));
        let (labels, replicas) = (json!({"app": "zk"}), (1..).take_while(|&id| ensemble.is_running(id)).count());
        let mount = json!({"name": "data", "mountPath": std::env::temp_dir()});
        let container = json!({"name": "zookeeper", "image": "zookeeper", "volumeMounts": [mount]});
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
        let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        let spec = json!({
            "replicas": replicas, "serviceName": "zk-headless", "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": labels}, "template": template,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        });
        let metadata = json!({"name": "zk", "namespace": NAMESPACE});
        cluster.apply(
            &json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}).to_string(),
        );
        let nodes = Nodes::start(cluster, ensemble.clone());
        let this = Self { replicas: Vec::new(), nodes, _manager, service, ensemble, install };
        this.await_rollout().await;
        this
    }

    /// Returns when it is ready.
    pub async fn add_replica(&mut self, flags: &str) {
        let index = self.replicas.len() as u32;
        let flags = format!("--guard.listen-address {} {flags}", self.service.endpoint(index));
        let replica = self.install.controller(&format!("replica-{index}"), &flags).await;
        crate::eventually("a replica to be ready", async || (replica.get("/readyz").await.0 == 200).then_some(()))
            .await;
        self.replicas.push(replica);
    }

    /// Sets the resource's fields beside its source, and waits as [`Guarded::start`] does.
    pub async fn apply(&self, spec: &str) {
        self.install.apply("orders", &format!("statefulSet: {{name: zk}}, {spec}"));
        let is_on = spec.contains("Deny") || spec.contains("Warn");
        self.await_status("the guard as it should be", |status| {
            !is_on
                || (status["conditions"].to_string().contains("Guarded")
                    && condition(status, "Guarded").starts_with("True"))
        })
        .await;
        self.await_calm().await;
    }

    pub async fn await_status(&self, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.install.await_status("orders", what, wanted).await
    }

    /// Waits until every voter is trusted, and nothing is on record.
    pub async fn await_calm(&self) {
        self.await_status("every voter trusted, and no stop", |status| {
            let is_whole = status["quorum"] == "held" && status["healthyVoters"] == status["voters"];
            is_whole && status["stops"].is_null() && status["heldRollout"].is_null()
        })
        .await;
    }

    /// Waits until there are as many pods as replicas, all Ready and, unless it is `OnDelete`, of the latest revision.
    pub async fn await_rollout(&self) {
        eventually_within(3, "the rollout to end", async || {
            let set = self.install.get(format!("/apis/apps/v1/namespaces/{NAMESPACE}/statefulsets/zk")).await?;
            let (status, is_manual) = (&set["status"], set["spec"]["updateStrategy"]["type"] == "OnDelete");
            let is_full = |count: &str| status[count] == set["spec"]["replicas"];
            let is_done = is_full("replicas") && is_full("readyReplicas") && (is_manual || is_full("updatedReplicas"));
            if is_done && status["observedGeneration"] == set["metadata"]["generation"] {
                Ok(())
            } else {
                Err(status.to_string())
            }
        })
        .await;
    }

    /// `kubectl drain` of the node that this member is on.
    pub fn drain(&self, id: u32) -> Job {
        self.install.cluster.start_kubectl(&format!("drain node-{}", id - 1))
    }

    /// What the API server says to one eviction of this member's pod: its warnings, or its refusal.
    pub fn evict(&self, id: u32, is_dry_run: bool) -> Result<String, String> {
        let pod = format!("zk-{}", id - 1);
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
        let query = if is_dry_run { "?dryRun=All" } else { "" };
        let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/{pod}/eviction{query}");
        let output = self.install.cluster.kubectl(["create", "--raw", &path, "-f", "-"], Some(&eviction.to_string()));
        if output.success { Ok(output.stderr) } else { Err(output.stderr) }
    }

    /// Changes the replicas and the list of voters at once, as `helm upgrade` does. The error is the refusal.
    pub fn upgrade(&self, replicas: u32, voters: u32) -> Result<(), String> {
        let list = (1..=voters).map(|id| id.to_string()).collect::<Vec<_>>().join(" ");
        let patch =
            json!({"spec": {"replicas": replicas, "template": {"metadata": {"annotations": {"voters": list}}}}});
        let args = ["patch", "-n", NAMESPACE, "statefulset/zk", "--type=merge", "-p", &patch.to_string()];
        let output = self.install.cluster.kubectl(args, None);
        if output.success { Ok(()) } else { Err(output.stderr) }
    }

    /// `zk-autopilot roll orders` with these flags, as an administrator.
    pub fn roll(&self, flags: &str) -> Job {
        let kubeconfig = self.install.cluster.kubeconfig().to_string_lossy();
        let args = ["roll", "orders", "-n", NAMESPACE].into_iter().chain(flags.split_whitespace());
        Job::start(Program::path("zk-autopilot"), args, &[("KUBECONFIG", &kubeconfig)])
    }

    /// Restarts the member on a list of which the others are no majority. Its pod stays Ready.
    pub async fn strand(&self, id: u32) {
        self.nodes.between_rounds(|| self.ensemble.start_with(id, &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], &[]));
        crate::eventually("a member to answer", async || self.ensemble.word(id, "ruok").await).await;
    }

    /// Restarts the member on a list of so many voters.
    pub fn cure(&self, id: u32, voters: u32) {
        self.nodes.between_rounds(|| self.ensemble.start_with(id, &Vec::from_iter(1..=voters), &[]));
    }
}
