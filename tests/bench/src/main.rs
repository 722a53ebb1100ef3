//! The benchmarks. A missed target is printed, and is no failure. docs/measurements.md has the results.
//!
//! They measure the image's static binaries. The servers and the load share the machine with the program, so ratios
//! vary less than times.
//!
//! - `scrape`: the median of 2,000 fresh scrapes with `--metrics.set all`. The floor sends the same twelve words at
//!   once and discards the replies. The peer opens only six connections, since it asks each member two words.
//! - `fleet`: ensembles of five replaying members, each scraped every 15 s.
//! - `controller` and `large-controller`: 500 and 2,000 StatefulSets of three replaying pods with their claims, in one
//!   namespace of a real API server, whose etcd does not sync. The peak of memory covers the start. Connections are
//!   counted every few seconds. The repair is of a real ensemble, and gives two observers their votes.
//! - `step` and `status`: seven rounds each on real servers, with a probe every 5 s.
//! - `guard`: 200 evictions, including the TLS handshake, reading the pods, the probe and writing the record.
//! - `limits`: crowds, huge replies and large fleets, each against a program under the chart's memory limit.

mod controller;
mod figures;
mod fleet;
mod guard;
mod limits;
mod reaction;
mod replay;
mod resources;
mod scrape;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

#[derive(Clone, Copy, ValueEnum)]
enum Bench {
    Scrape,
    Fleet,
    Controller,
    LargeController,
    Step,
    Status,
    Guard,
    Limits,
}

#[derive(Parser)]
struct Flags {
    /// All of them by default.
    benches: Vec<Bench>,
    /// A binary of dabealu/zookeeper-exporter, to compare the scrape with.
    #[arg(long)]
    peer: Option<PathBuf>,
}

#[tokio::main]
async fn main() {
    let Flags { benches, peer } = Flags::parse();
    let peer = peer.map(|path| path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display())));
    // Thousands of members listen in this process.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).expect("every process has that limit");
    setrlimit(Resource::RLIMIT_NOFILE, most, most).expect("a soft limit may always be raised to the hard one");
    for bench in if benches.is_empty() { Bench::value_variants() } else { &benches } {
        match bench {
            Bench::Scrape => scrape::run(peer.as_deref()).await,
            Bench::Fleet => fleet::run().await,
            Bench::Controller => controller::on_defaults().await,
            Bench::LargeController => controller::large().await,
            Bench::Step => reaction::steps().await,
            Bench::Status => reaction::status().await,
            Bench::Guard => guard::run().await,
            Bench::Limits => limits::run().await,
        }
        println!();
    }
}
