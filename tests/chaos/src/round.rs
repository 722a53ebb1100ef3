//! One schedule, on two ensembles at once: one with only the baseline, and one with the autopilot too.

use std::cell::RefCell;
use std::fmt::Write;
use std::time::{Duration, Instant, SystemTime};

use futures::future::{join_all, pending};
use tokio::sync::Mutex;
use tokio::time::{sleep, sleep_until};
use zk_lab::install::text;
use zk_lab::{eventually, keep_logs};

use crate::control::Control;
use crate::schedule::{Fault, Schedule};
use crate::subject::Subject;
use crate::tally::Outcome;
use crate::witness::Witness;

const TICK: Duration = Duration::from_millis(200);
/// After a long partition, TCP may wait two minutes before it sends a vote again.
const SETTLING_TIME: Duration = Duration::from_secs(180);
/// Every timer has run out by then, and the copies of `run` have had their turns.
const PERSON_AFTER: Duration = Duration::from_secs(30);

/// Servers that start take the processor from those that are being watched.
static STARTING: Mutex<()> = Mutex::const_new(());

struct Round<'a> {
    schedule: &'a Schedule,
    control: Option<&'a Control>,
    /// Without the autopilot, and with it.
    subjects: [Subject; 2],
    witness: RefCell<Witness>,
    /// What happened when, for the logs that are kept.
    story: RefCell<String>,
}

/// `control` is for a round on pods.
pub async fn run(schedule: &Schedule, control: Option<&Control>) -> Outcome {
    let turn = STARTING.lock().await;
    let (alone, piloted) = tokio::join!(Subject::start(schedule, false), Subject::start(schedule, control.is_none()));
    drop(turn);
    if let Some(control) = control {
        control.entrust(&schedule.name(), &piloted.ensemble).await;
    }
    let witness = Witness::start(&piloted.ensemble, &schedule.members).into();
    let round = Round { schedule, control, subjects: [alone, piloted], witness, story: schedule.to_string().into() };
    let mut outcome = Outcome::new(schedule);
    tokio::select! {
        () = round.strike_and_settle(&mut outcome) => {}
        () = round.keep_copies_running() => {}
        () = round.watch() => {}
    }

    let (mut logs, Round { subjects: [alone, piloted], witness, .. }) = (round.logs(), round);
    let history = witness.into_inner().history();
    outcome.failures.extend(history.breaches());
    outcome.steps = history.steps().count() + piloted.hosts.iter().map(|host| host.record().1).sum::<usize>();
    outcome.version = piloted.ensemble.version();
    let ensembles = [("without", alone.ensemble.clone()), ("with", piloted.ensemble.clone())];
    outcome.conclude(tokio::join!(alone.aftermath(), piloted.aftermath()).into());
    if outcome.is_worth_a_look() {
        logs.extend(ensembles.iter().flat_map(|(side, ensemble)| ensemble.logs(&schedule.members, side)));
        outcome.logs = Some(keep_logs(&schedule.seed.to_string(), &logs));
    }
    outcome
}

impl Round<'_> {
    async fn strike_and_settle(&self, outcome: &mut Outcome) {
        let hosts = &self.subjects[1].hosts;
        eventually("every copy to run", async || hosts.iter().all(|host| host.has_copy()).then_some(())).await;
        let start = Instant::now();
        let window = start..start + self.schedule.kind.window();
        outcome.faults = <[_; 2]>::from(tokio::join!(self.strike(start), self.hang(start))).concat();
        sleep_until(window.end.into()).await;
        let writes = self.subjects[1].writes();
        while let Err(why) = self.is_whole(&writes).await {
            if window.end.elapsed() > SETTLING_TIME {
                outcome.failures.push(format!("after {SETTLING_TIME:?}, {why}"));
                break;
            }
            if window.end.elapsed() > PERSON_AFTER {
                outcome.needed_person = true;
                self.subjects[1].call_person();
            }
            sleep(Duration::from_secs(1)).await;
        }
        outcome.down = self.subjects.each_ref().map(|subject| subject.without_writes(&window));
        for subject in &self.subjects {
            let at = |second| start + Duration::from_secs(second);
            let is_down = |second| subject.without_writes(&(at(second)..at(second + 1))).as_millis() > 500;
            let seconds = 0..self.schedule.kind.window().as_secs();
            self.tell(&String::from_iter(seconds.map(|second| if is_down(second) { '#' } else { '.' })));
        }
    }

    /// Like [`Round::strike`], for hung threads. Each takes its own time on each side, and so holds no other fault up.
    async fn hang(&self, start: Instant) -> Vec<&'static str> {
        let hangs = self.schedule.episodes.iter().map(async |episode| {
            let Fault::Hang(member, thread) = episode.fault else { return None };
            sleep_until((start + episode.start).into()).await;
            let end = episode.end.map(|end| start + end);
            let sides = join_all(self.subjects.iter().map(|subject| subject.hang(member, thread, end))).await;
            self.tell(&format!("{:.1?} {:?} {sides:?}", start.elapsed(), episode.fault));
            sides[1].then(|| episode.fault.label())
        });
        join_all(hangs).await.into_iter().flatten().collect()
    }

    /// Causes and ends all other faults in their order. Gives those that struck the side with the autopilot.
    async fn strike(&self, start: Instant) -> Vec<&'static str> {
        let (episodes, name, [alone, piloted]) = (&self.schedule.episodes, self.schedule.name(), &self.subjects);
        let tagged = (0..).zip(episodes).filter(|(_, it)| !matches!(it.fault, Fault::Hang(..)));
        let edges = tagged.flat_map(|(tag, it)| [(Some(it.start), false, tag), (it.end, true, tag)]);
        let mut edges: Vec<(_, _, u16)> = edges.filter_map(|(time, ends, tag)| Some((time?, ends, tag))).collect();
        edges.sort_unstable();
        let (mut struck, mut refused) = (vec![false; episodes.len()], Vec::new());
        for (time, ends, tag) in edges {
            sleep_until((start + time).into()).await;
            let fault = &episodes[usize::from(tag)].fault;
            // A scale-down that the guard refuses happens on neither side.
            match self.control {
                Some(_) if refused.contains(&tag) => continue,
                Some(control) if ends => control.end(fault, &name, &piloted.ensemble).await,
                Some(control) if !control.begin(fault, &name).await => {
                    refused.push(tag);
                    continue;
                }
                _ => {}
            }
            self.witness.borrow_mut().note(fault, !ends);
            let sides = match ends {
                true => (alone.end(fault, tag), piloted.end(fault, tag)),
                false => (alone.begin(fault, tag), piloted.begin(fault, tag)),
            };
            let has_struck = &mut struck[usize::from(tag)];
            *has_struck = sides.1 && (*has_struck || !ends);
            self.tell(&format!("{:.1?} {} {fault:?} {sides:?}", start.elapsed(), if ends { "end" } else { "begin" }));
        }
        episodes.iter().zip(struck).filter(|(_, struck)| *struck).map(|(it, _)| it.fault.label()).collect()
    }

    /// Every member has taken a write since `writes`, and votes unless it has been changed too often to be touched
    /// again. A member with a hung thread still gives its config.
    async fn is_whole(&self, writes: &[usize]) -> Result<(), String> {
        let (Subject { ensemble, hosts, .. }, members) = (&self.subjects[1], &self.schedule.members);
        let mut is_flapping = hosts.iter().any(|host| host.record().0.contains("reason=flapping"));
        if let Some(control) = self.control {
            let status = control.install.status(&self.schedule.name()).await?;
            is_flapping = text(&status["waiting"]["reason"]) == "flapping";
        }
        for (&id, has_written) in members.iter().zip(self.subjects[1].have_written_since(writes)) {
            let config = ensemble.config(id).await.ok_or(format!("member {id} does not serve"))?;
            if !has_written {
                return Err(format!("member {id} takes no write"));
            }
            if config.voters != *members && !is_flapping {
                return Err(format!("member {id} has the voters {:?}", config.voters));
            }
        }
        Ok(())
    }

    /// Never returns.
    async fn keep_copies_running(&self) {
        let Subject { hosts, ensemble, .. } = &self.subjects[1];
        join_all(hosts.iter().map(|host| host.keep_running(ensemble, &self.schedule.members))).await;
        pending().await
    }

    /// Never returns.
    async fn watch(&self) {
        for tick in 0.. {
            sleep(TICK).await;
            self.witness.borrow_mut().read_configs();
            if let Some(control) = self.control.filter(|_| tick % 5 == 0) {
                assert_eq!(control.exporter.get("/metrics").await.0, 200);
            }
        }
    }

    /// With the time of day in UTC, as the logs have it.
    fn tell(&self, line: &str) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        _ = writeln!(self.story.borrow_mut(), "{:02}:{:02}:{:02} {line}", now / 3600 % 24, now / 60 % 60, now % 60);
    }

    fn logs(&self) -> Vec<(String, String)> {
        let copies = self.subjects[1].hosts.iter().map(|host| (format!("copy-{}", host.id), host.record().0));
        let controllers = self.control.map(|control| ("controllers".to_owned(), control.log_of(&self.schedule.name())));
        copies.chain(controllers).chain([("faults".to_owned(), self.story.take())]).collect()
    }
}
