//! Released structs, built and taken apart with every field named.

use std::time::Duration;

use zk_autopilot::ledger::{Care, Charter, Entry, Rebuild};
use zk_autopilot::orders::{Claim, Deployment, Mode, Orders, Pod, Policy, Roster};
use zk_autopilot::pilot::Brief;
use zk_autopilot::plan::{Eviction, Notes, SetAside, Step, StepKind, Wait, WaitReason};
use zk_autopilot::report::{Board, Key, Pin, Report};
use zk_autopilot::resource::{EnsembleSpec, EnsembleStatus, PolicySpec, RepairsSpec, ZookeeperEnsemble};
use zk_exporter::access::Access;
use zk_exporter::assess::{Assessment, Finding, FindingKind, Health};
use zk_exporter::membership::ServerId;

pub fn brief() -> Brief {
    let (roster, none) =
        (Roster::from_lists(&["zk1".parse().unwrap(), "zk2".parse().unwrap()], &[], &[]).unwrap(), Duration::ZERO);
    let policy = Policy {
        stable_for: none,
        dead_after: Duration::from_secs(60),
        remove_after: None,
        cooldown: none,
        min_voters: 3,
    };
    Brief {
        generation: None,
        orders: Ok(Orders { mode: Mode::Repair, policy, roster, access: Access::default(), hold: None }),
    }
}

pub fn charter() -> Charter {
    Charter {
        owner: "us".into(),
        identity: "me".into(),
        list: None,
        history: None,
        adopt: None,
        hand_over: "adopt {token}".into(),
    }
}

pub fn check(report: Report) {
    let Report { brief, assessment, decision, time, notes, due, looks, ledger, steps, step_total, step_counts } =
        report;
    let Notes { proposal: None, is_blind: false, may_be_impostor: false, stale_size: None } = notes else {
        panic!("{notes:?}")
    };
    let Assessment {
        quorum,
        leader,
        leaders,
        voters,
        healthy_voters,
        failure_tolerance,
        config,
        census,
        members,
        findings: _,
    } = (*assessment).clone();
    let findings =
        vec![Finding { kind: FindingKind::SplitBrain, members: Vec::new(), message: String::new(), advice: "" }];
    let assessed = Assessment {
        quorum,
        leader,
        leaders,
        voters,
        healthy_voters,
        failure_tolerance,
        config,
        census,
        members,
        findings,
    };
    assert_eq!(assessed.health(), Health::Critical);

    let claims = vec![Claim { name: "data".into(), uid: "c".into(), volume: None, terminating: false }];
    let set_aside = Some(SetAside { proposal: "p".into(), claims, is_approved: true });
    let eviction = Some(Eviction { pod: "zk-1".into(), uid: "u".into(), set_aside, is_condemned: false });
    let (result, member) = (assessed.config.unwrap(), "zk2".parse().unwrap());
    let step = Step {
        kind: StepKind::Rebuild,
        member,
        id: ServerId(2),
        description: String::new(),
        from_version: result.version,
        joining: Vec::new(),
        leaving: Vec::new(),
        result,
        eviction,
    };
    let mut begun = (**ledger.as_ref().unwrap()).clone();
    begun.begin(&step, &step.result, "me", jiff::Timestamp::UNIX_EPOCH);
    let rebuild = Some(Rebuild { proposal: "p".into(), id: ServerId(2), claims: ["c".into()].into() });
    assert_eq!(begun.pods, Care { restarts: [].into(), unlisted: [].into(), rebuild });
    let Entry {
        number: 2,
        time: _,
        step: StepKind::Rebuild,
        member: _,
        ids: _,
        message: _,
        by: _,
        outcome: _,
        from_version: _,
        voters: _,
        observers: _,
        pod: Some(_),
    } = begun.steps[1]
    else {
        panic!("{begun:?}")
    };

    let deployment = Deployment {
        namespace: "prod".into(),
        name: "zk".into(),
        ordinals: 0..1,
        ordered: true,
        rolling: false,
        id_offset: None,
        pravega: None,
        pods: [(step.member, Pod { uid: "u".into(), ..Pod::default() })].into(),
        claims: [].into(),
        may_restart: true,
        proposed: None,
        approved: None,
    };
    assert!(
        !deployment.has_deleted("u")
            && Roster::default().deployed_as(deployment.clone()).deployment() == Some(&deployment)
    );

    let report =
        Report { brief, assessment, decision, time, notes, due, looks, ledger, steps, step_total, step_counts };
    let (board, reports) = (Board::default(), tokio::sync::watch::channel(Some(report.clone())).1);
    board.pin(Key { namespace: None, name: "orders".into() }, Pin { reports, tenure: None, inbox: None });
    assert_eq!(board.annotate(report.clone()).decision, report.decision);
    assert_eq!(WaitReason::Paused.because("m"), Wait { reason: WaitReason::Paused, message: "m".into(), due: None });

    let spec = EnsembleSpec {
        stateful_set: None,
        pravega: None,
        members: Some(vec!["zk1".into()]),
        observers: Vec::new(),
        retire: Vec::new(),
        mode: Mode::OnAlert,
        policy: PolicySpec::default(),
        repairs: RepairsSpec { restart: true },
        scale_guard: None,
        probe_by: None,
        tls: None,
        digest: None,
        admin: None,
    };
    assert_eq!(spec.policy.parse(), Ok(Policy::default()));
    let status = EnsembleStatus { voters: 3, ..EnsembleStatus::default() };
    let json = serde_json::json!(ZookeeperEnsemble { status: Some(status), ..ZookeeperEnsemble::new("orders", spec) });
    assert!(json["spec"]["repairs"]["restart"] == true && json["status"]["voters"] == 3, "{json}");
}
