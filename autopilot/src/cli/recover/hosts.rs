//! Members on hosts, which `--via` reaches. It runs once for each request, for several hosts at once, and with one
//! word appended.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use zk_exporter::membership::ServerId;

use super::request::{HostSettings, Place, Request, SUBCOMMAND, Streams, decode, exchange};
use super::text::{Voice, identity};
use crate::layers::local::shell_command;
use crate::layers::recovery::{Change, Changed, Conclusion, Declared, Disk, Record, Site, State};
use crate::layers::zookeeper::Reach;

pub struct Hosts {
    pub members: Vec<Declared>,
    pub via: String,
    pub settings: HostSettings,
    pub reach: Reach,
    pub wait: Duration,
    pub voice: Voice,
    /// As their inspections have shown. So `--via` gets `ZK_ID` only once its member has been inspected.
    pub ids: RefCell<BTreeMap<String, ServerId>>,
}

impl Hosts {
    async fn request(&self, name: &str, request: &dyn Fn(Place) -> Request) -> Result<Value, String> {
        let member = self.members.iter().find(|member| member.name == name).ok_or("It is none of the members.")?;
        let (line, id) = (format!("{} {SUBCOMMAND}", self.via.trim_end()), self.ids.borrow().get(name).copied());
        let mut command = shell_command(&line, &member.address, id);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().map_err(|error| format!("--via cannot be run with sh: {error}."))?;
        let ((input, output), errors) =
            &mut child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).ok_or("--via has no pipes.")?;
        let request =
            request(Place::Host(HostSettings { member: member.address.to_string(), ..self.settings.clone() }));
        let answer = exchange("--via", Streams { input, output, errors }, &request, self.wait).await;
        // A wrapper may have something left to do.
        _ = tokio::time::timeout(Duration::from_secs(1), child.wait()).await;
        answer
    }
}

impl Site for Hosts {
    fn members(&self) -> &[Declared] {
        &self.members
    }

    async fn probe(&self) -> Result<Vec<State>, String> {
        self.reach.probe().await
    }

    async fn inspect(&self, member: &str) -> Result<Disk, String> {
        let disk: Disk = decode(self.request(member, &Request::Inspect).await?)?;
        self.ids.borrow_mut().extend(disk.id.map(|id| (member.to_owned(), id)));
        Ok(disk)
    }

    async fn change(&self, member: &str, record: &Record, change: Change) -> Result<Changed, String> {
        decode(self.request(member, &|place| Request::Change(place, record.clone().into(), change.clone())).await?)
    }

    async fn write_through(&self, members: &[String]) -> Result<(), String> {
        self.reach.write_through(members).await
    }

    async fn add(&self, line: &str) -> Result<(), String> {
        self.reach.add(line).await
    }

    async fn conclude(&self, members: &[String], record: &Record) -> Result<Conclusion, String> {
        self.reach.conclude(members, record, &identity(), None).await
    }

    fn say(&self, text: &str) {
        self.voice.say(text);
    }
}
