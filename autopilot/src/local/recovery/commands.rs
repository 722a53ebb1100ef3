//! Stopping and starting a host's member for a recovery, with the operator's commands.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zk_exporter::discover::Address;
use zk_exporter::process::duration::show;

use super::files::Files;
use crate::layers::local::command::{Ending, Running};

/// systemd waits 90 s before it kills a frozen process.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A stop that has failed may still have sent its signal, and a start that has not returned may be the server itself.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

#[non_exhaustive]
pub struct Commands {
    pub member: Address,
    pub stop: String,
    pub start: String,
}

impl Commands {
    /// It runs also for a member that is down, whose supervisor may be about to start it. A later process does not
    /// count: that one exits on the hold.
    pub(super) async fn stop(&self, files: &Files) -> Result<(), String> {
        let installation = files.read();
        if let Some(why) = installation.doubt_of_stop() {
            return Err(format!("Cannot tell whether the member has stopped: {why}."));
        }
        let (before, began) = (installation.process().map(|process| process.uid), Instant::now());
        let running = Running::start(&self.stop, &self.member, installation.files.id);
        let mut command = running.map_err(|why| format!("--local.stop {why}."))?;
        let (outcome, deadline) = match command.wait(TIME_LIMIT).await {
            Ending::Succeeded => ("succeeded".to_owned(), began + TIME_LIMIT),
            Ending::Failed(why) => (why, Instant::now() + GRACE),
            Ending::StillRuns => {
                command.kill();
                (format!("did not end in {}", show(TIME_LIMIT)), Instant::now())
            }
        };
        // One that is exiting shows only by its sockets.
        while installation.process().is_some_and(|now| !now.has_pid || Some(&now.uid) == before.as_ref()) {
            if Instant::now() > deadline {
                return Err(format!("--local.stop {outcome}, and the member still runs."));
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    pub(super) async fn start(&self, files: &Files) -> Result<(), String> {
        let installation = files.read();
        if installation.process().is_some() {
            return Ok(());
        }
        let (failed, deadline) = (|why| format!("--local.start {why}."), Instant::now() + TIME_LIMIT);
        let mut command = Running::start(&self.start, &self.member, installation.files.id).map_err(failed)?;
        loop {
            match command.wait(GRACE).await {
                Ending::Succeeded => return Ok(()),
                Ending::Failed(_) | Ending::StillRuns if installation.process().is_some() => return Ok(()),
                Ending::Failed(why) => return Err(failed(why)),
                Ending::StillRuns if Instant::now() < deadline => {}
                Ending::StillRuns => {
                    command.kill();
                    return Err(failed(format!("did not end in {}, and was killed", show(TIME_LIMIT))));
                }
            }
        }
    }
}
