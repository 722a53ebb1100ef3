//! This host's member: what its files and its process show at each probe.

use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;
use zk_exporter::assess::Verdict;
use zk_exporter::discover::Address;

use super::config::Installation;
use super::state::StateDir;
use crate::layers::model::{DataFiles, LocalMember, MemberList, ObstacleKind, OwnStop, Room, Wait, wait_reasons};

wait_reasons! {
    /// The files that `--local.config` names do not show which member is this host's.
    pub LOCAL_MEMBER_UNKNOWN: Blocked = "local_member_unknown";
    /// The files of this host's member are still being read.
    pub READING_FILES: Pending = "reading_files";
}

/// A log of gigabytes, or a disk that hangs, holds up one probe for this long and no later one.
const READING_TIME: Duration = Duration::from_secs(10);
/// After this long, someone will have looked at a member that we stopped, and may want it to stay so.
const START_OWED_FOR: SignedDuration = SignedDuration::from_hours(1);

#[non_exhaustive]
pub struct HostSettings {
    pub config: PathBuf,
    /// Once it has been told, it stays: a later edit of `myid` makes no other member ours.
    pub address: Option<Address>,
    pub stop: Option<String>,
    pub start: Option<String>,
    /// For each command.
    pub time_limit: Duration,
    pub approve_command: String,
}

pub struct HostMember {
    pub(super) settings: HostSettings,
    pub(super) state: StateDir,
    last: Option<LocalMember>,
    reading: Option<JoinHandle<Result<LocalMember, String>>>,
}

impl HostMember {
    pub fn new(settings: HostSettings, state: StateDir) -> Self {
        Self { settings, state, last: None, reading: None }
    }

    pub(super) async fn observe(&mut self, members: &MemberList, assessment: &Verdict) -> Result<LocalMember, Wait> {
        let is_late = || READING_FILES.because("Waiting for the files of this host's member to be read.");
        let mut reading = match self.reading.take() {
            Some(reading) if !reading.is_finished() => {
                self.reading = Some(reading);
                return Err(is_late());
            }
            // It may be old by now, but an action looks again before it does anything.
            Some(late) => late,
            None => self.begin_reading(members, assessment),
        };
        let Ok(read) = timeout(READING_TIME, &mut reading).await else {
            self.reading = Some(reading);
            return Err(is_late());
        };
        let mut local =
            read.map_err(|panic| panic.to_string()).flatten().map_err(|why| LOCAL_MEMBER_UNKNOWN.because(why))?;
        self.settings.address = Some(local.address.clone());
        local.approve_command.clone_from(&self.settings.approve_command);
        local.own_stop = self.own_stop(&local, assessment);
        Ok(self.last.insert(local).clone())
    }

    fn begin_reading(&self, members: &MemberList, assessment: &Verdict) -> JoinHandle<Result<LocalMember, String>> {
        let declared: Vec<_> = members.entries().iter().map(|entry| entry.address.clone()).collect();
        let seen: Vec<_> = assessment.members.iter().map(|it| (it.address.clone(), it.id, it.role.is_some())).collect();
        let (config, known, last) = (self.settings.config.clone(), self.settings.address.clone(), self.last.clone());
        spawn_blocking(move || {
            let installation = Installation::read(&config);
            let seen_at = |address: &Address| seen.iter().find(|(member, ..)| member == address);
            let address = known.map_or_else(|| installation.own_member(&declared, |it| seen_at(it)?.1), Ok)?;
            let serves = seen_at(&address).is_some_and(|(.., serves)| *serves);
            let local = describe(&installation, address);
            Ok(LocalMember { data: if serves { None } else { data(&installation, &local, last) }, ..local })
        })
    }

    fn own_stop(&self, local: &LocalMember, assessment: &Verdict) -> Option<OwnStop> {
        let state = self.state.get();
        let stop = state.stop?;
        if !stop.is_over(local, assessment) {
            if Timestamp::now().duration_since(state.stopped_at).abs() < START_OWED_FOR {
                return Some(stop);
            }
            tracing::warn!("We stopped {} an hour ago, and will no longer start it. Start it by hand.", local.address);
        }
        self.state.update(|state| state.stop = None).unwrap_or_else(|why| tracing::warn!("{why}"));
        None
    }
}

pub(super) fn describe(installation: &Installation, address: Address) -> LocalMember {
    let files_uid = format!("{:016x}{:016x}", installation.files.fingerprint, installation.data_fingerprint());
    let (spaces, process) = (installation.spaces().unwrap_or_default(), installation.process());
    // Where it cannot be measured, it may be too little.
    let room = spaces.iter().map(|space| space.room).min().unwrap_or(Room::Short);
    let free = spaces.first().map(|space| space.free_bytes);
    LocalMember { room, free, process, ..LocalMember::new(address, installation.files.clone(), files_uid) }
}

/// A member that is receiving a snapshot changes its files all the time, and reading them would only slow it.
fn data(installation: &Installation, local: &LocalMember, last: Option<LocalMember>) -> Option<DataFiles> {
    match last.filter(|last| last.files_uid == local.files_uid) {
        Some(LocalMember { data: Some(data), .. })
            if data.obstacles.iter().all(|it| it.kind != ObstacleKind::Unreadable) =>
        {
            Some(data)
        }
        None if local.process.is_some() => None,
        _ => Some(installation.read_data()).filter(|data| data.fingerprint == installation.data_fingerprint()),
    }
}
