//! Set-ups that are easily misread.

use zk_autopilot::layers::planner::manual_steps;
use zk_exporter::assess::{Recollection, Verdict};
use zk_exporter::discover::{Origin, Target};
use zk_exporter::membership::{Membership, ServerId};
use zk_exporter::probe::{Observation, Probe, Role, Word};

use crate::sketch::State::{Down, Serving};
use crate::sketch::{Sketch, address, first_look, look, verdict};
use crate::story::{Story, listed};
use crate::watch::{Watch, finding, members};

const HEALTHY: &str = "held 3/3 tolerance 1 []";

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

fn fixed() -> Sketch {
    Sketch { version: 0, ..three() }
}

fn with_conf(sketch: &Sketch, edit: impl Fn(i64, String) -> String) -> Vec<Observation> {
    members(sketch, |id, word, reply| if word == Word::Conf { edit(id, reply) } else { reply })
}

fn once(members: Vec<Observation>) -> Verdict {
    Watch::default().probe_with(members, |_| {})
}

/// With `srvr` alone, and this config from a session.
fn through_a_session(config: &str, probes: impl Fn(&Sketch) -> Vec<Probe>) -> Verdict {
    let mut recollection = Recollection::default();
    recollection.take_reading(config.replace(' ', "\n").parse());
    look(probes(&Sketch { whitelist: vec![Word::Srvr], ..three() }), &recollection)
}

#[test]
fn a_leader_that_is_alone_of_two_voters_may_have_an_oracle() {
    let alone = |version: &str| {
        let edit = |_, _, reply: String| reply.replace("3.9.3", version).replace("followers\t1", "followers\t0");
        let mut all = members(&Sketch::new(&[1, 2], &[]), edit);
        all[1] = three().with(Down, &[2]).probe_as(2, "zk2").into();
        verdict(&once(all))
    };
    assert_eq!(alone("3.9.3"), "held 1/2 tolerance 0 [member_down no_failure_tolerance even_voters]");
    assert_eq!(alone("3.7.2"), "lost 1/2 tolerance 0 [quorum_lost member_down]");
}

#[test]
fn lines_with_a_secure_client_address_are_read_and_never_rewritten() {
    let secure = |sketch: &Sketch| once(with_conf(sketch, |_, conf| conf.replace(":2181\n", ":2181;0.0.0.0:2281\n")));
    assert_eq!(verdict(&secure(&three())), HEALTHY);
    let wanted = listed(&[1, 2, 3], &[], &[]);
    assert_eq!(manual_steps(&secure(&Sketch { version: 0, ..Sketch::new(&[1, 2], &[3]) }), &wanted, 3), [""; 0]);

    let mut story = Story::new(Sketch::new(&[1], &[]).with(Serving, &[2, 3]), wanted);
    story.distort = |probes| {
        probes[0].srvr.as_mut().unwrap().version = Some("3.10.0".into());
        probes[0].conf.as_mut().unwrap().secure_client_port = Some(2281);
    };
    assert_eq!(story.run(3600), "secure_client_lines");
}

#[test]
fn static_files_agree_if_their_spellings_resolve_alike() {
    let spelled = || with_conf(&fixed(), |id, conf| if id == 2 { conf.replace("=zk3:", "=10.0.0.3:") } else { conf });
    let resolving_to = |last: u8| {
        let name = ("zk3".parse().unwrap(), vec![[10, 0, 0, last].into()]);
        verdict(&Watch::default().probe_with(spelled(), |it| it.names.extend([name])))
    };
    assert_eq!((&*resolving_to(3), &*resolving_to(4)), (HEALTHY, "held 3/3 tolerance 1 [config_divergent]"));

    let scoped = with_conf(&fixed(), |id, conf| conf.replace("=zk3:", &format!("=[fe80:0:0:0:0:0:0:3%eth{id}]:")));
    assert_eq!(verdict(&once(scoped)), HEALTHY);
}

#[test]
fn an_address_that_peers_cannot_use_is_a_finding_except_in_a_members_own_static_file() {
    for host in ["0.0.0.0", "[0:0:0:0:0:0:0:0]", "localhost", "127.0.1.1", "[fe80::3]", "zk2"] {
        let listing = |sketch, holders: &[i64]| {
            let edit = |id, conf: String| {
                if holders.contains(&id) { conf.replace("=zk3:", &format!("={host}:")) } else { conf }
            };
            once(with_conf(&sketch, edit))
        };
        for shared in [listing(three(), &[1, 2, 3]), listing(fixed(), &[1, 2, 3])] {
            assert!(finding(&shared, "peer_address_unusable").0.contains("Server 3 is listed at"), "{host}");
        }
        assert!(!verdict(&listing(fixed(), &[3])).contains("peer_address_unusable"), "{host}");
    }
    let one_host = |_, conf: String| {
        (1..=3).fold(conf, |it, id| it.replace(&format!("zk{id}:2888"), &format!("localhost:288{id}")))
    };
    assert_eq!(verdict(&once(with_conf(&three(), one_host))), HEALTHY);
}

#[test]
fn the_wildcard_in_a_config_from_a_session_is_the_member_that_is_left_over() {
    let lines = "server.1=0.0.0.0:2888:3888 server.2=zk2:2888:3888 server.3=zk3:2888:3888 version=";
    let all = |sketch: &Sketch| sketch.probes(&[1, 2, 3]);
    assert_eq!(verdict(&through_a_session(&format!("{lines}0"), all)), "held 3/3 tolerance 1 [command_refused]");
    assert_eq!(
        verdict(&through_a_session(&format!("{lines}100000000"), all)),
        "held 3/3 tolerance 1 [command_refused peer_address_unusable]"
    );
}

#[test]
fn a_load_balancer_without_conf_only_leads_to_the_members() {
    let found = |mut probe: Probe, id| {
        probe.target.origin = Origin::Config(ServerId(id));
        probe
    };
    let lines = "server.1=zk1:2888:3888 server.2=zk2:2888:3888 server.3=zk3:2888:3888 version=0";
    for behind in 1..=3 {
        let it = through_a_session(lines, |sketch| {
            (1..=3)
                .map(|id| found(sketch.probe_as(id, &format!("zk{id}")), id))
                .chain([sketch.probe_as(behind, "lb")])
                .collect()
        });
        assert_eq!(verdict(&it), "held 3/3 tolerance 1 [ambiguous_address command_refused]");
    }

    let (sketch, mut recollection) = (Sketch { whitelist: vec![Word::Srvr], ..three() }, Recollection::default());
    let changing = [1, 2, 1].map(|behind| {
        recollection.keep(&look(vec![sketch.probe_as(behind, "lb")], &recollection));
        recollection.keeps_changing(&"lb".parse().unwrap())
    });
    assert_eq!(changing, [false, false, true]);
}

#[test]
fn a_follower_of_another_static_ensemble_is_not_counted() {
    let other = with_conf(&fixed(), |_, conf| conf.replace("=zk1:", "=other1:").replace("=zk2:", "=other2:"));
    let count = |learners: usize| format!("zk_learners\t{learners}\n");
    let beside = |ours: Sketch, learners| {
        let mut all =
            members(&ours, |_, word, reply| if word == Word::Mntr { reply + &count(learners) } else { reply });
        all[2] = other[2].clone();
        verdict(&once(all))
    };
    assert!(beside(fixed().with(Down, &[3]), 1).starts_with("held 2/3 tolerance 0 [split_brain"));
    // The leader counts it, so its file only has other names for the same servers.
    assert_eq!(beside(fixed(), 2), "held 3/3 tolerance 1 [config_divergent]");
}

#[test]
fn a_keeper_learner_that_says_standalone_is_no_second_ensemble() {
    let keeper = |id: i64, role: &str, followers: &str| {
        Probe::from_replies(Target::declared(address(id)), |word| {
            Ok(match word {
                Word::Ruok => "imok".to_owned(),
                Word::Srvr => format!("ClickHouse Keeper version: v24.3.1.1-stable\nZxid: 0x20\nMode: {role}\n"),
                Word::Mntr => format!("zk_server_state\t{role}\n{followers}"),
                Word::Conf => format!("server_id={id}\n"),
            })
        })
    };
    let with = |fourth| {
        let voters = [keeper(1, "leader", "zk_followers\t3\n"), keeper(2, "follower", ""), keeper(3, "follower", "")];
        voters.into_iter().chain([fourth]).collect::<Vec<_>>()
    };
    let lines = "server.1=zk1:9234;participant;1\nserver.2=zk2:9234;participant;1\nserver.3=zk3:9234;participant;1\n\
                 server.4=zk4:9234;learner;0";
    let mut recollection = Recollection::default();
    recollection.take_reading(Membership::from_keeper(lines));
    assert_eq!(verdict(&look(with(keeper(4, "standalone", "")), &recollection)), HEALTHY);
    assert_eq!(first_look([with(keeper(4, "standalone", ""))]).members[3].role, Some(Role::Observer));
    assert!(verdict(&first_look([with(keeper(4, "standalone", "zk_followers\t0\n"))])).contains("split_brain"));
}

#[test]
fn rejected_connections_are_a_finding_for_a_minute_after_the_count_has_risen() {
    let mut watch = Watch { interval: std::time::Duration::from_secs(25), ..Watch::default() };
    let found = [7, 7, 9, 9, 9, 9, 0].map(|count| {
        let line = format!("zk_connection_rejected\t{count}\n");
        let it =
            watch.probe(&three(), |id, word, reply| if (id, word) == (2, Word::Mntr) { reply + &line } else { reply });
        verdict(&it).contains("connections_rejected")
    });
    assert_eq!(found, [false, false, true, true, true, false, false]);
}
