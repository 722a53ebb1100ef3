//! Faults that no repair may act on. The copies are to say what is wrong, and to stop and start nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::checks::{conclude, no_command, serving, writes_kept};
use super::report::{Failure, Outcome, Verdict};
use crate::incident::Incident;
use crate::scene::Scene;

/// One line in the log of a faulty member's copy must have all of `cause`.
pub async fn left_alone(incident: impl Future<Output = Incident>, cause: &[&str]) -> Outcome {
    let Incident { mut scene, sign, faulty, .. } = incident.await;
    let mut outcome = Outcome { verdict: Verdict::LeftAlone, ..Outcome::default() };
    let result = async {
        no_command(&scene, sign).await?;
        let members = serving(&scene, &scene.members).await;
        // A member whose disk is full serves for moments only.
        let sound: Vec<_> = members.into_iter().filter(|id| !faulty.contains(id)).collect();
        if !sound.is_empty() {
            outcome.writes = Some(writes_kept(&mut scene, &sound).await?);
        }
        outcome.notes.push(said(&scene, &faulty, cause)?);
        Ok(())
    }
    .await;
    conclude(&scene, outcome, result)
}

/// The survivor holds the only copy of the acknowledged writes, so its files are what is checked.
pub async fn survivor_untouched(incident: impl Future<Output = Incident>) -> Outcome {
    let Incident { scene, sign, faulty, .. } = incident.await;
    let mut outcome = Outcome { verdict: Verdict::LeftAlone, ..Outcome::default() };
    let (survivor, before) = (faulty[0], data(&scene, faulty[0]));
    let result = async {
        no_command(&scene, sign).await?;
        let after = data(&scene, survivor);
        if let Some((path, _)) = before.iter().find(|&(path, bytes)| after.get(path) != Some(bytes)) {
            return Err((Verdict::Touched, format!("{} has changed", path.display())));
        }
        if let Some((_, text)) = scene.copies().proposal(survivor) {
            return Err((Verdict::Touched, format!("it was proposed: {}", text.lines().next().unwrap_or_default())));
        }
        outcome.notes.push(format!("its {} logs and snapshots are as they were", before.len()));
        outcome.notes.push(said(&scene, &faulty, &["The data may still be on"])?);
        Ok(())
    }
    .await;
    conclude(&scene, outcome, result)
}

fn data(scene: &Scene, id: u32) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = ["log", "snapshot"].into_iter().flat_map(|kind| scene.ensemble.data_files(id, kind));
    files.map(|path| (path.clone(), fs::read(path).expect("the file was just listed"))).collect()
}

/// Any copy may say it where no one member is at fault.
fn said(scene: &Scene, faulty: &[u32], cause: &[&str]) -> Result<String, Failure> {
    let copies = if faulty.is_empty() { &scene.members } else { faulty };
    let has_cause = |line: &str| cause.iter().all(|part| line.contains(part));
    match copies.iter().any(|&id| scene.copies().of(id).log().lines().any(has_cause)) {
        true => Ok(format!("the copy logged {cause:?}")),
        false => Err((Verdict::NotNamed, format!("no line of the copy's log has {cause:?}"))),
    }
}
