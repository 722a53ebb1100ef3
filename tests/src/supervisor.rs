//! What systemd is to a member on a host: commands that stop and start it. It does nothing unasked.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::Ensemble;
use crate::scratch::Scratch;

const POLL: Duration = Duration::from_millis(20);

/// The members stay our children, so that none outlives a test. A command only leaves a file, and waits for it to go.
pub struct Supervisor {
    worker: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    commands: Arc<Mutex<Vec<String>>>,
    requests: Scratch,
}

impl Supervisor {
    pub fn new(ensemble: Arc<Ensemble>) -> Self {
        let (requests, commands) = (Scratch::new("supervisor"), Arc::<Mutex<Vec<String>>>::default());
        let ((keep_going, ended), directory, record) = (mpsc::channel(), requests.path().to_owned(), commands.clone());
        let worker = thread::spawn(move || {
            while ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                for request in fs::read_dir(&directory).into_iter().flatten().flatten() {
                    record.lock().unwrap_or_else(PoisonError::into_inner).push(obey(&ensemble, &request.path()));
                    fs::remove_file(request.path()).expect("cannot answer a request");
                }
            }
        });
        Self { worker: Some((keep_going, worker)), commands, requests }
    }

    /// A line for `sh`. `verb` is `stop` or `start`.
    pub fn command(&self, verb: &str, id: u32) -> String {
        let request = self.requests.join(format!("{verb}-{id}"));
        format!(": > '{0}'; while [ -e '{0}' ]; do sleep 0.05; done", request.display())
    }

    /// The same for the member in `ZK_HOST`.
    pub fn command_for_host(&self, verb: &str) -> String {
        let request = format!("'{}'/{verb}-\"${{ZK_HOST##*.}}\"", self.requests.path().display());
        format!(": > {request}; while [ -e {request} ]; do sleep 0.05; done")
    }

    /// A line for `roll --exec`. With `voters`, it also gives the member that list.
    pub fn restart_command(&self, voters: &[u32]) -> String {
        let list: String = voters.iter().map(|id| format!("-{id}")).collect();
        let request = format!("'{}'/restart-\"${{ZK_HOST##*.}}\"{list}", self.requests.path().display());
        format!(": > {request}; while [ -e {request} ]; do sleep 0.05; done")
    }

    /// Those that have been run so far, such as `stop 2`.
    pub fn commands(&self) -> Vec<String> {
        self.commands.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn obey(ensemble: &Ensemble, request: &Path) -> String {
    let mut words = request.file_name().and_then(|name| name.to_str()).expect("we have named it").split('-');
    let verb = words.next().unwrap_or_default();
    let numbers: Vec<u32> = words.map(|word| word.parse().expect("we have named it")).collect();
    let (&id, voters) = numbers.split_first().expect("it names a member");
    if verb != "start" {
        ensemble.stop_on_request(id);
    }
    match (verb == "stop" || ensemble.is_running(id), voters) {
        (true, _) => {}
        (false, []) => ensemble.restart(id),
        (false, voters) => ensemble.start_with(id, voters, &[]),
    }
    format!("{verb} {id}")
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        if let Some((keep_going, worker)) = self.worker.take() {
            drop(keep_going);
            _ = worker.join();
        }
    }
}
