//! What pod templates, pods and logs are taken to say.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, from_value, json};

use super::exit_cause::ExitCause;
use super::{Deployer, PodFacts, SetFacts, Workload};

fn set(labels: Value, mut container: Value) -> SetFacts {
    container["name"] = "zookeeper".into();
    let volumes = json!([{"name": "empty", "emptyDir": {}}, {"name": "config", "configMap": {"name": "zk"}}]);
    let spec = json!({"selector": {}, "template": {"spec": {"containers": [container], "volumes": volumes}}});
    SetFacts::of(&from_value(json!({"metadata": {"name": "zk", "labels": labels}, "spec": spec})).unwrap())
}

fn pod(metadata: Value, container: Value) -> PodFacts {
    let mut pod = json!({"metadata": metadata, "status": {"containerStatuses": [container]}});
    (pod["metadata"]["name"], pod["metadata"]["uid"]) = ("zk-0".into(), "uid".into());
    pod["status"]["containerStatuses"][0]["name"] = "zookeeper".into();
    pod["spec"] = json!({"containers": [{"name": "zookeeper"}]});
    set(json!({}), json!({})).pod(&from_value(pod).unwrap()).unwrap().1
}

#[test]
fn the_data_is_where_the_deployer_keeps_it_and_unknown_once_something_unseen_may_move_it() {
    let env = |name: &str, value: &str| json!({"env": [{"name": name, "value": value}]});
    let mount = |name: &str, path: &str| json!({"volumeMounts": [{"name": name, "mountPath": path}]});
    let (bitnami, imports) = ("bitnami/zookeeper:3.9", json!({"envFrom": [{"configMapRef": {"name": "zk"}}]}));
    for (image, mut container, expected) in [
        (bitnami, env("ZOO_DATA_LOG_DIR", ""), "/bitnami/zookeeper/data"),
        (bitnami, env("ZOO_DATA_DIR", "/ignored"), "/bitnami/zookeeper/data"),
        (bitnami, env("ZOO_DATA_LOG_DIR", "/log"), "/bitnami/zookeeper/data /log"),
        (bitnami, env("ZOO_CFG_dataDir", "/other"), "/other"),
        (bitnami, mount("empty", "/opt/bitnami/zookeeper/conf"), "/bitnami/zookeeper/data"),
        (bitnami, mount("config", "/opt/bitnami/zookeeper/conf/zoo.cfg"), ""),
        (bitnami, env("ZOO_DATA_LOG_DIR_FILE", "/file"), ""),
        (bitnami, imports.clone(), ""),
        ("zookeeper:3.9", json!({}), "/data /datalog"),
        ("mirror.example:5000/library/zookeeper@sha256:0", env("ZOO_DATA_LOG_DIR", "/data"), "/data"),
        ("zookeeper", env("ZOO_CFG_EXTRA", "a=b dataDir=/other"), "/other /datalog"),
        ("zookeeper", json!({"command": ["sh", "-c", "exec /docker-entrypoint.sh zkServer.sh"]}), "/data /datalog"),
        ("zookeeper", json!({"command": ["zkServer.sh"]}), ""),
        ("zookeeper", mount("empty", "/conf"), ""),
        ("zookeeper", env("ZOO_DATA_DIR", "/data/$(POD)"), ""),
        ("zookeeper", env("ZOO_DATA_DIR", "/data/../tmp"), ""),
        ("zookeeper", json!({"env": [{"name": "ZOO_DATA_DIR", "valueFrom": {}}]}), ""),
        ("zookeeper", imports, ""),
        ("example/zookeeper", json!({}), ""),
    ] {
        container["image"] = image.into();
        assert_eq!(set(json!({}), container.clone()).data_dirs.join(" "), expected, "{container}");
    }
    let stackable = json!({"app.kubernetes.io/managed-by": "zookeeper.stackable.tech_zookeepercluster"});
    assert_eq!(set(stackable, json!({})).data_dirs, ["/stackable/data"]);
}

/// The lines that count of a server that cannot load its data. The causes are as 3.8.0 and 3.9.3 word them.
fn log(before: &str, cause: &str) -> String {
    format!(
        "{before}\njava.lang.RuntimeException: Unable to run quorum server \n\tat QuorumPeer.loadDataBase\n\
         Caused by: {cause}\n\tat FileTxnLog$FileTxnIterator.next\nERROR ServiceUtils - Exiting JVM with code 1\n"
    )
}

const BAD_CHECKSUM: &str = "java.io.IOException: CRC check failed";

#[test]
fn only_words_that_have_no_other_cause_are_damage() {
    let no_snapshot = "java.io.IOException: No snapshot found, but there are log entries. Something is broken!";
    let no_valid = "java.io.IOException: Not able to find valid snapshots in /data/version-2";
    let info = "INFO ZKDatabase - zookeeper.commitLogCount=500";
    let denied = "java.io.FileNotFoundException: /data/version-2/snapshot.0 (Permission denied)";
    let unread = |why: &str| format!("WARN FileSnap - problem reading snap file /data/version-2/snapshot.0\n{why}");
    for (before, cause, expected) in [
        ("", BAD_CHECKSUM, Some("transaction log")),
        ("", "java.io.IOException: Unreasonable length = 1482184792", Some("transaction log")),
        ("", "java.io.IOException: Unreasonable length = -5", Some("transaction log")),
        (info, no_snapshot, Some("snapshot")),
        (&unread("java.io.IOException: mismatching magic headers 1 !=  1514885966"), no_valid, Some("snapshot")),
        ("", "java.io.IOException: The current epoch, 0, is older than the last zxid, 42", Some("currentEpoch file")),
        (
            "",
            "java.io.IOException: The accepted epoch, 0 is less than the current epoch, 1",
            Some("acceptedEpoch file"),
        ),
        ("", "java.io.IOException: Unreasonable length = 5789784", None),
        (&unread("java.io.IOException: Unreasonable length = 5789784"), no_valid, None),
        (&unread(denied), no_snapshot, None),
        ("zookeeper INFO ==> Starting ZooKeeper", no_snapshot, None),
        ("", denied, None),
        ("", "java.io.EOFException", None),
        ("java.io.IOException: No space left on device", BAD_CHECKSUM, None),
        ("java.lang.OutOfMemoryError: Java heap space", BAD_CHECKSUM, None),
    ] {
        let damage = ExitCause::of(&log(before, cause)).damage;
        assert_eq!(damage.map(|words| words.trim_start_matches("a damaged ")), expected, "{before} {cause}");
    }
    let went_on = log("", BAD_CHECKSUM) + &"INFO Notification\n".repeat(100);
    for other in ["", BAD_CHECKSUM, &went_on] {
        assert_eq!(ExitCause::of(other), ExitCause::default(), "{other}");
    }
}

#[test]
fn a_pod_is_damaged_only_if_its_container_ended_by_itself_and_does_not_run() {
    let damage = |code: i32, reason: &str, state: Value| {
        let end = json!({"terminated": {"exitCode": code, "reason": reason, "message": log("", BAD_CHECKSUM)}});
        pod(json!({}), json!({"state": state, "lastState": end})).damage().is_some()
    };
    let waiting = || json!({"waiting": {}});
    assert!(damage(1, "Error", waiting()) && damage(0, "Completed", waiting()));
    assert!(!damage(1, "Error", json!({"running": {}})));
    assert!(!damage(137, "Error", waiting()) && !damage(1, "OOMKilled", waiting()));
    assert!(!damage(1, "Error", json!({"terminated": {"exitCode": 1}})));
}

#[test]
fn a_pod_is_stuck_two_minutes_after_its_grace_period() {
    let at = |time: &str| format!("2025-01-01T{time}Z").parse::<Timestamp>().unwrap();
    let terminating = pod(json!({"deletionTimestamp": at("12:00:00")}), json!({}));
    assert_eq!(["11:50:00", "12:02:00", "12:02:01"].map(|time| terminating.is_stuck(at(time))), [false, false, true]);
    assert!(!pod(json!({}), json!({})).is_stuck(at("23:00:00")));
}

#[test]
fn under_pravegas_operator_a_new_pod_has_had_its_chance_to_end_an_outage_only_since_it_was_ready() {
    let chance = |deployer, ready_at: &str, restarts: u32| {
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": format!("2025-01-01T{ready_at}Z")});
        let object = json!({"metadata": {"name": "zk-0", "uid": "uid"}, "status": {"conditions": [ready]}});
        let set = SetFacts { deployer, ..set(json!({}), json!({})) };
        let (ordinal, mut facts) = set.pod(&from_value(object).unwrap()).unwrap();
        facts.pod.restarts = restarts;
        let workload = Workload { set, pods: [(ordinal, facts)].into_iter().collect(), claims: Default::default() };
        workload.chance_to_end(Duration::from_secs(40), "2025-01-01T12:00:00Z".parse().unwrap()).as_secs()
    };
    let pravega = Some(Deployer::Pravega);
    assert_eq!(["11:00:00", "11:59:55", "12:00:05"].map(|at| chance(pravega, at, 0)), [40, 5, 0]);
    assert_eq!([chance(pravega, "11:59:55", 1), chance(None, "11:59:55", 0)], [40, 40]);
}
