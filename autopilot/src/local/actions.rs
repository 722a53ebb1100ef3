//! Stops and starts this host's member with the operator's commands, and changes its files. It makes no choices.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};
use zk_exporter::process::duration::show;

use super::command::{Ending, Running};
use super::config::Installation;
use super::disk::shown;
use super::member::{HostMember, describe};
use crate::layers::engine::{Outcome, STEP_FAILED};
use crate::layers::model::{Action, LocalMember, OwnStop, Wait};

/// Between two looks at whether its process has ended.
const POLL: Duration = Duration::from_millis(100);
/// A stop that has failed may still have sent its signal.
const AFTER_FAILURE: Duration = Duration::from_secs(5);

impl HostMember {
    /// No member is stopped that we could not start, could not tell to have stopped, or could not rebuild as approved.
    pub(super) async fn dry_run(&self, action: &Action) -> Result<(), Wait> {
        let (config, is_for_rebuild) = (self.settings.config.clone(), matches!(action, Action::Stop(_, Some(_))));
        let check = move || {
            let installation = Installation::read(&config);
            if let Some(why) = installation.doubt_of_stop() {
                return Err(format!("Cannot tell whether this host's member has stopped: {why}."));
            }
            if is_for_rebuild { installation.check_set_aside() } else { Ok(()) }
        };
        self.commands().map(drop).and(self.on_disk(check).await).map_err(|why| STEP_FAILED.because(why))
    }

    pub(super) async fn execute(&self, action: &Action) -> Outcome {
        let done = async {
            let (installation, local) = self.look().await?;
            if !action.instance().is_some_and(|instance| local.is(instance)) {
                return Ok(Outcome::Stale);
            }
            match action.clone() {
                Action::Reconfig { .. } => return Err("A host cannot reconfigure.".to_owned()),
                Action::Restart(_) => {
                    self.stop(&local, None).await?;
                    self.start(&local).await?;
                }
                Action::Stop(_, approval) => self.stop(&local, approval).await?,
                Action::Start(_) if local.process.is_some() => return Ok(Outcome::Stale),
                Action::Start(_) => self.start(&local).await?,
                Action::RewriteConfig(_, lines) => self.change(move || installation.rewrite_config(&lines)).await?,
                Action::SetDataAside(..) => {
                    self.change(move || installation.set_data_aside()).await?;
                    let noted = self.state.update(|state| state.stop.iter_mut().for_each(|stop| stop.emptied = true));
                    noted.unwrap_or_else(|why| warn!("{why}"));
                }
            }
            Ok(Outcome::Applied)
        };
        done.await.unwrap_or_else(|why| Outcome::Failed(STEP_FAILED.because(why)))
    }

    fn commands(&self) -> Result<(&str, &str), String> {
        let commands = self.settings.stop.as_deref().zip(self.settings.start.as_deref());
        commands.ok_or_else(|| {
            "Cannot stop and start this host's member without --local.stop and --local.start.".to_owned()
        })
    }

    /// The command's exit status does not count: many fail for a member that does not run, and some return before it
    /// has ended.
    async fn stop(&self, local: &LocalMember, approval: Option<String>) -> Result<(), String> {
        let (limit, stop) = (self.settings.time_limit, OwnStop::new(local, approval));
        let (line, deadline) = (self.commands()?.0, Instant::now() + limit);
        self.state.update(|state| (state.stop, state.stopped_at) = (Some(stop), Timestamp::now()))?;
        let mut command =
            Running::start(line, &local.address, local.files.id).map_err(|why| format!("--local.stop {why}."))?;
        let (failure, is_refused) = match command.wait(limit).await {
            Ending::Succeeded => (None, false),
            Ending::Failed(why) => (Some(why), true),
            Ending::StillRuns => (Some(self.kill(command)), false),
        };
        let deadline = if is_refused { Instant::now() + AFTER_FAILURE } else { deadline };
        while let Some(process) = self.look().await?.1.process {
            if Instant::now() < deadline {
                sleep(POLL).await;
                continue;
            }
            // If the command has done nothing, a later stop is a person's. Otherwise the process may yet end, and is
            // then started on the data that it has.
            let is_untouched = is_refused && local.process.as_ref().is_some_and(|it| it.uid == process.uid);
            self.state.update(|state| state.stop = (!is_untouched).then(|| OwnStop::new(local, None)))?;
            let cure = "It must also end a process that ignores SIGTERM";
            return Err(match failure {
                Some(why) => format!("--local.stop {why}, and the member still runs."),
                None => format!("The member still runs {} after --local.stop. {cure}.", show(limit)),
            });
        }
        failure.into_iter().for_each(|why| warn!("--local.stop {why}, but the member does not run."));
        Ok(())
    }

    async fn start(&self, local: &LocalMember) -> Result<(), String> {
        let failed = |why| format!("--local.start {why}.");
        let mut command = Running::start(self.commands()?.1, &local.address, local.files.id).map_err(failed)?;
        match command.wait(self.settings.time_limit).await {
            Ending::Succeeded => {}
            Ending::Failed(why) => return Err(failed(why)),
            // Killing the command would kill the member with it.
            Ending::StillRuns if self.look().await?.1.process.is_some() => {
                warn!("--local.start has not returned. The member runs, so the command is left running.");
            }
            Ending::StillRuns => return Err(failed(self.kill(command))),
        }
        self.state.update(|state| state.stop = None).unwrap_or_else(|why| warn!("{why}"));
        Ok(())
    }

    fn kill(&self, command: Running) -> String {
        command.kill();
        format!("did not end in {}, and was killed", show(self.settings.time_limit))
    }

    async fn look(&self) -> Result<(Installation, LocalMember), String> {
        let address = self.settings.address.clone().ok_or("It is not known which member is this host's.")?;
        let config = self.settings.config.clone();
        self.on_disk(move || {
            let installation = Installation::read(&config);
            let local = describe(&installation, address);
            Ok((installation, local))
        })
        .await
    }

    async fn change(
        &self,
        change: impl FnOnce() -> Result<Vec<PathBuf>, String> + Send + 'static,
    ) -> Result<(), String> {
        let kept = self.on_disk(change).await?;
        info!("The old files are kept as {}.", kept.iter().map(|path| shown(path)).join(", "));
        Ok(())
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let limit = self.settings.time_limit;
        let done = timeout(limit, spawn_blocking(work))
            .await
            .map_err(|_| format!("The disk has not answered in {}.", show(limit)))?;
        done.map_err(|panic| panic.to_string())?
    }
}
