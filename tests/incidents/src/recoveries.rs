//! The fourth table: lost quorums, and how soon writes commit once a person has approved `zk-autopilot recover`.
//!
//! The time runs from the approval until the command has ended and a write has gone through every remaining member.
//! Each must hold every acknowledged write. A `-killed` case kills the command after each change that it makes to a
//! member.

use std::fs;
use std::time::{Duration, Instant};

use zk_lab::{Builder, Mount, Outage, eventually};

use crate::case::Case;
use crate::maintenance::Outcome;
use crate::scene::THREE;
use crate::setup::{ALL, Setup};
use crate::tree::{self, PERSISTENT};

const TARGET: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
enum Fault {
    SecondEnsemble,
    EmptyQuorum,
    LostDisks,
    LostHosts,
    NoRoom,
    Stopped,
    Removed,
}

const FAULTS: [(&str, &str, Fault); 7] = [
    ("17", "A wiped member serves a second ensemble", Fault::SecondEnsemble),
    ("18b", "Two wiped members serve, and the survivor is stranded", Fault::EmptyQuorum),
    ("18c", "Two disks are lost, and all are stopped", Fault::LostDisks),
    ("18d", "Two hosts are gone", Fault::LostHosts),
    ("18e", "Two disks are lost, and the third has no room for a copy", Fault::NoRoom),
    ("19a", "Two of three are stopped", Fault::Stopped),
    ("19b", "Two of three are removed, and exit on their old files", Fault::Removed),
];

pub fn all() -> Vec<Case<Outcome>> {
    let mut cases = Vec::new();
    for (row, incident, fault) in FAULTS {
        for (is_static, is_killed) in [(false, false), (true, false), (false, true), (true, true)] {
            if matches!((fault, is_static, is_killed), (Fault::Removed, true, _) | (Fault::NoRoom, _, true)) {
                continue;
            }
            let setup = Setup { is_static, ..ALL };
            let name = format!("{row}{}{}", setup.suffix(), if is_killed { "-killed" } else { "" });
            cases.push(Case {
                name,
                incident,
                run: Box::new(move || Box::pin(run(setup.builder(), fault, is_killed))),
            });
        }
    }
    cases
}

async fn run(builder: Builder, fault: Fault, is_killed: bool) -> Outcome {
    let outage = Outage::start(builder).await;
    let flags = cause(&outage, fault).await;
    let flags = Vec::from_iter(flags.iter().map(String::as_str));
    let mut refusal = "";
    if let Fault::NoRoom = fault {
        refuses_without_room(&outage);
        refusal = "refused until there was room; ";
    }
    let ((proposal, id), left) =
        (outage.proposal(&flags).await, if let Fault::LostHosts = fault { &[1][..] } else { &THREE });
    let (approved, way) = (Instant::now(), proposal["way"].as_str().unwrap_or_default().to_owned());
    let (is_met, result) = match is_killed {
        true => {
            let kills = outage.approve_and_kill(&id, &flags).await;
            (kills > 0, format!("killed {kills} times"))
        }
        false => {
            outage.approve(&id, &flags).await;
            for &id in left {
                outage.ensemble.client(id).await.set_data("/", b"", None).await.expect("cannot write");
            }
            (approved.elapsed() <= TARGET, format!("writes through every member after {:.1?}", approved.elapsed()))
        }
    };
    Outcome::new(is_met, format!("{refusal}{way}; {result}; all {} writes kept", outage.finish(left).await))
}

/// Member 1 survives. Gives the flags that a person must add.
async fn cause(outage: &Outage, fault: Fault) -> Vec<String> {
    let ensemble = &outage.ensemble;
    let write = async |id| ensemble.client(id).await.create("/since", b"", &PERSISTENT).await.expect("cannot write");
    match fault {
        Fault::SecondEnsemble => {
            outage.stop_writing(1).await;
            ensemble.wipe(3);
            ensemble.start_with(3, &[3], &[]);
            write(3).await;
            ensemble.await_serving(&THREE).await;
            return vec!["--keep".to_owned(), ensemble.address(1)];
        }
        Fault::EmptyQuorum => {
            outage.lose_disks(1).await;
            [2, 3].into_iter().for_each(|id| ensemble.restart(id));
            write(2).await;
            ensemble.restart(1);
        }
        Fault::LostDisks | Fault::NoRoom => outage.lose_disks(1).await,
        Fault::LostHosts => {
            outage.stop_all(1).await;
            [2, 3].into_iter().for_each(|id| outage.cut_off(id));
            return vec!["--gone".to_owned(), ensemble.addresses(&[2, 3])];
        }
        Fault::Stopped => {
            [2, 3].into_iter().for_each(|id| ensemble.kill(id));
            eventually("the quorum to be lost", async || ensemble.mode(1).await.is_none().then_some(())).await;
        }
        Fault::Removed => {
            for (leaving, voters) in [(3, &[1, 2][..]), (2, &[1])] {
                _ = ensemble.reconfig(&[], &[leaving]).await;
                ensemble.await_config(voters, &[]).await;
                ensemble.restart(leaving);
            }
            outage.await_writes().await;
        }
    }
    Vec::new()
}

/// For a while the survivor's data is on a disk that has just enough room for the server.
fn refuses_without_room(outage: &Outage) {
    let (disk, directory) = (Mount::tmpfs(4096), tree::directory(&outage.ensemble, 1));
    let (elsewhere, moved) = (disk.path().join("version-2"), directory.with_extension("moved"));
    fs::rename(&directory, &moved).and_then(|()| fs::create_dir(&elsewhere)).expect("cannot move the data");
    for file in fs::read_dir(&moved).expect("it is there").flatten() {
        fs::copy(file.path(), elsewhere.join(file.file_name())).expect("the data does not fit");
    }
    std::os::unix::fs::symlink(&elsewhere, &directory).expect("cannot link");
    let offer = outage.offer(&[]);
    assert!(offer["refusal"].as_str().is_some_and(|why| why.contains("A copy of")), "{offer:#}");
    fs::remove_file(&directory).and_then(|()| fs::rename(&moved, &directory)).expect("cannot move the data back");
}
