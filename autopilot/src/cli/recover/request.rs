//! What `recover` asks of the program beside a member. A request is one line of JSON on standard input. The answer is
//! two lines on standard output: a greeting at once, and the result once there is one.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::time::timeout;
use zk_exporter::process::duration::show;

use crate::layers::crd::EnsembleSpec;
use crate::layers::k8s::SecretData;
use crate::layers::local::Files;
use crate::layers::recovery::{Change, Record};

pub const SUBCOMMAND: &str = "recover-member";
/// Raised with any change to the requests or the answers.
pub const GREETING: &str = "zk-autopilot recover, format 1";
pub const LIMIT: u64 = 16 << 20;

/// Long enough to type a password for ssh or sudo.
const GREETING_TIME: Duration = Duration::from_secs(30);
/// Of the end of what it wrote to standard error.
const QUOTED: usize = 300;

/// The `--local.*` settings that `recover` was given. The environment beside the member fills in the rest.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct HostSettings {
    pub member: String,
    pub config: Option<PathBuf>,
    pub stop: Option<String>,
    pub start: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Place {
    Host(HostSettings),
    Pod(Files),
}

/// How the members are reached from a pod.
#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    /// Each pod's name, address and IP address.
    pub members: Vec<(String, String, Option<IpAddr>)>,
    pub spec: EnsembleSpec,
    pub tls_secret: Option<SecretData>,
    pub digest_secret: Option<SecretData>,
    pub timeout: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Query {
    Probe,
    WriteThrough(Vec<String>),
    Add(String),
    Conclude { members: Vec<String>, record: Box<Record>, by: String, znode: Option<(String, String)> },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    FindLayout(Vec<PathBuf>),
    Inspect(Place),
    Change(Place, Box<Record>, Change),
    Ask(Box<Route>, Query),
}

pub struct Streams<'a> {
    pub input: &'a mut (dyn AsyncWrite + Unpin),
    pub output: &'a mut (dyn AsyncRead + Unpin),
    pub errors: &'a mut (dyn AsyncRead + Unpin),
}

pub fn decode<T: DeserializeOwned>(answer: Value) -> Result<T, String> {
    serde_json::from_value(answer).map_err(|_| "Its answer cannot be read.".to_owned())
}

/// `program` names the other side in an error. A login banner before the greeting is passed over.
pub async fn exchange(program: &str, streams: Streams<'_>, request: &Request, wait: Duration) -> Result<Value, String> {
    let Streams { input, output, errors } = streams;
    let mut lines = BufReader::new(output.take(LIMIT)).split(b'\n');
    let answer = async {
        let greeting = async {
            while let Ok(Some(line)) = lines.next_segment().await {
                if line.starts_with(b"zk-autopilot recover, ") {
                    return Some(line);
                }
            }
            None
        };
        match timeout(GREETING_TIME, greeting).await {
            Err(_) => return Err(format!("gave no sign of life in {}", show(GREETING_TIME))),
            Ok(None) => return Err("did not start zk-autopilot".to_owned()),
            Ok(Some(line)) if line.trim_ascii_end() != GREETING.as_bytes() => {
                return Err("started another release of zk-autopilot; install the same on every host".to_owned());
            }
            Ok(Some(_)) => {}
        }
        let text = serde_json::json!(request).to_string() + "\n";
        // If this fails, so does the reading, and standard error says why.
        _ = timeout(wait, async { input.write_all(text.as_bytes()).await.and(input.flush().await) }).await;
        let answer = timeout(wait, lines.next_segment()).await.map_err(|_| format!("took over {}", show(wait)))?;
        let answer = answer.ok().flatten().ok_or("ended without an answer")?;
        serde_json::from_slice::<Result<Value, String>>(&answer)
            .map_err(|_| "gave an answer that cannot be read".to_owned())
    };
    let mut words = Vec::new();
    let answer = {
        let mut listen = std::pin::pin!(keep_tail(errors, &mut words));
        let mut answer = std::pin::pin!(answer);
        tokio::select! {
            () = &mut listen => answer.await,
            answer = &mut answer => {
                if answer.is_err() {
                    _ = timeout(Duration::from_millis(500), listen).await;
                }
                answer
            }
        }
    };
    answer.unwrap_or_else(|why| match String::from_utf8_lossy(&words).trim() {
        "" => Err(format!("{program} {why}.")),
        words => Err(format!("{program} {why}, saying {words:?}.")),
    })
}

async fn keep_tail(mut errors: &mut (dyn AsyncRead + Unpin), tail: &mut Vec<u8>) {
    while let Ok(1..) = (&mut errors).read_buf(tail).await {
        tail.drain(..tail.len().saturating_sub(QUOTED));
    }
}
