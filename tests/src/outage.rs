//! An ensemble on hosts that is about to lose its quorum, and `zk-autopilot recover` as a person runs it there.

use std::fs;
use std::sync::Arc;

use serde_json::Value;

use crate::ensemble::CLIENT_PORT;
use crate::scratch::Scratch;
use crate::{Builder, Ensemble, Job, Output, Program, Supervisor, Writer, eventually};

/// It stands for ssh. Under `kill`, it ends `recover` once a change that it has not seen before has been made.
const VIA: &str = r#"
host=${ZK_HOST##*.}
[ ! -e "$HERE/unreachable-$host" ] || { echo "connect to host $ZK_HOST: No route to host" >&2; exit 255; }
echo "Welcome to $ZK_HOST"
export ZK_AUTOPILOT_LOCAL_CONFIG="$MEMBERS/$host/conf/zoo.cfg"
head -n 1 | tee "$HERE/request-$$" | "$PROGRAM" "$@"
if [ -e "$HERE/kill" ] && grep -q '^{"Change"' "$HERE/request-$$"; then
  seen="$HERE/seen-$(cksum <"$HERE/request-$$" | cut -d' ' -f1)"
  [ -e "$seen" ] || { : >"$seen"; kill -KILL "$PPID"; }
fi
"#;

pub struct Outage {
    pub supervisor: Supervisor,
    pub ensemble: Arc<Ensemble>,
    /// Those that `--members` names.
    pub members: Vec<u32>,
    /// The one that `--members` gives them.
    pub port: u16,
    writer: Writer,
    dir: Scratch,
}

impl Outage {
    /// Returns when a client has written for a while.
    pub async fn start(builder: Builder) -> Self {
        let ensemble = Arc::new(builder.start().await);
        let members = (1..).take_while(|&id| ensemble.is_running(id)).collect();
        let (writer, dir) = (Writer::start(&ensemble), Scratch::new("outage"));
        eventually("fifty writes", async || (writer.acknowledged() >= 50).then_some(())).await;
        dir.write("via", VIA);
        Self { supervisor: Supervisor::new(ensemble.clone()), ensemble, members, port: CLIENT_PORT, writer, dir }
    }

    pub async fn await_writes(&self) {
        self.writer.await_progress().await;
    }

    /// Ends the writing, and returns when `holder` has all of it.
    pub async fn stop_writing(&self, holder: u32) {
        self.writer.stop();
        self.ensemble.client(holder).await.sync("/").await.expect("cannot sync");
    }

    /// The same, and then kills every member.
    pub async fn stop_all(&self, holder: u32) {
        self.stop_writing(holder).await;
        self.members.iter().filter(|&&id| self.ensemble.is_running(id)).for_each(|&id| self.ensemble.kill(id));
    }

    /// Leaves the only copy on `survivor`. Its epoch is above that of a new ensemble, as after any election.
    pub async fn lose_disks(&self, survivor: u32) {
        self.ensemble.restart(self.ensemble.leader().await);
        self.ensemble.await_serving(&self.members).await;
        self.await_writes().await;
        self.stop_all(survivor).await;
        self.members.iter().filter(|&&id| id != survivor).for_each(|&id| self.ensemble.wipe(id));
    }

    /// `--via` fails for it from now on.
    pub fn cut_off(&self, id: u32) {
        self.dir.write(format!("unreachable-{id}"), "");
    }

    fn arguments(&self, more: &[&str]) -> Vec<String> {
        let root = self.ensemble.conf_dir(1).ancestors().nth(2).map(|it| it.display().to_string()).unwrap_or_default();
        let (here, program) = (self.dir.path().display(), Program::path("zk-autopilot"));
        let via = format!("HERE='{here}' MEMBERS='{root}' PROGRAM='{}' exec sh '{here}/via'", program.display());
        let [stop, start] = ["stop", "start"].map(|verb| self.supervisor.command_for_host(verb));
        let members = Vec::from_iter(self.members.iter().map(|&id| format!("{}:{}", self.ensemble.ip(id), self.port)));
        let members = members.join(",");
        let flags = ["recover", "--members", &members, "--via", &via, "--local.stop", &stop, "--local.start", &start];
        flags.iter().chain(more).map(|&word| word.to_owned()).collect()
    }

    /// Blocks the thread.
    pub fn run(&self, more: &[&str]) -> Output {
        Program::run("zk-autopilot", self.arguments(more))
    }

    pub fn spawn(&self, more: &[&str]) -> Job {
        Job::start(Program::path("zk-autopilot"), self.arguments(more), &[])
    }

    /// What `--json` prints, be it a proposal or a refusal.
    pub fn offer(&self, more: &[&str]) -> Value {
        let Output { stdout, stderr, .. } = self.run(&[more, &["--json"]].concat());
        serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("no JSON:\n{stdout}{stderr}"))
    }

    /// Waits for a proposal, and gives it with its id.
    pub async fn proposal(&self, more: &[&str]) -> (Value, String) {
        crate::eventually_ok("a proposal", async || {
            let offer = self.offer(more);
            offer["id"].as_str().map(|id| (offer.clone(), id.to_owned())).ok_or_else(|| format!("{offer:#}"))
        })
        .await
    }

    /// Gives its output.
    pub async fn approve(&self, id: &str, more: &[&str]) -> String {
        self.spawn(&[more, &["--approve", id]].concat()).succeed().await
    }

    /// Kills the command after each change that it makes to a member, and runs it again. Says how often it did.
    pub async fn approve_and_kill(&self, id: &str, more: &[&str]) -> usize {
        self.dir.write("kill", "");
        for kills in 0..200 {
            match self.spawn(&[more, &["--approve", id]].concat()).finish().await {
                (-1, _) => {}
                (0, _) => return fs::remove_file(self.dir.join("kill")).map(|()| kills).expect("it was made"),
                (_, output) => panic!("after {kills} kills:\n{output}"),
            }
        }
        panic!("it never ends");
    }

    /// Asserts that each of these serves, and holds every acknowledged write. Says how many there were.
    pub async fn finish(self, ids: &[u32]) -> usize {
        for &id in ids {
            assert!(self.ensemble.mode(id).await.is_some(), "member {id} does not serve");
        }
        self.writer.finish(&self.ensemble, ids).await
    }
}
