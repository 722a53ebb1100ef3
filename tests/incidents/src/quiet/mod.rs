//! Healthy ensembles, and the findings that they should not get.

mod load;
mod tally;
mod workload;

use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;
use zk_lab::Ensemble;

use crate::scene::{THREE, Words};
use crate::watch::Watch;
use tally::Tally;
use workload::Workload;

pub async fn run(length: Duration) {
    // One at a time, and all before any load, so that no start is starved.
    let mut ensembles = Vec::new();
    for workload in Workload::ALL {
        for words in [Words::All, Words::Srvr] {
            ensembles.push((workload, words, workload.start(words).await));
        }
    }
    eprintln!("watching {} ensembles for {length:?}", ensembles.len());
    let end = Instant::now() + length;
    let watched = ensembles.iter().map(|(workload, words, ensemble)| watch(*workload, *words, ensemble, end));
    tally::print(&join_all(watched).await.into_iter().flatten().collect::<Vec<_>>());
}

async fn watch(workload: Workload, words: Words, ensemble: &Ensemble, end: Instant) -> Vec<Tally> {
    // A canary writes, so an ensemble with one would not be idle.
    let flags: &[&[&str]] = if workload == Workload::Idle { &[&[]] } else { &[&[], &["--canary"]] };
    let members = ensemble.addresses(&THREE);
    let watches = join_all(flags.iter().map(|flags| Watch::start(&members, flags))).await;
    let work = workload.run(ensemble, end).await;
    let tally = |(flags, watch): (&&[&str], &Watch)| {
        assert!(watch.is_answering(), "an exporter has stopped answering");
        Tally::of(workload, words, flags, &work, &watch.so_far())
    };
    flags.iter().zip(&watches).map(tally).collect()
}
