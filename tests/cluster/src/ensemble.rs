//! A running ensemble in a namespace of its own.

use serde_json::{Value, json};

use crate::namespace::Tenancy;
use crate::operator::{self, Operator};
use crate::originals::release_bitnami;
use crate::workload::{Deployer, IMAGE};
use crate::{Member, Namespace, Output, Resource, Workload, eventually, eventually_ok, items};

pub struct Ensemble {
    pub namespace: Namespace,
    pub(crate) port: u16,
    first_ordinal: u32,
    deployer: Deployer,
    // Dropped in this order, so that the operator stops before its namespace goes.
    operator: Option<Operator>,
    _tenancy: Tenancy,
}

impl Ensemble {
    /// Returns once every member votes and serves.
    pub fn start(scenario: &str, workload: Workload) -> Self {
        let ensemble = Self::launch(scenario, &workload);
        ensemble.await_size(workload.replicas);
        if let Some(operator) = &ensemble.operator {
            operator.await_cluster_size();
        }
        ensemble
    }

    /// Only makes the objects.
    pub fn launch(scenario: &str, workload: &Workload) -> Self {
        let tenancy = Tenancy::begin(scenario);
        let namespace = tenancy.0.clone();
        let Workload { port, first_ordinal, replicas, tag, ref deployer, .. } = *workload;
        let original = deployer.original();
        println!("{} runs on {}", namespace.name, original.as_deref().unwrap_or("the tests' own manifests"));
        let add_service = || namespace.kubectl(&["apply", "--filename", "tests/cluster/manifests/services.yaml"]).ok();
        match (deployer, &original) {
            (Deployer::Pravega(_), Some(_)) => {}
            (_, Some(chart)) => {
                add_service();
                release_bitnami(chart, &namespace, replicas, tag, &Value::Null).ok();
            }
            (_, None) => {
                add_service();
                namespace.apply(&workload.objects());
            }
        }
        let operator = match deployer {
            Deployer::Pravega(spec) => Some(Operator::start(&namespace, spec.clone(), tag)),
            _ => None,
        };
        Self { namespace, port, first_ordinal, deployer: deployer.clone(), operator, _tenancy: tenancy }
    }

    /// Makes the ZookeeperEnsemble, with short timers, and waits until it is reported healthy.
    pub fn entrust(&self, spec: Value) -> Resource {
        let resource = self.declare(spec);
        resource.await_healthy(self.replicas());
        resource
    }

    /// Only makes the ZookeeperEnsemble.
    pub fn declare(&self, mut spec: Value) -> Resource {
        spec[if self.operator.is_some() { "pravega" } else { "statefulSet" }]["name"] = json!("zk");
        Resource::create(&self.namespace, spec)
    }

    pub fn member(&self, ordinal: u32) -> Member {
        Member { namespace: self.namespace.clone(), port: self.port, pod: format!("zk-{ordinal}") }
    }

    /// Those that the StatefulSet asks for.
    pub fn members(&self) -> Vec<Member> {
        self.first(self.replicas())
    }

    fn first(&self, count: u32) -> Vec<Member> {
        (self.first_ordinal..self.first_ordinal + count).map(|ordinal| self.member(ordinal)).collect()
    }

    pub fn uids(&self) -> Vec<Value> {
        self.members().iter().map(Member::uid).collect()
    }

    pub fn volumes(&self) -> Vec<String> {
        self.members().iter().map(Member::volume).collect()
    }

    /// A member that does not lead, so that losing it causes no election.
    pub fn follower(&self) -> Member {
        self.in_mode("follower").expect("no member follows")
    }

    pub fn leader(&self) -> Member {
        self.in_mode("leader").expect("no member leads")
    }

    fn in_mode(&self, mode: &str) -> Option<Member> {
        self.members().into_iter().find(|member| member.mode().as_deref() == Some(mode))
    }

    pub fn stateful_set(&self) -> Value {
        self.namespace.get("apps/v1", "statefulsets/zk")
    }

    pub fn zookeeper_cluster(&self) -> Value {
        self.namespace.get(operator::API, operator::OBJECT)
    }

    pub fn replicas(&self) -> u32 {
        serde_json::from_value(self.stateful_set()["spec"]["replicas"].take()).expect("the StatefulSet has replicas")
    }

    /// Resizes as a person does without the autopilot: `kubectl scale`, or an edit of the ZookeeperCluster.
    pub fn resize(&self, replicas: u32) -> Output {
        self.resize_with(replicas, "--dry-run=none")
    }

    /// Scales three members down to one, and leaves the two their votes. Each must have a client: pravega's preStop
    /// waits 30 s for that, and then may or may not remove its member in time, so the server is ended meanwhile.
    pub fn scale_down_past_the_quorum(&self) {
        self.resize(1).ok();
        for member in [2, 1].map(|ordinal| self.member(ordinal)) {
            eventually(&format!("{} to go", member.pod), || {
                let pod = member.object();
                if !pod["metadata"]["deletionTimestamp"].is_null() {
                    member.kill_server();
                }
                pod["metadata"]["uid"].is_null()
            });
        }
    }

    /// Asks the API server what it would say to [`Ensemble::resize`].
    pub fn try_resize(&self, replicas: u32) -> Output {
        self.resize_with(replicas, "--dry-run=server")
    }

    fn resize_with(&self, replicas: u32, dry_run: &str) -> Output {
        let (flag, patch) = (format!("--replicas={replicas}"), json!({"spec": {"replicas": replicas}}).to_string());
        match self.operator {
            None => self.namespace.kubectl(&["scale", "statefulset/zk", &flag, dry_run]),
            Some(_) => self.namespace.kubectl(&["patch", operator::OBJECT, "--type=merge", "--patch", &patch, dry_run]),
        }
    }

    /// Changes the image to the one that most scenarios start on, in the deployer's own way.
    pub fn upgrade(&self) {
        match self.deployer {
            Deployer::None => {
                self.namespace.kubectl(&["set", "image", "statefulset/zk", &format!("zookeeper={IMAGE}:test")])
            }
            Deployer::Pravega(_) => {
                self.namespace.patch(operator::OBJECT, &json!({"spec": {"image": {"tag": "test"}}}))
            }
            Deployer::Bitnami => self.upgrade_release(self.replicas(), &Value::Null),
        }
        .ok();
    }

    /// Asks for a rollout that changes nothing. pravega's operator would undo `kubectl rollout restart`.
    pub fn restart(&self) {
        match self.operator {
            None => self.namespace.kubectl(&["rollout", "restart", "statefulset/zk"]),
            Some(_) => self.namespace.patch(operator::OBJECT, &json!({"spec": {"triggerRollingRestart": true}})),
        }
        .ok();
    }

    /// `helm upgrade` of Bitnami's chart, which changes the replicas and the server list at once. Of the other `values`
    /// the imitation knows `fourlwCommandsWhitelist` and `updateStrategy`.
    pub fn upgrade_release(&self, replicas: u32, values: &Value) -> Output {
        if let Some(chart) = self.deployer.original() {
            return release_bitnami(&chart, &self.namespace, replicas, "test", values);
        }
        let mut env = vec![json!({"name": "ZOO_SERVERS", "value": self.zoo_servers(replicas)})];
        let whitelist = values.get("fourlwCommandsWhitelist");
        env.extend(whitelist.map(|words| json!({"name": "ZOO_4LW_COMMANDS_WHITELIST", "value": words})));
        let container = json!({"name": "zookeeper", "image": format!("{IMAGE}:test"), "env": env});
        let spec = json!({
            "replicas": replicas, "updateStrategy": values["updateStrategy"],
            "template": {"spec": {"containers": [container]}},
        });
        self.namespace.kubectl(&["patch", "statefulset/zk", "--patch", &json!({"spec": spec}).to_string()])
    }

    /// The first pods, as Bitnami's chart lists them.
    pub fn zoo_servers(&self, count: u32) -> String {
        let server = |n| format!("zk-{n}.zk-headless.{}.svc.cluster.local:2888:3888::{}", self.namespace.name, n + 1);
        Vec::from_iter((0..count).map(server)).join(" ")
    }

    /// Waits until there are just so many pods, all Ready and serving, and the config has them as voters and no other.
    #[track_caller]
    pub fn await_size(&self, size: u32) {
        let members = self.first(size);
        let wanted: Vec<_> = members.iter().map(|member| member.pod.clone()).collect();
        // Under OrderedReady each pod takes its own time.
        for member in &members {
            eventually(&format!("{} to be Ready", member.pod), || member.is_ready());
        }
        eventually_ok(&format!("an ensemble of {size}"), || {
            let pods = items(&self.namespace.get("v1", "pods?labelSelector=app%3Dzk")["items"]).len();
            if pods != members.len() || !members.iter().all(Member::is_ready) {
                return Err(format!("there are {pods} pods, or some are not Ready"));
            }
            members.iter().rev().try_for_each(|member| match member.config()? {
                (voters, observers) if voters == wanted && observers.is_empty() => Ok(()),
                config => Err(format!("{} has the voters and observers {config:?}", member.pod)),
            })
        });
    }
}
