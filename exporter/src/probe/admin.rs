//! The AdminServer's JSON, rewritten as the replies to the words that it stands in for.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Map, Value};

use super::size::{MAX_LINES, over_limit};
use super::{ProbeError, Reason};

type Object = Map<String, Value>;

/// The object of a command that succeeded. The AdminServer reports most errors with status 200.
pub fn parse(status: u16, body: &[u8]) -> Result<Object, ProbeError> {
    // A parsed object or array takes as much memory as many plain values, however short its text is.
    if memchr::memchr_iter(b',', body).count() + 8 * memchr::memchr2_iter(b'{', b'[', body).count() > MAX_LINES {
        return Err(over_limit(MAX_LINES, "values"));
    }
    let text = String::from_utf8_lossy(body);
    match serde_json::from_str::<Object>(&text) {
        Ok(object) => match object.get("error").and_then(Value::as_str) {
            Some(error) => {
                super::refusal::screen(error.to_owned()).and_then(|error| Err(ProbeError::unexpected(&error)))
            }
            None if object.contains_key("command") => Ok(object),
            None => Err(ProbeError::unexpected(&text)),
        },
        // Without a quorum, `monitor` stumbles over the server that is not there.
        Err(_) if status == 500 && text.contains("NullPointerException") => {
            Err(ProbeError::new(Reason::NotServing, "not serving requests"))
        }
        Err(_) => Err(ProbeError::new(Reason::Malformed, format!("the AdminServer sent status {status} and no JSON"))),
    }
}

/// A value on one line, so that it cannot add lines to the reply.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.replace(char::is_control, " "),
        other => other.to_string(),
    }
}

pub fn mntr(monitor: &Object) -> String {
    let figures =
        monitor.iter().filter(|(key, _)| *key != "command" && *key != "error" && !key.contains(char::is_control));
    figures.fold(String::new(), |mut reply, (key, value)| {
        _ = writeln!(reply, "zk_{key}\t{}", plain(value));
        reply
    })
}

pub fn srvr(server_stats: Object) -> String {
    let all = Value::Object(server_stats);
    let stats = &all["server_stats"];
    let zxid = stats["last_processed_zxid"].as_u64().map(|zxid| format!("{zxid:#x}")).unwrap_or_default();
    let [version, mode, znodes] = [&all["version"], &stats["server_state"], &all["node_count"]].map(plain);
    let load = [("Sent", "packets_sent"), ("Outstanding", "outstanding_requests")];
    let load = load.iter().filter_map(|(name, key)| Some(format!("{name}: {}\n", stats[key].as_u64()?))).join("");
    format!("Zookeeper version: {version}\n{load}Zxid: {zxid}\nMode: {mode}\nNode count: {znodes}\n")
}

/// `voting_view` came with 3.6, and has neither observers nor a version.
pub fn conf(configuration: &Object, voting_view: Option<&Object>) -> String {
    let setting = |key| configuration.get(key).map(plain).unwrap_or_default();
    let mut reply = format!("clientPort={}\nserverId={}\n", setting("client_port"), setting("server_id"));
    let voters = voting_view.and_then(|view| view.get("current_config")?.as_object()).filter(|all| !all.is_empty());
    let lines: Option<String> = voters.and_then(|all| all.iter().map(|(id, server)| server_line(id, server)).collect());
    if let Some(lines) = lines {
        _ = write!(reply, "membership: \n{lines}{}\nversion=0", crate::membership::VOTERS_ONLY);
    }
    reply
}

fn server_line(id: &str, server: &Value) -> Option<String> {
    let id: i64 = id.parse().ok()?;
    // Each list is in the order of a hash set, so only sorting them brings a host's two ports together.
    let addresses = |key: &str| Some(server[key].as_array()?.iter().map(plain).sorted());
    let peer = |(quorum, election): (String, String)| Some(format!("{quorum}:{}", election.rsplit_once(':')?.1));
    let peers: Vec<_> =
        addresses("server_addresses")?.zip(addresses("election_addresses")?).map(peer).collect::<Option<_>>()?;
    let client = Some(&server["client_address"]).filter(|it| it.as_str().is_some_and(|it| !it.is_empty()));
    let client = client.map(|client| format!(";{}", plain(client))).unwrap_or_default();
    Some(format!("server.{id}={}{client}\n", peers.join("|")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_that_is_short_and_would_parse_into_much_is_refused() {
        for (value, count, is_read) in [("0,", 100_000, true), ("0,", 200_000, false), ("{},", 30_000, false)] {
            let body = format!(r#"{{"command": "monitor", "a": [{}0]}}"#, value.repeat(count));
            assert_eq!(parse(200, body.as_bytes()).err().map(|it| it.reason), (!is_read).then_some(Reason::TooLarge));
        }
    }
}
