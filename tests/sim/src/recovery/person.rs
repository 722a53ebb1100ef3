//! Someone who runs the command until it succeeds, approves what it proposes, and does what a refusal says.

use std::cell::RefCell;
use std::time::Duration;

use jiff::Timestamp;
use zk_autopilot::layers::recovery::{
    Declared, Proposal, Record, Site, carry_out, inspect_all, latest_record, propose, unfinished,
};

use super::check::Rule;
use super::files::host_of;
use super::site::{Command, pass};
use super::world::World;
use crate::{Id, Ids};

const WAIT: Duration = Duration::from_secs(60);
const ATTEMPTS: usize = 40;

#[derive(Default)]
pub struct Person {
    name: &'static str,
    /// How many more of their commands may be killed.
    kills: u8,
    gone: Ids,
    keep: Option<String>,
    approved: Option<String>,
}

enum Ending {
    Recovered,
    Refused(String),
    /// It has lapsed, failed or been killed.
    CutOff,
}

enum Offer {
    New(Box<Proposal>),
    Begun(Record),
}

impl Offer {
    fn record(&self) -> &Record {
        match self {
            Self::New(proposal) => &proposal.record,
            Self::Begun(record) => record,
        }
    }
}

impl Person {
    pub fn new(name: &'static str, kills: u8) -> Self {
        Self { name, kills, ..Self::default() }
    }

    /// Returns the kind of a refusal that they could do nothing about.
    pub async fn recover(&mut self, world: &RefCell<World>) -> Option<&'static str> {
        for attempt in 0..ATTEMPTS {
            let command = self.command(world);
            let ending = tokio::select! {
                biased;
                () = command.killed.notified() => {
                    command.say("the command is killed");
                    Ending::CutOff
                }
                ending = self.run(&command) => ending,
            };
            match ending {
                Ending::Recovered => {
                    self.approved = None;
                    return None;
                }
                Ending::Refused(why) if !self.heed(&why, &mut world.borrow_mut()) => {
                    return Some(world.borrow_mut().judge_refusal(&why));
                }
                _ if world.borrow().checker.breach.is_some() => return None,
                _ => {}
            }
            // A proposal lapses for as long as the deployer changes what it rests on.
            if attempt == ATTEMPTS / 2 {
                world.borrow_mut().meddling = 0;
            }
            let pause = world.borrow_mut().rng.u64(1000..10_000);
            pass(world, pause).await;
        }
        world.borrow_mut().breach(Rule::Ends, format!("{} gives up", self.name));
        None
    }

    fn command<'a>(&mut self, shared: &'a RefCell<World>) -> Command<'a> {
        let world = &mut *shared.borrow_mut();
        let declare = |host: Id| Declared {
            name: format!("zk{host}"),
            address: format!("zk{host}:2181").parse().expect("an address"),
            is_gone: self.gone.has(host) || (world.scaled_away.has(host) && world.servers[host].is_gone),
            is_scaled_away: world.scaled_away.has(host),
            is_observer: world.observers.has(host),
        };
        let members = world.hosts.iter().map(declare).collect();
        let life = if self.kills > 0 { world.rng.u32(0..130) } else { u32::MAX };
        self.kills = self.kills.saturating_sub(1);
        Command { world: shared, person: self.name, members, life: life.into(), killed: Default::default() }
    }

    /// As `cli/recover/approval.rs` does. A command that is run again has `--approve`, and otherwise it asks.
    async fn run(&mut self, command: &Command<'_>) -> Ending {
        let mut offer = self.look(command).await;
        if let Some(id) = offer.as_ref().ok().map(|it| &it.record().id).filter(|&id| Some(id) != self.approved.as_ref())
        {
            self.approved = Some(id.clone());
            pass(command.world, 5000).await;
            offer = self.look(command).await;
        }
        let record = match offer {
            Err(why) => return Ending::Refused(why),
            Ok(offer) if Some(&offer.record().id) != self.approved.as_ref() => return Ending::CutOff,
            Ok(Offer::Begun(record)) => record,
            Ok(Offer::New(mut proposal)) => {
                command.world.borrow_mut().approve(self.name, &proposal, self.keep.is_some());
                command.world.borrow().flaws.tamper.inspect(|tamper| tamper(&mut proposal.record.steps));
                proposal.record
            }
        };
        match carry_out(command, record.clone(), WAIT).await {
            Ok(_) => {
                command.world.borrow_mut().judge_success(&record);
                Ending::Recovered
            }
            Err(why) => {
                command.say(&why);
                Ending::CutOff
            }
        }
    }

    async fn look(&self, command: &Command<'_>) -> Result<Offer, String> {
        command.world.borrow_mut().checker.forget(self.name);
        let (members, keep) = (inspect_all(command).await?, self.keep.as_deref());
        let done = latest_record(&members).filter(|it| it.is_finished() && Some(&it.id) == self.approved.as_ref());
        match done.map(Ok).or_else(|| unfinished(&members, keep)) {
            Some(Ok(record)) => return Ok(Offer::Begun(record.clone())),
            Some(Err(lapse)) => command.say(&lapse),
            None => {}
        }
        let world = &mut *command.world.borrow_mut();
        let now = Timestamp::from_millisecond(world.now as i64).expect("a time");
        let proposal = propose(&members, keep, now);
        world.describe();
        let text = proposal.as_ref().map_or_else(|why| why, |it| &it.record.summary);
        world.tell(format_args!("{} with --keep {keep:?} reads: {text}", self.name));
        let proposal = proposal?;
        world.judge_proposal(self.name, keep.is_some());
        Ok(Offer::New(proposal.into()))
    }

    /// Whether it says something that they can do.
    fn heed(&mut self, refusal: &str, world: &mut World) -> bool {
        let unreachable = world.those(|it| it.is_gone);
        let sides = Vec::from_iter(refusal.split("--keep ").skip(1).map(|rest| rest[..3].to_owned()));
        if let Some((strays, _)) = refusal.split_once(" cannot join this ensemble") {
            for host in strays.split(' ').filter(|word| word.starts_with("zk")).map(host_of) {
                world.stop(host);
                (world.servers[host].is_gone, self.gone) = (true, self.gone | Ids::one(host));
            }
        } else if refusal.contains("--gone") && self.gone != unreachable {
            self.gone = unreachable;
        } else if !sides.is_empty() {
            self.keep = world.rng.choice(sides);
        } else if refusal.contains("holds no data that can be kept") {
            self.keep = None;
        } else {
            return refusal.starts_with("A quorum may be serving unseen");
        }
        true
    }
}
