//! One pod of an ensemble: what it says, and what can be done to it.

use serde_json::Value;

use crate::{Namespace, Output, eventually, eventually_ok, items};

pub struct Member {
    pub(crate) namespace: Namespace,
    pub(crate) port: u16,
    pub pod: String,
}

/// Leaves the server no name but its own while the marker `$0` exists. That name leads to loopback, so that its
/// election port is closed to the others too: otherwise it elects them in turn and follows neither, and they may never
/// form a quorum. ZooKeeper's own start script reads `java.env` beside `zoo.cfg`, and so do the imitations.
const STRAND: &str = r#"
    touch "$0"
    cd /data/conf 2>/dev/null || cd /opt/bitnami/zookeeper/conf
    echo "127.0.0.1 $(hostname -f) $(hostname -s)" >hosts
    echo "[ ! -e $0 ] || JVMFLAGS=\"\$JVMFLAGS -Djdk.net.hosts.file=$PWD/hosts\"" >>java.env"#;

/// How long a member stays stranded.
#[derive(Clone, Copy)]
pub enum Until {
    NewPod,
    NewVolume,
}

impl Member {
    pub fn object(&self) -> Value {
        self.namespace.get("v1", &format!("pods/{}", self.pod))
    }

    /// Null while there is no such pod.
    pub fn uid(&self) -> Value {
        self.object()["metadata"]["uid"].take()
    }

    pub fn is_ready(&self) -> bool {
        let pod = self.object();
        let ready =
            items(&pod["status"]["conditions"]).iter().any(|it| it["type"] == "Ready" && it["status"] == "True");
        ready && pod["metadata"]["deletionTimestamp"].is_null()
    }

    pub fn claim_name(&self) -> String {
        format!("data-{}", self.pod)
    }

    pub fn claim(&self) -> Value {
        self.namespace.get("v1", &format!("persistentvolumeclaims/{}", self.claim_name()))
    }

    /// The name of its PersistentVolume.
    pub fn volume(&self) -> String {
        self.claim()["spec"]["volumeName"].as_str().expect("the claim is bound").to_owned()
    }

    pub fn exec(&self, command: &[&str]) -> Output {
        self.namespace.kubectl(&[&["exec", &self.pod, "--"], command].concat())
    }

    /// Asks this member alone, with `zk-tool`.
    pub fn ask(&self, verb: &str, operands: &[&str]) -> Result<String, String> {
        self.exec(&[&["zk-tool", verb, &format!("127.0.0.1:{}", self.port)], operands].concat()).result()
    }

    /// `leader`, `follower` or `observer`; `None` unless it serves.
    pub fn mode(&self) -> Option<String> {
        self.ask("word", &["srvr"]).ok()?.lines().find_map(|line| line.strip_prefix("Mode: ")).map(str::to_owned)
    }

    /// The pods of the voters and of the observers in the config that it serves.
    pub fn config(&self) -> Result<(Vec<String>, Vec<String>), String> {
        let config = self.ask("get", &["/zookeeper/config"])?;
        let pods = |role: &str| {
            let lines = config.lines().filter(|line| line.contains(role));
            let mut pods: Vec<_> = lines.filter_map(|line| line.split(['=', '.']).nth(2)).map(str::to_owned).collect();
            pods.sort();
            pods
        };
        Ok((pods(":participant"), pods(":observer")))
    }

    /// Ends the server, so that the kubelet starts its container again in the same pod.
    pub fn crash(&self) {
        let restarts = || self.object()["status"]["containerStatuses"][0]["restartCount"].take();
        let before = restarts();
        self.kill_server();
        eventually(&format!("{} to be started again", self.pod), || restarts() != before);
    }

    /// The command may die with the container, so only the pod shows that it worked.
    pub(crate) fn kill_server(&self) {
        let _ = self.exec(&["sh", "-c", "kill $(pidof java)"]);
    }

    /// Gives it a new pod on a new volume, as after the loss of its node.
    pub fn wipe(&self) {
        let (uid, claim) = (self.uid(), self.claim()["metadata"]["uid"].take());
        self.namespace.kubectl(&["delete", "persistentvolumeclaim", &self.claim_name(), "--wait=false"]).ok();
        self.namespace.kubectl(&["delete", "pod", &self.pod, "--wait=false"]).ok();
        eventually(&format!("{} to be Ready on a new volume", self.pod), || {
            self.uid() != uid && self.claim()["metadata"]["uid"] != claim && self.is_ready()
        });
    }

    /// Suspends the thread whose name starts so, until the container ends. Only Bitnami's kind allows it.
    pub fn hang(&self, thread: &str) {
        let said = self.exec(&["sh", "-c", "(zk-tool hang $0 2>&1 &) | head -n 1", thread]).ok();
        assert_eq!(said.trim(), "suspended");
    }

    /// Leaves it Ready and saying `imok`, but cut off from the other members.
    pub fn strand(&self, until: Until) {
        let marker = match until {
            Until::NewPod => "/tmp/stranded",
            Until::NewVolume => "/data/stranded",
        };
        self.exec(&["sh", "-ec", STRAND, marker]).ok();
        self.crash();
    }

    pub fn await_answer(&self) {
        eventually_ok(&format!("{} to answer", self.pod), || self.ask("word", &["ruok"]));
    }

    /// Waits until it runs, and says that it does not serve.
    pub fn await_stranded(&self) {
        eventually_ok(&format!("{} to run without serving", self.pod), || {
            let reply = self.ask("word", &["srvr"])?;
            if reply.contains("not currently serving") && self.is_ready() { Ok(()) } else { Err(reply) }
        });
    }
}
