//! `zk-autopilot recover` on real pods and volumes.

mod lost_volumes;
mod pravega;

use std::time::Instant;

use serde_json::Value;
use zk_cluster::{Ensemble, Load, eventually, eventually_ok, items};

fn arguments<'a>(flags: &[&'a str], more: &[&'a str]) -> Vec<&'a str> {
    [&["recover", "orders"], flags, more].concat()
}

/// Waits for a proposal of this way, and gives its id.
#[track_caller]
fn propose(ensemble: &Ensemble, flags: &[&str], way: &str) -> String {
    eventually_ok(&format!("a proposal to {way}"), || {
        let text = ensemble.namespace.autopilot(&arguments(flags, &["--json"])).result()?;
        let proposal: Value = serde_json::from_str(&text).expect("it is JSON");
        proposal["id"].as_str().filter(|_| proposal["way"] == way).map(str::to_owned).ok_or(text)
    })
}

/// Prints each line with the time since the approval. Members that are still settling can make a proposal lapse.
#[track_caller]
fn recover(ensemble: &Ensemble, flags: &[&str], way: &str) {
    let output = eventually_ok("a proposal that stands", || {
        let (id, start) = (propose(ensemble, flags, way), Instant::now());
        let output = ensemble.namespace.autopilot_until(&arguments(flags, &["--approve", &id]), |line| {
            println!("{:>5.1} s  {line}", start.elapsed().as_secs_f32());
            false
        });
        if output.stderr.contains("nothing was done") { Err(output.stderr) } else { Ok(output) }
    });
    assert!(output.ok().contains("Recovered."));
    assert_nothing_is_left(ensemble);
}

#[track_caller]
fn assert_nothing_is_left(ensemble: &Ensemble) {
    let resource = ensemble.namespace.get("zk-autopilot.dev/v1alpha1", "zookeeperensembles/orders");
    assert!(resource["metadata"]["annotations"]["zk-autopilot.dev/recovery"].is_null());
    let readers = || ensemble.namespace.get("v1", "pods?labelSelector=zk-autopilot.dev%2Frecovery-of");
    eventually("the readers to go", || items(&readers()["items"]).is_empty());
}

/// What a client has written, all of which every member has.
fn written(ensemble: &Ensemble) -> Vec<String> {
    let load = Load::start(ensemble);
    load.await_writes();
    let written = load.stop();
    Load::assert_held(&ensemble.members(), &written);
    written
}
