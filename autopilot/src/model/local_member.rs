//! The member on this host, as a copy of `run` sees it beside its files.

use zk_exporter::assess::{Member, Quorum, Verdict};
use zk_exporter::discover::Address;

use super::action::Instance;
use super::check::Check;
use super::member_files::{ConfigFiles, DataFiles, Obstacle, ObstacleKind, Room, ServerProcess, Sockets};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalMember {
    pub address: Address,
    pub files: ConfigFiles,
    /// Read only while the member does not serve and the files stand still, since a log can take minutes.
    pub data: Option<DataFiles>,
    /// Changes with any of its files.
    pub files_uid: String,
    pub room: Room,
    /// Under `dataDir`, in bytes.
    pub free: Option<u64>,
    pub process: Option<ServerProcess>,
    /// Present from our stopping it until it has been started.
    pub own_stop: Option<OwnStop>,
    /// The command with which a person approves a proposal on this host.
    pub approve_command: String,
}

/// A stop of ours. Only this permits a start, so a member that a person has stopped stays stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct OwnStop {
    /// The process that ran then. It may take its time to end.
    pub process: Option<String>,
    /// The approved rebuild that it is for.
    pub approval: Option<String>,
    /// Whether we have set its data aside since.
    #[serde(default)]
    pub emptied: bool,
}

impl OwnStop {
    pub fn new(local: &LocalMember, approval: Option<String>) -> Self {
        Self { process: local.process.as_ref().map(|process| process.uid.clone()), approval, emptied: false }
    }

    /// Whether the member runs anew, or has come through it. Data that it has got since we emptied it shows that
    /// someone else has started it, and no approval was given for that data.
    pub fn is_over(&self, local: &LocalMember, assessment: &Verdict) -> bool {
        let member = assessment.member_at(&local.address);
        let is_well = member.is_some_and(|member| assessment.trusts(member)) && assessment.quorum == Quorum::Held;
        let is_new = |process: &ServerProcess| {
            Some(&process.uid) != self.process.as_ref() && (process.has_pid || member.is_some_and(Member::is_up))
        };
        let is_readable = local.obstacles().all(|obstacle| obstacle.kind != ObstacleKind::Unreadable);
        let has_new_data = self.emptied && is_readable && local.data.as_ref().is_some_and(|data| !data.is_empty);
        has_new_data || local.process.as_ref().is_some_and(|process| is_well || is_new(process))
    }
}

#[cfg(feature = "switches")]
impl ServerProcess {
    pub fn new(uid: String, sockets: Option<Sockets>) -> Self {
        Self { uid, has_pid: true, sockets }
    }
}

impl ObstacleKind {
    /// Whether neither new server lines nor new data would help.
    pub fn has_no_cure(self) -> bool {
        !matches!(self, Self::ServerLines | Self::Unlisted | Self::DamagedData)
    }
}

impl LocalMember {
    pub fn new(address: Address, files: ConfigFiles, files_uid: String) -> Self {
        let (data, room, free, process, own_stop, approve_command) = Default::default();
        Self { address, files, data, files_uid, room, free, process, own_stop, approve_command }
    }

    /// What keeps it from starting, as far as its files have been read.
    pub fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        self.files.obstacles.iter().chain(self.data.iter().flat_map(|data| &data.obstacles))
    }

    /// For a release that exits on that, which the files do not show.
    pub fn take_empty_log_for_damage(&mut self) {
        if let Some(data) = self.data.as_mut().filter(|data| data.ends_in_empty_log) {
            data.obstacles.push(Obstacle::new(ObstacleKind::DamagedData, "Its last log has no bytes."));
        }
    }

    /// Its own snapshots may be cut or missing, and so understate the leader's and the one that it takes next.
    pub fn expect_snapshots_of(&mut self, bytes: u64) {
        if self.free.is_some_and(|free| free < bytes.saturating_mul(2)) {
            self.room = self.room.min(Room::Short);
        }
    }

    pub fn sockets(&self) -> Option<&Sockets> {
        self.process.as_ref()?.sockets.as_ref()
    }

    pub fn is_stopped_by_us(&self) -> bool {
        Check::OwnStop.passes(self.own_stop.is_some()) && self.process.is_none()
    }

    /// The approved rebuild that we have stopped it for.
    pub fn approval(&self) -> Option<&String> {
        self.own_stop.as_ref()?.approval.as_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.data.as_ref().is_some_and(|data| data.is_empty && data.obstacles.is_empty())
    }

    pub fn files_instance(&self) -> Instance {
        Instance { name: self.address.to_string(), uid: self.files_uid.clone() }
    }

    /// Its process, or its files while it has none.
    pub fn instance(&self) -> Instance {
        let uid = self.process.as_ref().map_or(&self.files_uid, |process| &process.uid);
        Instance { name: self.address.to_string(), uid: uid.clone() }
    }

    pub fn is(&self, instance: &Instance) -> bool {
        [self.instance(), self.files_instance()].contains(instance)
    }
}
