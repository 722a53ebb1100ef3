//! A member that needs a new volume, and gets one only with approval.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Grant, Install, Load, Member, Status, Until, Workload, eventually, get, items, kubectl};

/// A member's volume before a rebuild. Its reclaim policy is `Delete`, as most storage classes have it.
pub struct OldVolume {
    name: String,
    claim: Value,
}

impl OldVolume {
    pub fn of(member: &Member) -> Self {
        let volume = Self { name: member.volume(), claim: member.claim()["metadata"]["uid"].take() };
        volume.let_go().ok();
        volume
    }

    fn let_go(&self) -> zk_cluster::Output {
        let patch = json!({"spec": {"persistentVolumeReclaimPolicy": "Delete"}}).to_string();
        kubectl(&["patch", "persistentvolume", &self.name, "--patch", &patch])
    }

    pub fn object(&self) -> Value {
        get(&format!("/api/v1/persistentvolumes/{}", self.name))
    }

    pub fn is_retained(&self) -> bool {
        self.object()["spec"]["persistentVolumeReclaimPolicy"] == "Retain"
    }

    #[track_caller]
    pub fn assert_still_claimed_by(&self, member: &Member) {
        let claim = member.claim();
        assert!(claim["metadata"]["uid"] == self.claim && claim["metadata"]["deletionTimestamp"].is_null(), "{claim}");
    }

    #[track_caller]
    pub fn assert_set_aside(&self, member: &Member, proposal: &str) {
        assert_ne!(member.volume(), self.name);
        eventually("the old volume to be released", || self.object()["status"]["phase"] == "Released");
        let volume = self.object();
        assert!(self.is_retained(), "{volume:#}");
        assert_eq!(volume["metadata"]["labels"]["zk-autopilot.dev/set-aside"], proposal);
        assert!(volume["metadata"]["annotations"].to_string().contains(&member.claim_name()), "{volume:#}");
    }
}

impl Drop for OldVolume {
    fn drop(&mut self) {
        let _ = self.let_go();
    }
}

pub fn grant_rebuilds(ensemble: &Ensemble) {
    Grant::Evictions.give(&ensemble.namespace);
    Grant::Volumes.give(&ensemble.namespace);
}

fn evidence<'a>(status: &'a Status, pod: &str) -> &'a Value {
    let proposal = &status["proposal"];
    let about = |entry: &&Value| entry["member"].as_str().is_some_and(|member| member.starts_with(pod));
    let entry = items(&proposal["evidence"]).iter().find(about).unwrap_or_else(|| panic!("no {pod} in {proposal:#}"));
    assert!(["configVersion", "zxid", "znodes", "seen"].iter().all(|fact| !entry[fact].is_null()), "{entry:#}");
    entry
}

#[test]
fn a_second_ensemble_is_set_aside_only_with_approval_and_the_grants() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rebuild-second", Workload::pravega(3, "Delete"));
    let namespace = &ensemble.namespace;
    let resource = ensemble.entrust(json!({"mode": "Repair", "repairs": {"restart": true}}));
    let load = Load::through(&ensemble, &["zk-1.zk-headless", "zk-2.zk-headless"]);
    let rogue = ensemble.member(0);

    // Every pod goes, and the first loses its disk. No pod is Ready when it returns, so it founds an ensemble.
    namespace.kubectl(&["delete", "pod/zk-1", "pod/zk-2", "pvc/data-zk-0", "pod/zk-0", "--wait=false"]).ok();
    let status = resource.await_proposal("second_ensemble");
    rogue.ask("put", &["/stray", "a write to the wrong ensemble"]).expect("it takes writes");
    let (volume, uid) = (OldVolume::of(&rogue), rogue.uid());
    println!("{:#}", status["proposal"]);
    assert_eq!((status.text("/proposal/pod"), &status["proposal"]["claims"]), ("zk-0", &json!(["data-zk-0"])));
    assert_eq!(evidence(&status, "zk-0")["voters"], json!([1]));
    assert_eq!(evidence(&status, "zk-1")["voters"], json!([1, 2, 3]));
    assert!(!status.text("/proposal/setAside").is_empty());

    resource.await_reason("second_ensemble").assert_no_step();
    let unasked = namespace.autopilot(&["approve", "orders"]);
    assert!(!unasked.success && resource.object()["metadata"]["annotations"]["zk-autopilot.dev/approve"].is_null());
    eventually("an approval that stands", || {
        let proposed = resource.await_proposal("second_ensemble");
        let approved = namespace.autopilot(&["approve", "orders", proposed.text("/proposal/id")]).success;
        approved && resource.object()["status"]["waiting"]["reason"] == "forbidden"
    });
    volume.assert_still_claimed_by(&rogue);
    assert!(rogue.uid() == uid && !volume.is_retained());

    let id = resource.await_reason("forbidden").text("/proposal/id").to_owned();
    grant_rebuilds(&ensemble);
    eventually("the eviction", || rogue.uid() != uid);
    ensemble.await_size(3);
    assert_eq!(resource.await_healthy(3).steps().first().map(String::as_str), Some("rebuild zk-0"));
    volume.assert_set_aside(&rogue, &id);
    load.assert_nothing_lost();
    assert!(!rogue.ask("list", &["/"]).expect("it serves").contains("stray"));
}

#[test]
fn a_member_that_two_restarts_do_not_cure_is_rebuilt_but_not_without_a_quorum() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rebuild-stranded", Workload::plain(3));
    grant_rebuilds(&ensemble);
    let resource =
        ensemble.entrust(json!({"mode": "Repair", "repairs": {"restart": true}, "policy": {"deadAfter": "10s"}}));
    let load = Load::start(&ensemble);
    let member = ensemble.follower();
    let volume = OldVolume::of(&member);

    member.strand(Until::NewVolume);
    resource.await_proposal("stranded");
    let status = resource.await_reason("approval");
    let restart = format!("restart {}", member.pod);
    assert_eq!(status.steps(), [restart.as_str(); 2]);
    assert_eq!(evidence(&status, &member.pod)["voters"], json!([1, 2, 3]));
    let (first, uid) = (status.text("/proposal/id"), member.uid());

    let other = ensemble.follower();
    other.strand(Until::NewPod);
    other.await_stranded();
    resource.await_reason("quorum_lost");
    resource.approve(first);
    resource.change(json!({"repairs": {"restart": false}}));
    assert_eq!(resource.await_reason("quorum_lost").steps().len(), 2);
    volume.assert_still_claimed_by(&member);
    assert_eq!(member.uid(), uid);

    // With that the facts have changed, and the approval is of a proposal that is no more.
    ensemble.namespace.kubectl(&["delete", "pod", &other.pod]).ok();
    let status = resource.await_reason("approval");
    let second = status.text("/proposal/id");
    assert_ne!(second, first);
    volume.assert_still_claimed_by(&member);
    let refusal = ensemble.namespace.autopilot(&["approve", "orders", first]).refused();
    assert!(refusal.contains(second), "{refusal}");

    ensemble.namespace.autopilot(&["approve", "orders", second]).ok();
    let steps = resource.await_healthy(3).steps();
    assert_eq!(steps, [restart.clone(), restart, format!("rebuild {}", member.pod)]);
    volume.assert_set_aside(&member, second);
    load.assert_nothing_lost();
}

#[test]
fn a_member_that_crash_loops_outside_its_peer_list_is_rebuilt_and_never_restarted() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rebuild-loop", Workload::plain(3));
    grant_rebuilds(&ensemble);
    let resource = ensemble.entrust(json!({"repairs": {"restart": true}, "policy": {"deadAfter": "10s"}}));
    let load = Load::start(&ensemble);
    let member = ensemble.follower();
    let volume = OldVolume::of(&member);

    let id = resource.await_healthy(3).member(&member.pod)["id"].to_string();
    member.ask("leave", &[&id]).or_else(|_| member.config().map(|_| String::new())).expect("it can be removed");
    resource.until("it to be seen outside the config", |status| status["nextStep"]["step"] == "add");
    member.crash();
    eventually("it to exit", || {
        ensemble.namespace.kubectl(&["logs", &member.pod]).stdout.contains("not in the peer list")
    });

    resource.change(json!({"mode": "Repair"}));
    let status = resource.await_proposal("crash_loop");
    assert_eq!(items(&evidence(&status, &member.pod)["voters"]).len(), 2);
    resource.await_reason("approval").assert_no_step();
    ensemble.namespace.autopilot(&["pause", "orders"]).ok();
    resource.approve(status.text("/proposal/id"));
    assert_eq!(resource.await_reason("paused")["proposal"], status["proposal"]);
    ensemble.namespace.autopilot(&["resume", "orders"]).ok();

    assert_eq!(resource.await_healthy(3).steps(), ["rebuild", "add"].map(|step| format!("{step} {}", member.pod)));
    volume.assert_set_aside(&member, status.text("/proposal/id"));
    load.assert_nothing_lost();
}

/// Without ACLs any client can write the ledger, so it must not stand in for an approval.
#[test]
fn a_rebuild_that_only_the_ledger_knows_of_is_not_finished() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rebuild-forged", Workload::plain(3));
    grant_rebuilds(&ensemble);
    let resource = ensemble.entrust(json!({}));
    let member = ensemble.follower();
    let (volume, uid, proposal) = (OldVolume::of(&member), member.uid(), "forged");

    let id = resource.await_healthy(3).member(&member.pod)["id"].clone();
    let ledger = json!({
        "format": 1,
        "owner": format!("{}/orders", ensemble.namespace.name),
        "history": "5d41402abc4b2a76",
        "term": 0,
        "replacedLists": [],
        "taken": [],
        "foreign": [],
        "steps": [],
        "pods": {"rebuild": {"proposal": proposal, "id": id, "claims": [volume.claim]}},
    });
    member.ask("put", &["/zk-autopilot", &ledger.to_string()]).expect("it takes writes");
    // A claim that is being deleted is what a rebuild leaves when it is past the point of no return.
    ensemble.namespace.kubectl(&["delete", "pvc", &member.claim_name(), "--wait=false"]).ok();
    resource.change(json!({"mode": "Repair"}));

    let status = resource.await_reason("step_failed");
    assert!(status.text("/waiting/message").contains("that we did not begin"), "{:#}", status["waiting"]);
    assert!(status.steps().is_empty() && member.uid() == uid && !volume.is_retained(), "{:#}", *status);

    resource.approve(proposal);
    eventually("the eviction", || member.uid() != uid);
    assert_eq!(resource.await_healthy(3).steps(), [format!("rebuild {}", member.pod)]);
    volume.assert_set_aside(&member, proposal);
}
