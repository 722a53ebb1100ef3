//! Server lines, `conf` and Keeper's config.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::Index;
use zk_exporter::membership::{Membership, Seat, Server, ServerId};
use zk_exporter::probe::Conf;

use super::{damaged, fixture, host, is_printable, junk, seeded};

/// What follows `server.ID=`, and the seat that it gives.
fn spec() -> impl Strategy<Value = (String, Seat)> {
    let peer = (host(), 1..=u16::MAX, 1..=u16::MAX).prop_map(|(host, a, b)| format!("{host}:{a}:{b}"));
    let client = prop_oneof!["(;2181)?", ";(2181)?;(b:)?2281", host().prop_map(|host| format!(";{host}:2181"))];
    (vec(peer, 1..3), "|:participant|:observer", client).prop_map(|(peers, role, client)| {
        (format!("{}{role}{client}", peers.join("|")), if role == ":observer" { Seat::Observer } else { Seat::Voter })
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_config_reads_back_whatever_the_order_and_the_ends_of_its_lines(
        servers in btree_map(1..i64::MAX, spec(), 0..6),
        version in any::<u64>(),
        end in "\r?\n",
    ) {
        let lines: String = servers.iter().rev().map(|(id, (spec, _))| format!("server.{id}={spec}{end}")).collect();
        let reply = format!("serverId=7{end}membership: {end}{lines}server.0=a:1:2{end}version={version:x}");
        let config = Conf::parse(&reply).unwrap().membership.unwrap();
        prop_assert_eq!((config.version.0, config.servers.len()), (version, servers.len() + 1));
        for (id, (_, seat)) in servers {
            let server = &config.servers[&ServerId(id)];
            prop_assert_eq!(server.seat, seat);
            prop_assert_eq!(Server::parse(&server.to_string()), Some(server.clone()));
        }
    }

    #[test]
    fn a_damaged_server_line_is_refused_or_reads_back(line in damaged("server.1=a:1:2|[::1]:3:4:observer;b:5".into())) {
        if let Some(server) = Server::parse(&line) {
            prop_assert!(is_printable(&server.to_string()));
            prop_assert_eq!(Server::parse(&server.to_string()), Some(server));
        }
    }

    #[test]
    fn a_reply_that_is_cut_short_never_gives_a_config_with_fewer_servers(cut in any::<Index>()) {
        let reply = fixture("3.9.3/leader.conf");
        let servers = |reply| Some(Conf::parse(reply).ok()?.membership?.servers);
        let seen = servers(&reply[..cut.index(reply.len())]);
        prop_assert!(seen.is_none() || seen == servers(&reply));
    }

    #[test]
    fn a_bad_line_among_the_settings_costs_nothing_else(junk in junk()) {
        let reply = fixture("3.8.0-odd/weights.conf");
        prop_assert_eq!(Conf::parse(&format!("{junk}\n{reply}")), Conf::parse(&reply));
    }

    #[test]
    fn keepers_learners_have_no_vote(servers in btree_map(1..999_i64, (host(), any::<bool>()), 0..6)) {
        let line = |(id, (host, votes)): (&i64, &(String, bool))| {
            format!("server.{id}={host}:9234;{};1\n", if *votes { "participant" } else { "learner" })
        };
        let text = servers.iter().map(line).collect::<String>() + "server.0=a:9234;participant;1";
        let config = Membership::from_keeper(&text).unwrap();
        for (id, (host, votes)) in servers {
            let server = &config.servers[&ServerId(id)];
            prop_assert_eq!((server.seat == Seat::Voter, &server.peers[0].host), (votes, &host.parse().unwrap()));
        }
    }

    #[test]
    fn a_damaged_keeper_config_has_a_voter_or_a_printable_error(
        text in damaged("server.1=a:9234;participant;1\nserver.2=b:9234;learner;0".into()),
    ) {
        match Membership::from_keeper(&text) {
            Ok(config) => prop_assert!(!config.voters().is_empty()),
            Err(problem) => prop_assert!(is_printable(&problem)),
        }
    }
}
