//! Takes the steps of an approved recovery, from the one that has begun. It makes no choices.

use std::time::Duration;

use futures::future::try_join_all;
use itertools::Itertools;
use tokio::time::{Instant, sleep};
use zk_exporter::process::duration::show;

use super::member::State;
use super::record::Record;
use super::resume::moved;
use super::site::{Change, Changed, Conclusion, Site};
use super::step::{Preparation, Step, listed};

const POLL: Duration = Duration::from_millis(500);
/// How often a member that we have started, and that is silent, is started again.
const RESTART_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recovered {
    /// Absent if an earlier run has come to it.
    pub conclusion: Option<Conclusion>,
    /// Members and paths.
    pub set_aside: Vec<(String, String)>,
}

/// `wait` bounds each step that waits for the members.
pub async fn carry_out(site: &impl Site, mut record: Record, wait: Duration) -> Result<Recovered, String> {
    let mut conclusion = None;
    while let Some(step) = record.steps.get(record.at) {
        site.say(&format!("[{}/{}] {step}", record.at + 1, record.steps.len()));
        site.announce(Some(&record.id)).await?;
        conclusion = Box::pin(take(site, &record, step, wait)).await?;
        record.at += 1;
    }
    site.announce(None).await?;
    let finish = async |member: &str| {
        let Changed { is_held, set_aside } = change(site, member, &record, Change::Finish).await?;
        if is_held {
            change(site, member, &record, Change::Release(Preparation::default())).await?;
        }
        Ok::<_, String>(Vec::from_iter(set_aside.into_iter().map(|path| (member.to_owned(), path))))
    };
    Ok(Recovered { conclusion, set_aside: try_join_all(record.touched().into_iter().map(finish)).await?.concat() })
}

async fn change(site: &impl Site, member: &str, record: &Record, change: Change) -> Result<Changed, String> {
    site.change(member, record, change).await.map_err(|why| format!("On {member}: {why}"))
}

async fn take(site: &impl Site, record: &Record, step: &Step, wait: Duration) -> Result<Option<Conclusion>, String> {
    let await_write =
        async |members| once_serving(site, record, members, wait, async || site.write_through(members).await).await;
    match step {
        Step::Copy(member) => drop(change(site, member, record, Change::Copy).await?),
        Step::Stop(member) => {
            change(site, member, record, Change::Hold).await?;
            change(site, member, record, Change::Stop).await?;
            // pravega's script would register a volume without these as an observer, as soon as there is a quorum.
            if let Some(Preparation { id: id @ Some(_), lines, .. }) = record.preparation(member).cloned() {
                for step in [Change::Prepare(Preparation { id, lines, ..Preparation::default() }), Change::Stop] {
                    change(site, member, record, step).await?;
                }
            }
        }
        Step::Confirm(positions) => confirm(site, record, positions).await?,
        Step::Scale(pod) => site.scale(pod).await?,
        Step::Start(member, preparation) => {
            if change(site, member, record, Change::Prepare(preparation.clone())).await?.is_held {
                // A server that someone has just started may have read the old config, and not yet come to the hold.
                change(site, member, record, Change::Stop).await?;
                change(site, member, record, Change::Release(preparation.clone())).await?;
            }
            change(site, member, record, Change::Start).await?;
        }
        Step::Await(members) => await_write(members).await?,
        Step::Add(member, line) => {
            let started = Vec::from_iter(record.has_started(member).then(|| member.clone()));
            once_serving(site, record, &started, wait, async || site.add(line).await).await?;
        }
        Step::Conclude(members) => {
            await_write(members).await?;
            return persist(site, wait, async || site.conclude(members, record).await).await.map(Some);
        }
    }
    Ok(None)
}

async fn confirm(site: &impl Site, record: &Record, positions: &[(String, u64)]) -> Result<(), String> {
    let names = positions.iter().map(|it| &it.0).chain([&record.survivor]).unique().collect_vec();
    let inspect = async |name: &&String| site.inspect(name).await.map_err(|why| format!("On {name}: {why}"));
    let disks = try_join_all(names.iter().map(inspect)).await?;
    let disk = |name: &str| disks.get(names.iter().position(|it| *it == name)?);
    moved(record, positions, disk).map_or(Ok(()), |why| {
        Err(format!(
            "The proposal has lapsed: {why}. No data has been changed, and the members stay stopped until you approve \
             the next proposal. Should ZooKeeper have cut the data of {} meanwhile, the copy beside it has that.",
            record.survivor
        ))
    })
}

/// Tries `then` whenever the members all serve.
async fn once_serving<T>(
    site: &impl Site,
    record: &Record,
    members: &[String],
    wait: Duration,
    then: impl AsyncFn() -> Result<T, String>,
) -> Result<T, String> {
    let mut restarted = Instant::now();
    let attempt = async || {
        let states = site.probe().await?;
        let seen = site.members().iter().map(|it| &it.name).zip(states).filter(|(name, _)| members.contains(name));
        let late = Vec::from_iter(seen.filter(|(_, state)| !matches!(state, State::Serving { ensemble: 0, .. })));
        if late.is_empty() {
            return then().await;
        }
        if restarted.elapsed() >= RESTART_EVERY {
            for (member, _) in late.iter().filter(|(_, state)| *state == State::Silent) {
                restart(site, member, record).await?;
            }
            restarted = Instant::now();
        }
        let late = listed(late.iter().map(|it| it.0));
        Err(format!("Waiting for {late} to serve. If that lasts, ZooKeeper's log says why."))
    };
    persist(site, wait, attempt).await
}

/// A member that has joined and is yet to be added takes over a config that lacks it, and cannot start on that again.
async fn restart(site: &impl Site, member: &str, record: &Record) -> Result<(), String> {
    let (true, Some(Preparation { lines, .. })) = (record.has_started(member), record.preparation(member)) else {
        return Ok(());
    };
    if record.steps.iter().any(|step| matches!(step, Step::Add(it, _) if it == member)) {
        let disk = site.inspect(member).await.map_err(|why| format!("On {member}: {why}"))?;
        if disk.is_held || (disk.lines_fault.is_some() && !disk.is_running) {
            let release = Change::Release(Preparation { lines: lines.clone(), ..Preparation::default() });
            for step in [Change::Hold, Change::Stop, release] {
                change(site, member, record, step).await?;
            }
        }
    }
    change(site, member, record, Change::Start).await.map(drop)
}

/// Says why it has not worked yet, whenever that changes.
async fn persist<T>(
    site: &impl Site,
    wait: Duration,
    mut attempt: impl AsyncFnMut() -> Result<T, String>,
) -> Result<T, String> {
    let (began, mut said) = (Instant::now(), String::new());
    loop {
        match attempt().await {
            Ok(outcome) => return Ok(outcome),
            Err(why) if began.elapsed() >= wait => return Err(format!("Gave up after {}. {why}", show(wait))),
            Err(why) if why == said => {}
            Err(why) => {
                site.say(&format!("  {why}"));
                said = why;
            }
        }
        sleep(POLL).await;
    }
}
