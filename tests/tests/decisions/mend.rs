//! Which server lines a member is given, and when none.

use std::io;
use std::path::Path;

use zk_autopilot::layers::local::Installation;
use zk_autopilot::layers::model::server_lines;
use zk_autopilot::layers::model::{ConfigFiles, DataFiles, may_keep_data, mended};
use zk_exporter::assess::Verdict;
use zk_exporter::discover::Target;
use zk_exporter::probe::{Probe, Word, Zxid};

use crate::sketch::{Sketch, State, address, first_look};

const DYNAMIC: &str = "reconfigEnabled=true\ndynamicConfigFile=/zk/dynamic";

fn files(settings: &str, dynamic: &str, myid: &str) -> ConfigFiles {
    let config = format!("dataDir=/zk\ninitLimit=5\nsyncLimit=2\nstandaloneEnabled=false\n{settings}");
    let read = |path: &Path| match path.to_str() {
        Some("/zk/zoo.cfg") => Ok(config.clone().into()),
        Some("/zk/dynamic") => Ok(dynamic.into()),
        Some("/zk/myid") => Ok(myid.into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    Installation::read_with("/zk/zoo.cfg".as_ref(), read).files
}

fn lines(files: &ConfigFiles, own: i64, verdict: &Verdict) -> Result<Vec<String>, String> {
    let config = mended(files, &address(own), verdict)?;
    assert!(config.version.is_static());
    Ok(server_lines(&config))
}

fn without_3() -> Sketch {
    Sketch::new(&[1, 2, 3], &[]).with(State::Down, &[3])
}

#[test]
fn a_listed_member_gets_the_serving_lines_with_their_groups() {
    let sketch = Sketch { extra: "group.1=1:2:3\nweight.1=2\n", ..without_3() };
    let lines = lines(&files(DYNAMIC, "garbage", "3"), 3, &sketch.assess()).unwrap();
    assert_eq!(lines[2..5], ["server.3=zk3:2888:3888:participant;0.0.0.0:2181", "group.1=1:2:3", "weight.1=2"]);
}

#[test]
fn a_member_outside_a_dynamic_config_is_an_observer_on_its_own_ports_or_on_everyones() {
    let verdict = without_3().with(State::Down, &[4]).assess();
    for (settings, dynamic, line) in [
        ("", "server.4=zk4:2999:3999;zk4:2181", "server.4=zk4:2999:3999:observer;zk4:2181"),
        ("", "server.1=zk1:2888:3888", "server.4=zk4:2888:3888:observer;0.0.0.0:2181"),
        ("clientPort=2181", "server.1=zk1:2888:3888", "server.4=zk4:2888:3888:observer"),
    ] {
        let lines = lines(&files(&format!("{DYNAMIC}\n{settings}"), dynamic, "4"), 4, &verdict).unwrap();
        assert_eq!((lines.len(), &*lines[3]), (4, line));
    }
}

#[test]
fn a_member_that_is_declared_by_its_secure_port_keeps_its_plain_one() {
    let files = files(&format!("{DYNAMIC}\nsecureClientPort=2281"), "server.4=zk4:2888:3888;2181", "4");
    let config = mended(&files, &"zk4:2281".parse().unwrap(), &without_3().assess()).unwrap();
    assert_eq!(server_lines(&config)[3], "server.4=zk4:2888:3888:observer;0.0.0.0:2181");
}

#[test]
fn the_leaders_wildcard_is_replaced_in_a_static_list_and_the_members_own_is_kept() {
    let sketch = Sketch { version: 0, ..without_3() };
    let probe = |id: i64| {
        let reply = |word| Ok(sketch.reply(id, word)?.replace(&format!("=zk{id}:"), "=0.0.0.0:"));
        Probe::from_replies(Target::declared(address(id)), reply)
    };
    let files = files("server.3=0.0.0.0:2888:3888;2181\nserver.9=zk9:2888:3888", "", "3");
    let lines = lines(&files, 3, &first_look([[1, 2, 3].map(probe).into()])).unwrap();
    let hosts: Vec<_> = lines.iter().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(hosts, ["server.1=zk1", "server.2=zk2", "server.3=0.0.0.0"]);
}

#[test]
fn no_lines_are_given_where_they_could_be_wrong() {
    let fixed = Sketch { version: 0, ..without_3() };
    let resizing = Sketch { edited: [(2, "server.4=zk4:2888:3888\n")].into(), ..fixed.clone() };
    let second = first_look([without_3().probes(&[1, 2, 3]), Sketch::new(&[5], &[]).probes(&[5])]);
    let four = Sketch::new(&[1, 2, 3, 4], &[]);
    let under_another_id = first_look([four.probes(&[1, 2]), vec![four.probe_as(4, "zk3")]]);
    for (verdict, own, myid, cause) in [
        (under_another_id, 3, "4", "as server 3"),
        (without_3().with(State::Down, &[2]).assess(), 3, "3", "No leader"),
        (Sketch { whitelist: vec![Word::Srvr], ..without_3() }.assess(), 3, "3", "does not show its config"),
        (second, 3, "3", "whose config counts"),
        (resizing.assess(), 3, "3", "as in a resize"),
        (fixed.assess(), 4, "4", "a static list cannot be joined"),
        (without_3().assess(), 3, "2", "runs with that id"),
        (without_3().assess(), 3, "7", "as server 3"),
        (without_3().assess(), 4, "3", "not at zk4"),
        (without_3().assess(), 3, "", "myid is empty"),
    ] {
        let refusal = lines(&files(DYNAMIC, "server.1=zk1:2888:3888", myid), own, &verdict).unwrap_err();
        assert!(refusal.contains(cause), "{cause}: {refusal}");
    }
}

#[test]
fn data_that_may_hold_other_writes_does_not_join() {
    let (verdict, three) = (without_3().assess(), "server.1=zk1:1:2\nserver.2=zk2:1:2\nserver.3=zk3:1:2");
    let judge = |dynamic, epoch: Option<u64>, zxid: Option<u64>| {
        let mut data = DataFiles::default();
        (data.epoch, data.last_zxid, data.is_empty) = (epoch, zxid.map(Zxid), epoch.is_none());
        may_keep_data(&files(DYNAMIC, dynamic, "3"), &data, &verdict)
    };
    assert_eq!(judge(three, Some(1), Some(0x1_0000_0009)), Ok(()));
    assert_eq!(judge("server.3=zk3:1:2", None, None), Ok(()));
    assert!(judge("server.3=zk3:1:2", Some(1), None).unwrap_err().contains("take writes alone"));
    assert!(judge(three, Some(2), Some(0x1_0000_0009)).unwrap_err().contains("epoch, 2, is above"));
    assert!(judge(three, Some(1), Some(0x1_0100_0000)).unwrap_err().contains("last zxid"));
    assert!(judge("server.3=zk3:1:2", Some(1), Some(0x1_0000_0009)).unwrap_err().contains("take writes alone"));
}

#[test]
fn another_hosts_member_is_never_ours_whatever_myid_says() {
    // The second address is reserved for documentation. It is only compared with this host's own.
    let members = ["127.0.0.1:1", "198.51.100.2:1"].map(|member| member.parse().unwrap());
    let config = "dataDir=/zk\nserver.1=127.0.0.1:2:3;1\nserver.2=198.51.100.2:2:3;1";
    let read = |path: &Path| Ok(if path.ends_with("myid") { "2" } else { config }.into());
    let installation = Installation::read_with("/zk/zoo.cfg".as_ref(), read);
    assert_eq!(installation.own_member(&members, |_| None), Ok(members[0].clone()));
    assert!(installation.own_member(&members[1..], |_| None).unwrap_err().contains("--local.member"));
    assert!(installation.inspect().obstacles.iter().any(|obstacle| obstacle.kind == "foreign_address"));
}
