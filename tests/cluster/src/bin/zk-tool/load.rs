//! Creates znodes under `/load`, and prints the name of each one whose creation was acknowledged.

use std::convert::Infallible;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use crate::{DEADLINE, Outcome, PERSISTENT, connect};

const PACE: Duration = Duration::from_millis(200);

/// Keeps one session with each address.
pub async fn until_terminated(addresses: &[&str]) -> Outcome<String> {
    for (writer, &address) in addresses.iter().enumerate() {
        let address = address.to_owned();
        tokio::spawn(async move {
            let mut attempts = 0;
            loop {
                // Whatever went wrong, the cure is a new session.
                let Err(_) = write(&address, writer, &mut attempts).await;
                sleep(PACE * 3).await;
            }
        });
    }
    signal(SignalKind::terminate())?.recv().await;
    Ok(String::new())
}

async fn write(address: &str, writer: usize, attempts: &mut u64) -> Outcome<Infallible> {
    let client = timeout(DEADLINE, connect(address)).await??;
    timeout(DEADLINE, client.mkdir("/load", &PERSISTENT)).await??;
    loop {
        // A name is never tried twice, since a write with no reply may or may not have happened.
        *attempts += 1;
        let name = format!("{writer}-{attempts}");
        timeout(DEADLINE, client.create(&format!("/load/{name}"), b"", &PERSISTENT)).await??;
        println!("{name}");
        sleep(PACE).await;
    }
}
