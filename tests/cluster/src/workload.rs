//! The objects that make up an ensemble, from the files in `manifests/`.

use serde_json::{Value, json};

use crate::{originals, repository};

/// The imitations' image. Under the tag `old` it runs an earlier ZooKeeper than under `test`.
pub(crate) const IMAGE: &str = "localhost/zk-autopilot-test-pods";

#[derive(Clone)]
pub(crate) enum Deployer {
    None,
    /// With the spec of the ZookeeperCluster.
    Pravega(Value),
    Bitnami,
}

impl Deployer {
    /// The chart of the original, if that is to run.
    pub fn original(&self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Pravega(_) => originals::pravega_chart(),
            Self::Bitnami => originals::bitnami_chart(),
        }
    }
}

/// A StatefulSet `zk` and its headless Service, before they are applied.
pub struct Workload {
    service: Value,
    stateful_set: Value,
    pub(crate) replicas: u32,
    pub(crate) first_ordinal: u32,
    pub(crate) port: u16,
    pub(crate) tag: &'static str,
    pub(crate) deployer: Deployer,
}

impl Workload {
    pub fn plain(replicas: u32) -> Self {
        let workload = Self::read("plain", replicas).env("FOUNDERS", &replicas.to_string());
        workload.env("FIRST_ORDINAL", "0").env("ID_OFFSET", "1").env("CLIENT_PORT", "2181")
    }

    /// `reclaim_policy` is `Retain` or `Delete`.
    pub fn pravega(replicas: u32, reclaim_policy: &str) -> Self {
        let spec = json!({"replicas": replicas, "persistence": {"reclaimPolicy": reclaim_policy}});
        Self { deployer: Deployer::Pravega(spec), ..Self::read("pravega", replicas) }
    }

    /// Three members, since the manifest lists them.
    pub fn bitnami() -> Self {
        Self { deployer: Deployer::Bitnami, ..Self::read("bitnami", 3) }
    }

    fn read(kind: &str, replicas: u32) -> Self {
        let text = std::fs::read_to_string(repository(&format!("tests/cluster/manifests/{kind}.yaml")));
        let documents: Vec<Value> = serde_saphyr::from_multiple(&text.expect("no such manifest")).expect("not YAML");
        let [service, mut stateful_set] = documents.try_into().expect("a Service and a StatefulSet");
        stateful_set["spec"]["replicas"] = json!(replicas);
        Self { service, stateful_set, replicas, first_ordinal: 0, port: 2181, tag: "test", deployer: Deployer::None }
    }

    /// Starts on the image that an upgrade leaves behind.
    pub fn old(mut self) -> Self {
        self.tag = "old";
        self.container()["image"] = json!(format!("{IMAGE}:old"));
        self
    }

    /// Sets a variable that the scripts in `image/bin` read.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        let mut variables = crate::items(&self.container()["env"]).to_vec();
        variables.retain(|variable| variable["name"] != name);
        variables.push(json!({"name": name, "value": value}));
        self.container()["env"] = json!(variables);
        self
    }

    pub fn first_ordinal(mut self, ordinal: u32) -> Self {
        self.stateful_set["spec"]["ordinals"] = json!({"start": ordinal});
        Self { first_ordinal: ordinal, ..self }.env("FIRST_ORDINAL", &ordinal.to_string())
    }

    /// Serves clients on 2182, under this name.
    pub fn other_port(mut self, name: &str) -> Self {
        self.port = 2182;
        self.container()["ports"] = json!([{"name": name, "containerPort": 2182}]);
        self.container()["readinessProbe"]["tcpSocket"]["port"] = json!(name);
        self.env("CLIENT_PORT", "2182")
    }

    /// Starts pods one after the other. Once it has the file `/data/strict`, a pod is Ready only while it serves.
    pub fn ordered(mut self) -> Self {
        self.stateful_set["spec"]["podManagementPolicy"] = json!("OrderedReady");
        let command = ["sh", "-c", "[ ! -e /data/strict ] || zk-tool word 127.0.0.1:2181 srvr | grep -q ^Mode"];
        self.container()["readinessProbe"] =
            json!({"exec": {"command": command}, "periodSeconds": 2, "timeoutSeconds": 5});
        self
    }

    /// Keeps the data in an emptyDir.
    pub fn ephemeral(mut self) -> Self {
        let spec = &mut self.stateful_set["spec"];
        spec["volumeClaimTemplates"] = json!([]);
        spec["template"]["spec"]["volumes"] =
            json!([{"name": "tmp", "emptyDir": {}}, {"name": "data", "emptyDir": {}}]);
        self
    }

    /// Labels the StatefulSet and its pods, as a deployer does.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.stateful_set["metadata"]["labels"][key] = json!(value);
        self.stateful_set["spec"]["template"]["metadata"]["labels"][key] = json!(value);
        self
    }

    pub(crate) fn objects(&self) -> Value {
        let budget = json!({
            "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "zk"},
            "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "zk"}}},
        });
        json!({"apiVersion": "v1", "kind": "List", "items": [self.service, self.stateful_set, budget]})
    }

    fn container(&mut self) -> &mut Value {
        &mut self.stateful_set["spec"]["template"]["spec"]["containers"][0]
    }
}
