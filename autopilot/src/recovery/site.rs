//! The port to the members of a recovery: hosts, pods, or a simulation.

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::member::{Declared, Disk, Member, State};
use super::record::Record;
use super::step::Preparation;

/// Something that is done to one member. It first takes the [`Record`], and refuses one that is behind its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    Copy,
    /// From now on a server that starts on its files exits.
    Hold,
    /// Ends the process that it has now.
    Stop,
    /// Fails unless the member is held, or this very step has released it.
    Prepare(Preparation),
    /// Prepares it once more, since a deployer's script may have undone that, and ends the hold.
    Release(Preparation),
    /// Does nothing to a member that runs.
    Start,
    Finish,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changed {
    pub is_held: bool,
    /// The paths of all that this recovery has set aside or copied there.
    pub set_aside: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conclusion {
    pub comparison: Comparison,
    /// Why the ledger cannot be written, where trying again would not help.
    pub unrecorded: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    /// At one zxid each had as many znodes as the leader, and none has found a digest mismatch.
    Same,
    /// Clients wrote too fast for these members to be seen at the leader's zxid. None has found a digest mismatch.
    Unseen(Vec<String>),
    Different(String),
}

/// Members are given by name. An error is a sentence.
pub trait Site {
    fn members(&self) -> &[Declared];

    /// In the order of the members.
    fn probe(&self) -> impl Future<Output = Result<Vec<State>, String>>;

    fn inspect(&self, member: &str) -> impl Future<Output = Result<Disk, String>>;

    fn change(&self, member: &str, record: &Record, change: Change) -> impl Future<Output = Result<Changed, String>>;

    /// Commits a write that changes no znode, through each of these that takes clients.
    fn write_through(&self, members: &[String]) -> impl Future<Output = Result<(), String>>;

    /// Succeeds if the config has that line, or has it now.
    fn add(&self, line: &str) -> impl Future<Output = Result<(), String>>;

    /// Compares the members' data, and records the recovery in the ledger unless it is there.
    fn conclude(&self, members: &[String], record: &Record) -> impl Future<Output = Result<Conclusion, String>>;

    fn scale(&self, _up_to: &str) -> impl Future<Output = Result<(), String>> {
        async { Err("Only pods have replicas.".to_owned()) }
    }

    /// Tells an autopilot that cannot see the members' files to stand by for this recovery, or no longer.
    fn announce(&self, _id: Option<&str>) -> impl Future<Output = Result<(), String>> {
        async { Ok(()) }
    }

    /// For the person who waits.
    fn say(&self, text: &str);
}

/// The probe comes last: reading can take minutes, and members may have formed a quorum since.
pub async fn inspect_all(site: &impl Site) -> Result<Vec<Member>, String> {
    let inspect = async |member: &Declared| match member.is_gone {
        true => Err("It is gone.".to_owned()),
        false => site.inspect(&member.name).await,
    };
    let disks = join_all(site.members().iter().map(inspect)).await;
    let seen = site.members().iter().cloned().zip(site.probe().await?).zip(disks);
    Ok(seen.map(|((declared, state), disk)| Member { declared, state, disk }).collect())
}
