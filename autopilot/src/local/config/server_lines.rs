//! The `server.`, `group.` and `weight.` lines of a file.

use itertools::Itertools;
use zk_exporter::membership::{ConfigVersion, Membership, Seat, Server};

use super::properties::{Properties, trim};
use crate::layers::local::disk::quoted;

/// Each is the end of a sentence.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// The server exits on it.
    Refused(String),
    /// The server takes it, and we cannot follow.
    Unsupported(String),
}

pub fn is_membership_key(key: &str) -> bool {
    ["server.", "group", "weight"].iter().any(|start| key.starts_with(start))
}

/// The version in a dynamic file's name: any last part that is a hex number.
pub fn version_in(name: &str) -> Option<ConfigVersion> {
    i64::from_str_radix(name.rsplit_once('.')?.1, 16).ok().map(|version| ConfigVersion(version.cast_unsigned()))
}

/// `None` if no server is listed. Other keys are passed over.
pub fn read(properties: &Properties) -> Result<Option<Membership>, Fault> {
    let mut lines = Vec::new();
    for (key, value) in properties.iter().filter(|(key, _)| is_membership_key(key) || *key == "version") {
        let line = || quoted(&format!("{key}={value}"));
        let spelt = respelt(key, value).map_err(|why| Fault::Refused(format!("{} {why}", line())))?;
        if key.starts_with("server.") && Server::parse(&spelt).is_none() {
            return Err(Fault::Unsupported(format!("{} has an address that this program cannot read", line())));
        }
        lines.push(spelt);
    }
    let servers = lines.iter().filter_map(|line| Server::parse(line)).collect_vec();
    if servers.is_empty() {
        return Ok(None);
    }
    if servers.iter().all(|server| server.seat == Seat::Observer) {
        return Err(Fault::Refused("every server is an observer".to_owned()));
    }
    if lines.iter().any(|line| line.starts_with("group") || line.starts_with("weight")) {
        let groups = lines.iter().filter_map(|line| line.strip_prefix("group.")?.split_once('='));
        let grouped = groups.flat_map(|(_, ids)| ids.split(':')).filter_map(|id| id.parse::<i64>().ok()).counts();
        let is_misplaced = |server: &&Server| server.seat == Seat::Voter && grouped.get(&server.id.0) != Some(&1);
        if let Some(server) = servers.iter().find(is_misplaced) {
            return Err(Fault::Refused(format!("server {} is not in exactly one group", server.id)));
        }
    }
    format!("version=0\n{}", lines.join("\n")).parse().map(Some).map_err(Fault::Unsupported)
}

/// The line as the server would print it, or why the server refuses it.
fn respelt(key: &str, value: &str) -> Result<String, &'static str> {
    let is_number = |text: &str| text.parse::<i64>().is_ok();
    if key == "version" {
        return i64::from_str_radix(value, 16).map(|it| format!("version={it:x}")).map_err(|_| "is not in hex");
    }
    let id: i64 = key.split_once('.').and_then(|(_, id)| id.parse().ok()).ok_or("has no number after the dot")?;
    match key {
        _ if key.starts_with("server.") => Ok(format!("server.{id}={}", respelt_server(value)?)),
        _ if key.starts_with("group") && split(value, ':').into_iter().all(is_number) => {
            Ok(format!("group.{id}={}", value.trim_end_matches(':')))
        }
        _ if key.starts_with("weight") && is_number(value) => Ok(format!("weight.{id}={value}")),
        _ => Err("has something other than numbers, perhaps a space at its end"),
    }
}

fn respelt_server(value: &str) -> Result<String, &'static str> {
    const FORM: &str = "is not HOST:PORT:PORT[:ROLE][;[HOST:]PORT]";
    let port = |text: &str| {
        let has_space = trim(text).parse::<u16>().is_ok();
        text.parse::<u16>().map_err(|_| if has_space { "has a space beside a port" } else { FORM })
    };
    let parts = split(value, ';');
    // A third part is the secure client address of 3.10.
    let (peers, clients) = parts.split_first().filter(|_| parts.len() <= 3).ok_or(FORM)?;
    for client in clients.iter().filter(|client| !client.is_empty()) {
        let (&[number] | &[_, number]) = &fields(client)[..] else { return Err(FORM) };
        port(number)?;
    }
    let (mut addresses, mut roles) = (Vec::new(), Vec::new());
    for peer in split(peers, '|') {
        let fields = fields(peer);
        let (&[host, quorum, election] | &[host, quorum, election, _]) = &fields[..] else { return Err(FORM) };
        if port(quorum)? == port(election)? {
            return Err("has one port for both the quorum and the election");
        }
        addresses.push(format!("{host}:{quorum}:{election}"));
        roles.extend(fields.get(3).map(|role| trim(role).to_lowercase()));
    }
    let role = match &roles.into_iter().dedup().collect_vec()[..] {
        [] => String::new(),
        [role] if role == "observer" || role == "participant" => format!(":{role}"),
        _ => return Err("has a role other than participant or observer"),
    };
    Ok(addresses.join("|") + &role + &clients.iter().flat_map(|client| [";", client]).collect::<String>())
}

/// Java's `split`, which drops empty parts at the end.
fn split(text: &str, separator: char) -> Vec<&str> {
    text.trim_end_matches(separator).split(separator).collect()
}

/// The parts between colons, with a bracketed IPv6 address as one.
fn fields(text: &str) -> Vec<&str> {
    match text.find("]:").filter(|_| text.starts_with('[')) {
        Some(end) => [&text[..=end]].into_iter().chain(split(&text[end + 2..], ':')).collect(),
        None => split(text, ':'),
    }
}
