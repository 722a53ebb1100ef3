//! The questions that a person asks with one command. Only its first answer counts.

use std::time::Instant;

use serde_json::Value;
use zk_lab::Program;

use crate::report::Outcome;
use crate::scene::Scene;
use crate::signs;
use crate::watch::{Finding, text};

/// The exit code and the JSON.
fn ask(args: &[&str]) -> Result<(i32, Value), Outcome> {
    let output = Program::run("zk-exporter", [args, &["--json"]].concat());
    let json = serde_json::from_str(&output.stdout).map_err(|_| {
        Outcome::Missed(format!("`{}` gave no JSON: {}", args[0], output.stderr.lines().next().unwrap_or_default()))
    });
    Ok((output.code, json?))
}

fn can_stop(scene: &Scene, id: u32) -> Result<(i32, Value), Outcome> {
    ask(&["check", "--members", &scene.members(), "--can-stop", &scene.ensemble.address(id)])
}

/// `None` if the command fails to answer, which is no refusal.
pub fn may_stop(scene: &Scene, id: u32) -> Option<bool> {
    can_stop(scene, id).ok().and_then(|(code, json)| Some(json["can_stop"]["safe"].as_bool()? && code == 0))
}

/// Shows that a later refusal comes of the fault: one that is always given protects nothing.
pub struct Allowed(u32, bool);

/// Call it before the fault.
pub fn allowed_to_stop(scene: &Scene, id: u32) -> Allowed {
    Allowed(id, may_stop(scene, id) == Some(true))
}

/// `check --can-stop` must now refuse. The member is then stopped all the same, to prove that this stops the writes.
pub async fn refuses_stop(scene: &Scene, Allowed(id, was_allowed): Allowed, cause: &[&str]) -> Outcome {
    let asked = Instant::now();
    let (answer, took) = (can_stop(scene, id), asked.elapsed());
    scene.ensemble.kill(id);
    signs::writes_stop(scene, &scene.writers.keys().copied().collect::<Vec<_>>()).await;
    let (code, json) = match answer {
        Ok(answer) => answer,
        Err(missed) => return missed,
    };
    let message = text(&json["can_stop"]["message"]);
    if !was_allowed {
        Outcome::Missed("the stop was refused before the fault too".to_owned())
    } else if code == 0 || json["can_stop"]["safe"] != false {
        Outcome::Missed(format!("the stop was not refused, and it stopped the writes: {message}"))
    } else {
        // The first sentence only says no, and the reason follows.
        let message = message.split_once(". ").map_or(&*message, |(_, reason)| reason).to_owned();
        Outcome::named(&Finding { kind: "refused".to_owned(), message, ..Finding::default() }, cause, 1, took)
    }
}

/// `audit` must list this risk, for each of `members`.
pub fn warns(scene: &Scene, kind: &str, members: &[u32], cause: &[&str]) -> Outcome {
    let addresses: Vec<_> = members.iter().map(|&id| scene.ensemble.address(id)).collect();
    warns_with(&["--members", &scene.members()], kind, &addresses, cause)
}

pub fn warns_with(flags: &[&str], kind: &str, addresses: &[String], cause: &[&str]) -> Outcome {
    let asked = Instant::now();
    let risks = match ask(&[&["audit"], flags].concat()) {
        Ok((_, json)) => Finding::list(&json["risks"], ["evidence", "cure"]),
        Err(missed) => return missed,
    };
    let fits = |risk: &&Finding| risk.kind == kind && addresses.iter().all(|address| risk.members.contains(address));
    match risks.iter().find(fits) {
        Some(risk) => Outcome::named(risk, cause, 1, asked.elapsed()),
        None => Outcome::Missed(format!("audit listed {:?}", risks.iter().map(|risk| &risk.kind).collect::<Vec<_>>())),
    }
}
