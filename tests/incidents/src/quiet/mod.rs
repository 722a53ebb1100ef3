//! Healthy ensembles, and the findings and the stops that they should not get.
//!
//! Each workload has a dynamic ensemble with every word, and a static one with `srvr` alone. Every finding is false,
//! except `command_refused` with `srvr` alone and those that a restart explains, which `tally.rs` lists. A stop fails
//! the run. An election outside the restarting workload means that the machine was too busy.

mod load;
mod tally;
mod workload;

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;
use zk_lab::{Copies, Ensemble};

use crate::cures::TIMERS;
use crate::scene::{ALL_REPAIRS, THREE};
use crate::setup::Words;
use crate::watch::Watch;
use tally::Tally;
use workload::Workload;

/// Says how many members the copies stopped.
pub async fn run(length: Duration) -> usize {
    // One at a time, and all before any load, so that no start is starved.
    let (mut ensembles, mut all_copies) = (Vec::new(), Vec::new());
    for workload in Workload::ALL {
        for words in [Words::All, Words::Srvr] {
            let ensemble = Arc::new(workload.start(words).await);
            if workload != Workload::Idle {
                let copies = Copies::start(&ensemble, &THREE, &[ALL_REPAIRS, TIMERS].concat()).await;
                all_copies.push((format!("{workload:?} | `{}`", words.whitelist()), copies));
            }
            ensembles.push((workload, words, ensemble));
        }
    }
    eprintln!("watching {} ensembles for {length:?}", ensembles.len());
    let end = Instant::now() + length;
    let watched = ensembles.iter().map(|(workload, words, ensemble)| watch(*workload, *words, ensemble, end));
    tally::print(&join_all(watched).await.into_iter().flatten().collect::<Vec<_>>());
    print_stops(&all_copies).await
}

async fn print_stops(all_copies: &[(String, Copies)]) -> usize {
    println!("\n| Ensemble | Whitelist | The copies' probes | Steps | Stops |\n|---|---|---|---|---|");
    let (mut all_probes, mut all_stops) = (0.0, 0);
    for (subject, copies) in all_copies {
        let sum = async |name| -> f64 {
            join_all(THREE.map(|id| copies.of(id).metric(name, &[])))
                .await
                .into_iter()
                .flatten()
                .fold(0.0, |a, b| a + b)
        };
        let (probes, steps) =
            (sum("zookeeper_autopilot_assessments_total").await, sum("zookeeper_autopilot_steps_total").await);
        let stops = copies.supervisor.commands().iter().filter(|command| command.starts_with("stop")).count();
        println!("| {subject} | {probes} | {steps} | {stops} |");
        if stops > 0 || steps > 0.0 {
            eprintln!("{}", copies.logs());
        }
        (all_probes, all_stops) = (all_probes + probes, all_stops + stops);
    }
    println!("\n{all_stops} stops in {all_probes} probes, with every repair on and {}.", TIMERS.join(" "));
    all_stops
}

async fn watch(workload: Workload, words: Words, ensemble: &Ensemble, end: Instant) -> Vec<Tally> {
    // A canary writes, so an ensemble with one would not be idle. The copies send their own.
    let flags: &[&[&str]] =
        if matches!(workload, Workload::Idle | Workload::OnlyCopies) { &[&[]] } else { &[&[], &["--canary"]] };
    let members = ensemble.addresses(&THREE);
    let watches = join_all(flags.iter().map(|flags| Watch::start(&members, flags))).await;
    let work = workload.run(ensemble, end).await;
    let tally = |(flags, watch): (&&[&str], &Watch)| {
        assert!(watch.is_answering(), "an exporter has stopped answering");
        Tally::of(workload, words, flags, &work, &watch.so_far())
    };
    flags.iter().zip(&watches).map(tally).collect()
}
