//! What `recover` tells the person who runs it.

use std::io::Write;

use itertools::Itertools;
use serde_json::{Value, json};
use zk_exporter::check::{columns, paragraph};
use zk_exporter::process;

use crate::layers::cli::flags::host_name;
use crate::layers::cli::terminal::printable;
use crate::layers::recovery::{
    Comparison, Conclusion, Condition, Disk, Member, Proposal, Record, Recovered, Side, State, sides,
};

#[derive(Clone, Copy)]
pub struct Voice {
    /// Standard output is then kept for the JSON.
    pub is_json: bool,
}

impl Voice {
    /// A recovery goes on when nobody reads this any more.
    pub fn say(self, text: &str) {
        let text = printable(text) + "\n";
        if self.is_json { drop(std::io::stderr().write_all(text.as_bytes())) } else { drop(process::print(&text)) }
    }
}

pub enum Offer {
    New(Proposal),
    /// An earlier run has had it approved.
    Begun(Record),
    Refusal(String),
}

impl Offer {
    pub fn record(&self) -> Result<&Record, &String> {
        match self {
            Self::New(Proposal { record, .. }) | Self::Begun(record) => Ok(record),
            Self::Refusal(why) => Err(why),
        }
    }
}

/// For the ledger.
pub fn identity() -> String {
    format!("recover from {}", host_name().unwrap_or_default())
}

fn state(member: &Member) -> &'static str {
    let (is_running, is_held) = member.disk().map_or((false, false), |disk| (disk.is_running, disk.is_held));
    match member.state {
        State::Serving { leads: true, .. } => "leads",
        State::Serving { .. } => "follows",
        State::NotServing => "not serving",
        State::Silent if member.declared.is_gone => "gone",
        State::Silent if is_held => "held",
        State::Silent if member.declared.is_scaled_away => "scaled away",
        State::Silent if is_running || member.disk.is_err() => "no answer",
        State::Silent => "stopped",
    }
}

fn data(disk: &Disk) -> &'static str {
    match disk.condition {
        Condition::Empty => "empty",
        Condition::Damaged(_) => "damaged",
        _ if !disk.has_client_data() => "no client data",
        Condition::Intact => "intact",
        Condition::Mendable(_) => "mendable",
    }
}

fn fault(member: &Member) -> Option<&String> {
    match &member.disk {
        Err(why) if !member.declared.is_gone => Some(why),
        Ok(Disk { condition: Condition::Damaged(why) | Condition::Mendable(why), .. }) => Some(why),
        _ => None,
    }
}

fn row(member: &Member) -> [String; 8] {
    let (name, state, none) = (member.name().to_owned(), state(member).to_owned(), || "-".to_owned());
    let Some(disk) = member.disk() else {
        return [name, none(), state, "not read".into(), none(), none(), none(), none()];
    };
    let next = disk.next.iter().map(|next| format!(", next {}", next.0.summary())).join("");
    let config = disk.config().map_or_else(none, |config| config.summary() + &next);
    let [epochs, zxid] = [format!("{}/{}", disk.current_epoch, disk.accepted_epoch), disk.zxid().to_string()]
        .map(|figure| if disk.condition == Condition::Empty { none() } else { figure });
    let changed = disk.history.last_change().map_or_else(none, |time| format!("{time:.0}"));
    [name, disk.id.map_or_else(none, |id| id.to_string()), state, data(disk).into(), epochs, zxid, changed, config]
}

pub fn account(members: &[Member], offer: &Offer) -> String {
    let header = ["MEMBER", "ID", "STATE", "DATA", "EPOCHS", "LAST ZXID", "LAST CHANGE", "VOTERS"];
    let mut parts = vec![columns(header, members.iter().map(row)).trim_end().to_owned()];
    parts.extend(members.iter().filter_map(|it| Some(format!("{}:\n{}", it.name(), paragraph(fault(it)?)))));
    let describe = |side: &Side<'_>| {
        let serves = if side.serves() { "serves" } else { "does not serve" };
        format!("  {}: {}; {serves}", side.names(), side.summary())
    };
    if let sides @ [_, _, ..] = &sides(members)[..] {
        parts.push(format!("There are {} ensembles:\n{}", sides.len(), sides.iter().map(describe).join("\n")));
    }
    match offer {
        Offer::New(Proposal { way, reason, loss, record }) => {
            parts.push(format!("Proposal {}: {way}.", record.id));
            parts.push(format!("The data of {} survives:\n{}", record.survivor, paragraph(reason)));
            parts.push(format!("May be lost:\n{}", paragraph(&loss.message)));
            parts.extend(warning(record).map(|warning| format!("Gone:\n{}", paragraph(&warning))));
            let steps = record.steps.iter().zip(1..).map(|(step, number)| format!("{number:>3}. {step}"));
            parts.push(format!("Steps, none of which deletes anything:\n{}", steps.format("\n")));
        }
        Offer::Begun(record) if record.is_finished() => parts.push(format!("Recovery {} is done.", record.id)),
        Offer::Begun(Record { id, began, at, steps, summary, .. }) => parts.push(format!(
            "Recovery {id} was approved at {began:.0}, and cut off in step {} of {}. --from-start would propose \
             anew.\n{}",
            at + 1,
            steps.len(),
            paragraph(summary)
        )),
        Offer::Refusal(_) => {}
    }
    parts.join("\n\n") + "\n"
}

fn warning(Record { gone, .. }: &Record) -> Option<String> {
    (!gone.is_empty()).then(|| {
        format!(
            "{}. Nothing here can check that. It is your word that each is stopped, and will stay so. One that starts \
             again on its old files can serve a second ensemble, which is reported as split_brain, or lose what only \
             it holds. Before such a host returns, move its data aside and give it the new server lines.",
            gone.join(", ")
        )
    })
}

pub fn json(members: &[Member], offer: &Offer) -> Value {
    let member = |member: &Member| {
        let disk = member.disk();
        json!({
            "member": member.name(),
            "id": disk.and_then(|disk| disk.id),
            "state": state(member),
            "data": disk.map(data),
            "fault": fault(member),
            "current_epoch": disk.map(|disk| disk.current_epoch),
            "accepted_epoch": disk.map(|disk| disk.accepted_epoch),
            "last_zxid": disk.filter(|disk| disk.condition != Condition::Empty).map(Disk::zxid),
            "last_change": disk.and_then(|disk| disk.history.last_change()),
            "config": disk.and_then(|disk| disk.config.as_ref()),
            "next": disk.and_then(|disk| disk.next.as_ref()),
        })
    };
    let side = |side: &Side<'_>| {
        let names = side.members().iter().map(|member| member.name()).collect_vec();
        json!({"members": names, "serves": side.serves(), "znodes": side.znodes(), "last_change": side.last_change()})
    };
    let (record, proposal) = (offer.record().ok(), if let Offer::New(it) = offer { Some(it) } else { None });
    json!({
        "id": record.map(|record| &record.id),
        "refusal": offer.record().err(),
        "way": proposal.map(|proposal| proposal.way),
        "survivor": record.map(|record| &record.survivor),
        "reason": proposal.map(|proposal| &proposal.reason),
        "loss": proposal.map(|proposal| &proposal.loss),
        "gone": record.and_then(warning),
        "steps": record.map(|record| record.steps.iter().map(ToString::to_string).collect_vec()),
        "steps_done": record.map(|record| record.at),
        "members": members.iter().map(member).collect_vec(),
        "sides": sides(members).iter().map(side).collect_vec(),
    })
}

pub fn outcome(record: &Record, Recovered { conclusion, set_aside }: &Recovered) -> String {
    let mut parts = Vec::new();
    if let Some(Conclusion { comparison, unrecorded }) = conclusion {
        let data = match comparison {
            Comparison::Same => "At one zxid they have the same number of znodes, and no digest mismatch.".to_owned(),
            Comparison::Unseen(members) => format!(
                "None has a digest mismatch. {} could not be compared between two writes: run `zk-exporter check` \
                 later.",
                members.join(", ")
            ),
            Comparison::Different(_) => "Their data differs.".to_owned(),
        };
        parts.push(format!("\nRecovered. A write has committed through the members. {data}"));
        parts.extend(unrecorded.iter().map(|why| format!("It is not in the ledger. {why}")));
    }
    let paths = set_aside.iter().map(|(member, path)| format!("  {member}  {path}")).join("\n");
    parts.push(format!("Copied or set aside, for you to delete once it is no longer needed:\n{paths}"));
    parts.extend(warning(record).map(|warning| format!("Gone:\n{}", paragraph(&warning))));
    parts.join("\n\n")
}
