//! Suspends a thread of the pod's server.

#[path = "../../../../src/ensemble/jdwp.rs"]
mod jdwp;

use tokio::time::timeout;

use self::jdwp::Debugger;
use crate::{DEADLINE, Outcome};

/// As `bitnami-start` sets it.
const AGENT: &str = "127.0.0.1:5005";

/// Prints `suspended`, and stays connected: the agent resumes the thread as soon as its debugger leaves.
pub async fn until_the_server_ends(prefix: &str) -> Outcome<String> {
    let mut debugger = timeout(DEADLINE, suspend(prefix)).await??;
    println!("suspended");
    tokio::io::copy(&mut debugger.stream, &mut tokio::io::sink()).await?;
    Ok(String::new())
}

async fn suspend(prefix: &str) -> Outcome<Debugger> {
    let mut debugger = Debugger::attach(AGENT.parse()?).await?;
    if debugger.suspend(prefix, None).await? == 0 { Err("no such thread".into()) } else { Ok(debugger) }
}
