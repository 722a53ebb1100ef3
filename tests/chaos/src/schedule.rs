//! The faults that a seed stands for. Nothing here does I/O.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

pub const MEMBERS: [u32; 5] = [1, 2, 3, 4, 5];

/// Every fault has ended by then.
pub const STORM: Duration = Duration::from_secs(45);
/// The wildest storms hardly leave a quorum, so most steps are taken in the mild ones.
const FAULTS: Range<usize> = 6..23;
/// In milliseconds. About half of them outlast `deadAfter` and the time that it takes to notice.
const SPAN: Range<u64> = 500..11_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Kill(u32),
    Freeze(u32),
    /// A kill, and a start on an empty disk.
    Wipe(u32),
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
    pub during: Range<Duration>,
}

/// In the order in which they begin.
pub fn schedule(seed: u64) -> Vec<Episode> {
    let (mut rng, mut episodes) = (Rng::with_seed(seed), Vec::<Episode>::new());
    let count = rng.usize(FAULTS);
    while episodes.len() < count {
        let span = rng.u64(SPAN);
        let start = rng.u64(..STORM.as_millis() as u64 - span);
        let during = Duration::from_millis(start)..Duration::from_millis(start + span);
        let episode = Episode { fault: Fault::draw(&mut rng), during };
        if episodes.iter().all(|other| !other.excludes(&episode) && !episode.excludes(other)) {
            episodes.push(episode);
        }
    }
    episodes.sort_by_key(|episode| episode.during.start);
    episodes
}

impl Fault {
    fn draw(rng: &mut Rng) -> Self {
        let mut members = MEMBERS.to_vec();
        rng.shuffle(&mut members);
        match rng.u32(..100) {
            0..20 => Self::Kill(members[0]),
            20..33 => Self::Freeze(members[0]),
            33..41 => Self::Wipe(members[0]),
            41..52 => Self::Partition { members: members[..rng.usize(1..=2)].to_vec(), both_ways: rng.bool() },
            52..59 => Self::Hide(members[0]),
            59..77 => Self::Scale(rng.u32(3..=4)),
            77..86 => Self::FreezeController(rng.usize(..2)),
            86..92 => Self::KillController,
            92..98 => Self::FreezeApiServer,
            _ => Self::KillApiServer,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Kill(_) => "kill",
            Self::Freeze(_) => "freeze",
            Self::Wipe(_) => "wipe",
            Self::Partition { .. } | Self::Hide(_) => "partition",
            Self::Scale(_) => "scale",
            Self::FreezeController(_) | Self::KillController => "controller",
            Self::FreezeApiServer | Self::KillApiServer => "API server",
        }
    }

    /// What it has to itself while it lasts.
    fn targets(&self) -> Vec<(&'static str, u32)> {
        match *self {
            Self::Kill(id) | Self::Freeze(id) | Self::Wipe(id) => vec![("member", id)],
            Self::Partition { .. } => Vec::new(),
            Self::Hide(id) => vec![("route", id)],
            Self::Scale(replicas) => MEMBERS[replicas as usize..].iter().map(|&id| ("member", id)).collect(),
            Self::FreezeController(index) => vec![("controller", index as u32)],
            Self::KillController => vec![("controller", 1)],
            Self::FreezeApiServer | Self::KillApiServer => vec![("API server", 0)],
        }
    }
}

impl Episode {
    fn excludes(&self, other: &Self) -> bool {
        let (Range { start, end }, theirs) = (self.during.clone(), other.fault.targets());
        let overlaps = start <= other.during.end && other.during.start <= end;
        // Nobody can scale without the API server.
        let is_cut_off = self.fault.kind() == "API server"
            && matches!(other.fault, Fault::Scale(_))
            && [other.during.start, other.during.end].iter().any(|edge| (start..=end).contains(edge));
        is_cut_off || (overlaps && self.fault.targets().iter().any(|target| theirs.contains(target)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_faults_and_they_end_with_the_storm() {
        for seed in 0..200 {
            assert_eq!(schedule(seed), schedule(seed));
            assert_ne!(schedule(seed), schedule(seed + 1));
            assert!(schedule(seed).iter().all(|episode| episode.during.end <= STORM));
        }
    }
}
