//! A client pod that writes throughout a scenario, to show that no acknowledged write is lost.

use std::collections::HashSet;

use serde_json::json;

use crate::workload::IMAGE;
use crate::{Ensemble, Member, eventually, eventually_ok};

pub struct Load<'a> {
    ensemble: &'a Ensemble,
}

impl<'a> Load<'a> {
    /// Keeps two sessions through the client Service, each of which creates five znodes a second.
    pub fn start(ensemble: &'a Ensemble) -> Self {
        Self::through(ensemble, &["zk-client", "zk-client"])
    }

    /// Keeps one session with each of these hosts, such as `zk-1.zk-headless`.
    pub fn through(ensemble: &'a Ensemble, hosts: &[&str]) -> Self {
        let addresses: Vec<_> = hosts.iter().map(|host| format!("{host}:{}", ensemble.port)).collect();
        let container = json!({
            "name": "load", "image": format!("{IMAGE}:test"), "imagePullPolicy": "Never",
            "command": ["zk-tool", "load"], "args": addresses, "resources": {"requests": {"cpu": "10m"}},
        });
        let spec = json!({"restartPolicy": "Never", "automountServiceAccountToken": false, "containers": [container]});
        ensemble
            .namespace
            .apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "load"}, "spec": spec}));
        let load = Self { ensemble };
        eventually_ok("a write on each session", || {
            let written = load.acknowledged()?;
            let has_written = |writer| written.iter().any(|name| name.starts_with(&format!("{writer}-")));
            (0..hosts.len()).all(has_written).then_some(()).ok_or(format!("acknowledged: {written:?}"))
        });
        load
    }

    fn acknowledged(&self) -> Result<Vec<String>, String> {
        Ok(self.ensemble.namespace.kubectl(&["logs", "load"]).result()?.split_whitespace().map(str::to_owned).collect())
    }

    /// Ends the client, and gives all that were acknowledged.
    pub fn stop(self) -> Vec<String> {
        let _ = self.ensemble.namespace.kubectl(&["exec", "load", "--", "kill", "1"]);
        eventually("the client to end", || {
            self.ensemble.namespace.get("v1", "pods/load")["status"]["phase"] != "Running"
        });
        eventually_ok("the writes", || self.acknowledged())
    }

    /// Waits for further writes, and gives all that were ever acknowledged.
    #[track_caller]
    pub fn await_writes(&self) -> Vec<String> {
        let before = eventually_ok("the writes so far", || self.acknowledged()).len();
        eventually_ok("more writes to be acknowledged", || {
            Some(self.acknowledged()?).filter(|written| written.len() > before + 4).ok_or_else(String::new)
        })
    }

    /// Waits for further writes, and asserts that each member then holds all that were ever acknowledged.
    #[track_caller]
    pub fn assert_nothing_lost(&self) {
        Self::assert_held(&self.ensemble.members(), &self.await_writes());
    }

    #[track_caller]
    pub fn assert_held(members: &[Member], written: &[String]) {
        for member in members {
            // Only a failure to read is retried: after a sync, a write that is absent is lost.
            let held = eventually_ok(&format!("{} to list the writes", member.pod), || member.ask("list", &["/load"]));
            let held: HashSet<_> = held.lines().collect();
            let lost: Vec<_> = written.iter().filter(|name| !held.contains(name.as_str())).collect();
            let (some, total) = (&lost[..lost.len().min(10)], written.len());
            assert!(lost.is_empty(), "{} lacks {} of {total} acknowledged writes: {some:?}", member.pod, lost.len());
        }
        println!("every member holds all {} acknowledged writes", written.len());
    }
}
