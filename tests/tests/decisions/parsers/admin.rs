//! The AdminServer's JSON.

use proptest::prelude::*;
use serde_json::{Map, Value, json};
use zk_exporter::metrics::{MetricSet, mntr};
use zk_exporter::probe::{Conf, Mntr, Reason, Role, Srvr, Zxid, admin};

use super::{damaged, fixture, is_printable, junk, seeded};

fn recorded(name: &str) -> Map<String, Value> {
    admin::parse(200, fixture(&format!("3.8.0-admin/leader.{name}.json")).as_bytes()).unwrap()
}

fn conf(view: Option<&Map<String, Value>>) -> Conf {
    Conf::parse(&admin::conf(&recorded("configuration"), view)).unwrap()
}

#[test]
fn recorded_replies_say_what_the_words_do() {
    let reply = Mntr::parse(admin::mntr(&recorded("monitor"))).unwrap();
    assert_eq!((reply.role, reply.learners.followers, reply.version.unwrap()), (Role::Leader, Some(2), "3.8.0".into()));
    assert_eq!(mntr::translate(&reply.text, MetricSet::All).malformed_lines, 0);
    let by_word = Conf::parse(&fixture("3.8.0/leader.conf")).unwrap().membership.unwrap();
    assert!(conf(Some(&recorded("voting_view"))).membership.unwrap().agrees_with(&by_word));
}

#[test]
fn both_ways_of_saying_that_there_is_no_quorum_are_understood() {
    for (status, name) in [(200, "configuration"), (500, "monitor")] {
        let body = fixture(&format!("3.8.0-admin/no-quorum.{name}.json"));
        assert_eq!(admin::parse(status, body.as_bytes()).unwrap_err().reason, Reason::NotServing);
    }
}

#[test]
fn without_a_voting_view_as_on_3_5_the_id_is_still_known() {
    let refusal = br#"{"command": "voting_view", "error": "Unknown command: voting_view"}"#;
    let conf = conf(admin::parse(200, refusal).ok().as_ref());
    assert_eq!((conf.id.0, conf.membership), (3, None));
}

#[test]
fn a_servers_several_addresses_are_paired_by_host_and_not_by_position() {
    let server = json!({ "server_addresses": ["b:2889", "a:2888"], "election_addresses": ["a:3888", "b:3889"] });
    let config = conf(json!({ "current_config": { "1": server } }).as_object()).membership.unwrap();
    assert_eq!(config.servers.values().next().unwrap().to_string(), "server.1=a:2888:3888|b:2889:3889:participant");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_key_or_value_can_forge_a_line(key in junk(), value in junk(), zxid in any::<u64>()) {
        let forged = |text| format!("{text}\nMode: leader\nzk_server_state\tleader\n");
        let monitor = json!({ "server_state": "follower", forged(&key): 1, "z": forged(&value) });
        prop_assert_eq!(admin::mntr(monitor.as_object().unwrap()).lines().count(), 2);

        let stats = json!({ "server_state": "follower", "last_processed_zxid": zxid });
        let reply = json!({ "version": forged(&value), "server_stats": stats });
        let srvr = Srvr::parse(&admin::srvr(reply.as_object().unwrap().clone())).unwrap();
        prop_assert_eq!((srvr.role, srvr.zxid), (Role::Follower, Some(Zxid(zxid))));
    }

    #[test]
    fn a_damaged_view_gives_every_voter_that_it_has_or_none(body in damaged(fixture("3.8.0-admin/leader.voting_view.json"))) {
        match admin::parse(200, body.as_bytes()) {
            Err(error) => prop_assert!(is_printable(&error.detail)),
            Ok(view) => match Conf::parse(&admin::conf(&recorded("configuration"), Some(&view))) {
                Ok(conf) => prop_assert!(conf.membership.is_none_or(|it| it.voters_only && it.voters().len() == 3)),
                Err(error) => prop_assert!(is_printable(&error.detail)),
            },
        }
    }
}
