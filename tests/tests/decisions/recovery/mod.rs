//! What `recover` proposes for sketched disks.

mod id;
mod loss;
mod properties;
mod sides;
mod ways;

use jiff::Timestamp;
use zk_autopilot::layers::model::{History, Lines, Transaction};
use zk_autopilot::layers::recovery::{Condition, Declared, Disk, Member, Preparation, Proposal, State, Step, propose};
use zk_exporter::membership::ServerId;

const SERVING: State = State::Serving { ensemble: 0, leads: true, znodes: Some(50) };

fn zxid(epoch: i64, count: i64) -> i64 {
    epoch << 32 | count
}

/// Each is an epoch, how many transactions it had, and the second of the first. That opens a session, and each of the
/// others changes a znode a second later.
fn log(disk: &mut Disk, epochs: &[(i64, i64, i64)]) {
    (disk.history, disk.condition) = (History::default(), Condition::Intact);
    for &(epoch, last, second) in epochs {
        for count in 1..=last {
            disk.history.note(Transaction::new(zxid(epoch, count), (second + count) * 1000), count > 1);
        }
        [disk.current_epoch, disk.accepted_epoch, disk.last_zxid] =
            [epoch, epoch, zxid(epoch, last)].map(|it| it as u64);
    }
}

/// `more` are further lines.
fn lines(voters: &[i64], more: &str) -> Option<Lines> {
    let servers: String = voters.iter().map(|id| format!("server.{id}=zk{id}:2888:3888\n")).collect();
    Some(Lines(format!("{servers}version=0\n{more}").parse().unwrap()))
}

/// One stopped voter of a static list for each letter: `i` is intact, `e` empty and `g` gone.
fn members(kinds: &str) -> Vec<Member> {
    let config = lines(&Vec::from_iter(1..=kinds.len() as i64), "");
    let member = |(id, kind)| {
        let (name, address) = (format!("zk{id}"), format!("zk{id}:2181").parse().unwrap());
        let declared = Declared { name, address, is_gone: kind == 'g', is_scaled_away: false, is_observer: false };
        let mut disk = Disk { id: Some(ServerId(id)), config: config.clone(), ..Disk::default() };
        if kind == 'i' {
            log(&mut disk, &[(1, 9, 0)]);
        }
        Member { declared, state: State::Silent, disk: if kind == 'g' { Err("It is gone.".into()) } else { Ok(disk) } }
    };
    (1..).zip(kinds.chars()).map(member).collect()
}

fn disk(members: &mut [Member], id: usize) -> &mut Disk {
    members[id - 1].disk.as_mut().unwrap()
}

fn with(kinds: &str, change: impl Fn(&mut Disk)) -> Vec<Member> {
    let mut members = members(kinds);
    members.iter_mut().flat_map(|member| &mut member.disk).for_each(change);
    members
}

fn proposal(members: &[Member]) -> Proposal {
    propose(members, None, Timestamp::UNIX_EPOCH).unwrap()
}

fn refusal(members: &[Member]) -> String {
    propose(members, None, Timestamp::UNIX_EPOCH).unwrap_err()
}
