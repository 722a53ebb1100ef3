//! Shows the proposal, and carries it out once a person has approved it.

use std::io::IsTerminal;
use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::process::{self, Failure};

use super::text::{self, Voice};
use crate::layers::cli::terminal::{confirm, failure};
use crate::layers::recovery::{
    Comparison, Member, Proposal, Record, Site, carry_out, inspect_all, latest_record, propose, unfinished,
};

pub struct Choices {
    /// The name of a member.
    pub keep: Option<String>,
    pub approve: Option<String>,
    pub from_start: bool,
    pub wait: Duration,
    pub voice: Voice,
}

pub async fn recover(site: &impl Site, choices: &Choices) -> Result<(), Failure> {
    let (members, mut offer) = look(site, choices, choices.approve.as_deref()).await?;
    match choices.voice.is_json {
        true => process::print_json(&text::json(&members, &offer))?,
        false => choices.voice.say(&text::account(&members, &offer)),
    }
    let id = offer.record().map_err(|why| failure(why))?.id.clone();
    match &choices.approve {
        Some(approved) => require_same(approved, &offer)?,
        None if choices.voice.is_json => return Ok(()),
        None if !std::io::stdin().is_terminal() => {
            choices.voice.say(&format!("Nothing was changed. To go ahead, run this again with --approve {id}"));
            return Ok(());
        }
        None if !confirm(&format!("Approve recovery {id}?"))? => return Err(failure("nothing was approved")),
        None => {
            // The person may have taken their time.
            offer = look(site, choices, Some(&id)).await?.1;
            require_same(&id, &offer)?;
        }
    }
    let record = offer.record().map_err(|why| failure(why))?.clone();
    let cut_off =
        |why| failure(&format!("{why}\nRun the same command again. It carries recovery {id} on, or proposes anew."));
    let recovered = Box::pin(carry_out(site, record.clone(), choices.wait)).await.map_err(cut_off)?;
    choices.voice.say(&text::outcome(&record, &recovered));
    match recovered.conclusion.map(|conclusion| conclusion.comparison) {
        Some(Comparison::Different(why)) => {
            Err(failure(&format!("writes commit, but the members' data differs. {why}")))
        }
        _ => Ok(()),
    }
}

async fn look(
    site: &impl Site,
    choices: &Choices,
    approved: Option<&str>,
) -> Result<(Vec<Member>, text::Offer), Failure> {
    let members = Box::pin(inspect_all(site)).await.map_err(|why| failure(&why))?;
    let keep = choices.keep.as_deref();
    let is_approved = |record: &&Record| Some(&*record.id) == approved;
    let done = latest_record(&members).filter(|record| record.is_finished()).filter(is_approved);
    let offer = match done.map(Ok).or_else(|| unfinished(&members, keep)) {
        Some(Ok(record)) if !choices.from_start || is_approved(&record) => text::Offer::Begun(record.clone()),
        earlier => {
            earlier.and_then(Result::err).iter().for_each(|lapse| site.say(lapse));
            let proposal: Result<Proposal, String> = propose(&members, keep, Timestamp::now());
            proposal.map_or_else(text::Offer::Refusal, text::Offer::New)
        }
    };
    Ok((members, offer))
}

fn require_same(approved: &str, offer: &text::Offer) -> Result<(), Failure> {
    match offer.record().map_err(|why| failure(why))? {
        record if record.id == approved => Ok(()),
        Record { id, .. } => Err(failure(&format!(
            "proposal {approved} has lapsed, since something that it rests on has changed, and nothing was done. Read \
             the present one, which is {id}"
        ))),
    }
}
