//! `zoo.cfg`, the dynamic files, `myid`, and the kernel's socket table.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use zk_autopilot::layers::local::{Installation, socket_table};
use zk_autopilot::layers::model::server_lines;

use super::{damaged, is_printable, seeded};

const SETTINGS: &str = "dataDir=/zk\ninitLimit=5\nsyncLimit=2\nclientPort=2181\nreconfigEnabled=true\n";
const LINES: &str = "server.1=a:2888:3888;2181\nserver.2=[fd00::2]:2888:3888:participant\nserver.3=c:1:2|d:1:2\n\
                     group.1=1:2:3\nweight.2=2\n";
const TABLE: &str = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0000000000000000FFFF00000100007F:0F30 00000000000000000000000000000000:0000 0A \
      00000000:00000002 00:00000000 00000000 0 0 71 1
   1: 0100007F:C984 0200007F:0F30 01 00000010:00000000 01:00000014 0000000A 0 0 72 1
   2: 0100007F:C985 0200007F:0F30 06 00000000:00000000 00:00000000 00000000 0 0 0 1";

fn read(config: &[u8], dynamic: &[u8], myid: &[u8]) -> Installation {
    Installation::read_with("/zk/zoo.cfg".as_ref(), |path: &Path| {
        Ok(if path == "/zk/zoo.cfg" {
            config
        } else if path.ends_with("myid") {
            myid
        } else {
            dynamic
        }
        .to_vec())
    })
}

fn assert_sound(installation: &Installation) {
    let files = &installation.files;
    assert!(files.obstacles.iter().all(|obstacle| is_printable(&obstacle.message)), "{files:?}");
    assert!(files.is_standalone || !files.obstacles.is_empty() || files.own_line().is_some(), "{files:?}");
    if let Some(config) = &files.config {
        let written = format!("{SETTINGS}standaloneEnabled=false\n{}", server_lines(config).join("\n"));
        assert_eq!(read(written.as_bytes(), b"", b"1").files.config.unwrap().servers, config.servers);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_spelling_of_properties_gives_the_same_config(
        separator in " *[=:] *| +|=\\\\\n +",
        end in "[\r\n]|\r\n|\n\n|\n[#!][ -~é]{0,9}\n[ \t]*",
    ) {
        let plain = format!("{SETTINGS}{LINES}");
        let spelt = plain.replace('\n', "\0").replace('=', &separator).replace('\0', &end);
        let (plain, spelt) = (read(plain.as_bytes(), b"", b"1").files, read(spelt.as_bytes(), b"", b"1\n").files);
        prop_assert_eq!((&spelt.obstacles[..], spelt.config), (&[][..], plain.config));
    }

    #[test]
    fn damaged_files_give_a_config_or_a_printable_obstacle(
        fixed in damaged(format!("{SETTINGS}{LINES}")),
        config in damaged(format!("{SETTINGS}dynamicConfigFile=/zk/dynamic.1f")),
        dynamic in damaged(LINES.to_owned()),
        myid in damaged("1\n".to_owned()),
        noise in vec(any::<u8>(), 0..60),
    ) {
        assert_sound(&read(fixed.as_bytes(), b"", b"1"));
        assert_sound(&read(config.as_bytes(), dynamic.as_bytes(), myid.as_bytes()));
        assert_sound(&read(config.as_bytes(), &noise, &noise));
        assert_sound(&read(&noise, b"", b"1"));
    }

    #[test]
    fn a_damaged_socket_table_gives_no_more_sockets(table in damaged(TABLE.to_owned())) {
        prop_assert!(socket_table::parse(&table).len() <= 3);
    }
}

#[test]
#[cfg(target_endian = "little")]
fn a_connection_on_which_the_kernel_sends_again_is_no_election_peer() {
    let mut table = socket_table::parse(TABLE);
    assert_eq!((table.len(), table[0].local.to_string(), table[0].waiting), (2, "127.0.0.1:3888".to_owned(), 2));
    let election = vec![socket_table::Port { number: 3888, ips: Vec::new() }];
    let ports = socket_table::Ports { election, others_election: vec![3888; 2], ..Default::default() };
    let seen =
        |table: &[_]| socket_table::summarize(table, &ports, None).map(|it| (it.ignores_votes, it.election_peers));
    assert_eq!(seen(&table), Some((true, 0)));
    (table[0].waiting, table[1].retransmissions) = (0, 0);
    assert_eq!(seen(&table), Some((false, 1)));
    assert_eq!(seen(&table[1..]), Some((true, 1)));
}
