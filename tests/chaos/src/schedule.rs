//! The round that a seed stands for. Nothing here does I/O.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use zk_lab::Damage;

/// In milliseconds, for a short fault.
const SPAN: Range<u64> = 500..12_000;
/// How long a host is down before it comes back with damaged files.
const POWER_CUT: Duration = Duration::from_secs(4);

const DATA: [Damage; 4] = [Damage::Wiped, Damage::ZeroedLogs, Damage::ZeroedSnapshots, Damage::EmptyEpoch];
const DYNAMIC_CONFIG: [Damage; 3] = [Damage::NextFile, Damage::ExtraLine, Damage::HigherVersion];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Five pods under two controllers, which repair only the membership. Each fault ends within 12 s.
    ShortOnPods,
    /// Three or five hosts, each with a copy of `run` that has every repair on. Each fault ends within 12 s.
    ShortOnHosts,
    /// Such hosts, and faults that the harness never ends.
    Lasting,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::ShortOnPods, Self::ShortOnHosts, Self::Lasting];

    /// For how long a round is counted. That of lasting faults is as long as a run in CI can afford.
    pub fn window(self) -> Duration {
        Duration::from_secs(if self == Self::Lasting { 120 } else { 50 })
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::ShortOnPods => "short faults on pods",
            Self::ShortOnHosts => "short faults on hosts",
            Self::Lasting => "lasting faults on hosts",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The process dies, and the supervisor starts it.
    Crash(u32),
    /// The host is down, with its copy of `run`.
    Down(u32),
    /// The same, if the disruption budget admits it.
    Drain(u32),
    /// The same, and it comes back with this damage.
    Damage(u32, Damage),
    Freeze(u32),
    /// A thread of this member, or else of the leader.
    Hang(Option<u32>, &'static str),
    /// What these members send to the others is dropped, and perhaps what the others send to them.
    Partition {
        members: Vec<u32>,
        both_ways: bool,
    },
    /// The other members reach it, and the controllers and clients do not.
    Hide(u32),
    /// The StatefulSet has this many replicas, and then five again.
    Scale(u32),
    FreezeController(usize),
    /// Always the second, so that the first shows what a long life does to a process.
    KillController,
    FreezeApiServer,
    KillApiServer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Episode {
    pub fault: Fault,
    pub start: Duration,
    /// `None` if the harness never ends it.
    pub end: Option<Duration>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Schedule {
    pub seed: u64,
    pub kind: Kind,
    pub members: Vec<u32>,
    pub is_static: bool,
    /// In the order in which they begin.
    pub episodes: Vec<Episode>,
}

impl Schedule {
    pub fn of(seed: u64) -> Self {
        let (mut rng, kind) = (Rng::with_seed(seed), Kind::ALL[(seed % 4).min(2) as usize]);
        let is_on_hosts = kind != Kind::ShortOnPods;
        let (size, is_static) = (if is_on_hosts && rng.bool() { 3 } else { 5 }, is_on_hosts && rng.bool());
        let mut schedule = Self { seed, kind, members: (1..=size).collect(), is_static, episodes: Vec::new() };
        // The wildest rounds hardly leave a quorum, so most steps are taken in the mild ones.
        let count = rng.usize(if kind == Kind::Lasting { 3..8 } else { 8..25 });
        while schedule.episodes.len() < count {
            let new = if kind == Kind::Lasting { schedule.lasting(&mut rng) } else { schedule.short(&mut rng) };
            if schedule.episodes.iter().all(|other| !other.excludes(&new) && !new.excludes(other)) {
                schedule.episodes.push(new);
            }
        }
        schedule.episodes.sort_by_key(|episode| episode.start);
        schedule
    }

    /// That of its StatefulSet and its resource.
    pub fn name(&self) -> String {
        format!("zk{}", self.seed)
    }

    /// The last five seconds of the window are left for the ensemble to come back.
    fn short(&self, rng: &mut Rng) -> Episode {
        let mut members = self.members.clone();
        rng.shuffle(&mut members);
        let (id, parted) = (members[0], members[..rng.usize(1..=members.len() / 2)].to_vec());
        let fault = match (rng.u32(..100), self.kind) {
            (0..6, _) => Fault::Crash(id),
            (6..18, _) => Fault::Down(id),
            (18..24, _) => Fault::Drain(id),
            (24..35, _) => Fault::Freeze(id),
            (35..42, _) => Fault::Damage(id, Damage::Wiped),
            (42..53, _) => Fault::Partition { members: parted, both_ways: rng.bool() },
            (53..75, Kind::ShortOnHosts) => pick(rng, &hangs(id)),
            (_, Kind::ShortOnHosts) => return self.short(rng),
            (53..60, _) => Fault::Hide(id),
            (60..78, _) => Fault::Scale(rng.u32(3..=4)),
            (78..86, _) => Fault::FreezeController(rng.usize(..2)),
            (86..92, _) => Fault::KillController,
            (92..98, _) => Fault::FreezeApiServer,
            _ => Fault::KillApiServer,
        };
        let span = rng.u64(SPAN);
        let start = rng.u64(..self.kind.window().as_millis() as u64 - 5000 - span);
        let span = if matches!(fault, Fault::Crash(_)) { 0 } else { span };
        Episode { fault, start: Duration::from_millis(start), end: Some(Duration::from_millis(start + span)) }
    }

    /// Each kind is as likely as any other. A lost host and a partition end once the counting has.
    fn lasting(&self, rng: &mut Rng) -> Episode {
        let (id, window) = (pick(rng, &self.members), self.kind.window());
        let of_config = if self.is_static { &[][..] } else { &DYNAMIC_CONFIG };
        let damages = DATA.iter().chain(&[Damage::Unlisted]).chain(of_config).map(|&it| Fault::Damage(id, it));
        let others = [Fault::Freeze(id), Fault::Down(id), Fault::Partition { members: vec![id], both_ways: true }];
        let fault = pick(rng, &Vec::from_iter(damages.chain(hangs(id)).chain(others)));
        let start = Duration::from_millis(rng.u64(..window.as_millis() as u64 * 5 / 6));
        let end = match fault {
            Fault::Damage(..) => Some(start + POWER_CUT),
            Fault::Down(_) | Fault::Partition { .. } => Some(window),
            _ => None,
        };
        Episode { fault, start, end }
    }
}

fn hangs(id: u32) -> [Fault; 6] {
    let of_leader = ["ProcessThread", "CommitProcessor", "SyncThread"].map(|thread| Fault::Hang(None, thread));
    let of_any = ["ListenerHandler", "CommitProcessor", "SyncThread"].map(|thread| Fault::Hang(Some(id), thread));
    std::array::from_fn(|index| [&of_leader, &of_any][index / 3][index % 3].clone())
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

impl fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = if self.is_static { "static" } else { "dynamic" };
        writeln!(formatter, "{}; {} members, {config}", self.kind.label(), self.members.len())?;
        self.episodes.iter().try_for_each(|it| writeln!(formatter, "{:.1?}\t{:.1?}\t{:?}", it.start, it.end, it.fault))
    }
}

impl Fault {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Crash(_) => "crash",
            Self::Down(_) => "host down",
            Self::Drain(_) => "drain",
            Self::Damage(_, Damage::Wiped) => "wipe",
            Self::Damage(_, damage) if DATA.contains(damage) => "damaged data",
            Self::Damage(..) => "wrong config",
            Self::Freeze(_) => "freeze",
            Self::Hang(..) => "hung thread",
            Self::Partition { .. } | Self::Hide(_) => "partition",
            Self::Scale(_) => "scale",
            Self::FreezeController(_) | Self::KillController => "controller",
            Self::FreezeApiServer | Self::KillApiServer => "API server",
        }
    }

    /// What it has to itself while it lasts.
    fn targets(&self) -> Vec<(&'static str, u32)> {
        match *self {
            Self::Crash(id) | Self::Down(id) | Self::Drain(id) | Self::Damage(id, _) | Self::Freeze(id) => {
                vec![("member", id)]
            }
            Self::Hang(..) => vec![("debugger", 0)],
            Self::Partition { .. } => Vec::new(),
            Self::Hide(id) => vec![("route", id)],
            Self::Scale(replicas) => (replicas + 1..=5).map(|id| ("member", id)).collect(),
            Self::FreezeController(index) => vec![("controller", index as u32)],
            Self::KillController => vec![("controller", 1)],
            Self::FreezeApiServer | Self::KillApiServer => vec![("API server", 0)],
        }
    }
}

impl Episode {
    fn excludes(&self, other: &Self) -> bool {
        let [[start, end], edges] = [self, other].map(|it| [it.start, it.end.unwrap_or(it.start)]);
        let (overlaps, theirs) = (start <= edges[1] && edges[0] <= end, other.fault.targets());
        // Nobody can scale without the API server.
        let is_cut_off = self.fault.label() == "API server"
            && matches!(other.fault, Fault::Scale(_))
            && edges.iter().any(|edge| (start..=end).contains(edge));
        is_cut_off || (overlaps && self.fault.targets().iter().any(|target| theirs.contains(target)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_faults_and_short_ones_end_within_the_window() {
        for seed in 0..2000 {
            let schedule = Schedule::of(seed);
            assert_eq!(schedule, Schedule::of(seed));
            assert_ne!(schedule.episodes, Schedule::of(seed + 4).episodes);
            let ends = |episode: &Episode| episode.end.is_some_and(|end| end < schedule.kind.window());
            assert!(schedule.kind == Kind::Lasting || schedule.episodes.iter().all(ends));
        }
    }
}
