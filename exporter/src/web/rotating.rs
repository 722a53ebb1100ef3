//! A value that is made from files, and made again when they change.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::process::{Failure, text_file};

/// A bundle of every public authority is a quarter of this.
const MAX_FILE_BYTES: usize = 1 << 20;

/// The contents are compared, since Kubernetes swaps a symbolic link and `cp -p` keeps the time of modification.
const POLL: Duration = Duration::from_secs(1);

/// A file and the flag that names it. Errors give the flag alone, in case a secret was put in place of the path.
pub(super) type Source = (&'static str, PathBuf);

pub(super) struct Rotating<T>(watch::Receiver<Arc<T>>);

/// What holds while the files are unusable.
pub(super) enum Meanwhile<T> {
    KeepTheLast,
    RefuseAll(fn() -> T),
}

impl<T: Send + Sync + 'static> Rotating<T> {
    /// `build` gets the text of each source, in their order.
    pub fn watch(
        sources: Vec<Source>,
        meanwhile: Meanwhile<T>,
        build: impl Fn(&[String]) -> Result<T, String> + Send + 'static,
    ) -> Result<Self, Failure> {
        let mut seen = read(&sources);
        let first = seen.clone().and_then(|texts| build(&texts)).map_err(Failure::Usage)?;
        let (sender, receiver) = watch::channel(Arc::new(first));
        // A pipe, as from `<(command)`, can be read only once.
        if !sources.iter().all(|(_, path)| path.is_file()) {
            return Ok(Self(receiver));
        }
        let flags: Vec<_> = sources.iter().map(|(flag, _)| *flag).collect();
        tokio::spawn(async move {
            while tokio::time::timeout(POLL, sender.closed()).await.is_err() {
                let sources = sources.clone();
                let Ok(now) = spawn_blocking(move || read(&sources)).await else { continue };
                if now == seen {
                    continue;
                }
                seen = now.clone();
                match (now.and_then(|texts| build(&texts)), &meanwhile) {
                    (Ok(value), _) => {
                        sender.send_replace(Arc::new(value));
                        tracing::info!("reloaded {}", flags.join(", "));
                    }
                    (Err(problem), Meanwhile::KeepTheLast) => tracing::warn!("keeping the old files: {problem}"),
                    (Err(problem), Meanwhile::RefuseAll(nobody)) => {
                        sender.send_replace(Arc::new(nobody()));
                        tracing::error!("admitting nobody by this file until it is mended: {problem}");
                    }
                }
            }
        });
        Ok(Self(receiver))
    }

    pub fn current(&self) -> Arc<T> {
        self.0.borrow().clone()
    }
}

fn read(sources: &[Source]) -> Result<Vec<String>, String> {
    let text = |(flag, path): &Source| {
        let text = text_file::read(path, MAX_FILE_BYTES).and_then(|bytes| text_file::decode(&bytes));
        text.map_err(|problem| format!("cannot read the file given as {flag}: {problem}"))
    };
    sources.iter().map(text).collect()
}
