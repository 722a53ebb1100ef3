//! What the process says about itself.

use std::time::{Duration, SystemTime};

use super::{Exposition, Family, Scope};

crate::families! { FAMILIES:
    BUILD = Family::gauge(
        "zookeeper_exporter_build_info",
        &["program", "version", "commit"],
        "Which build of zk-exporter or zk-autopilot serves this page.",
    );
    TASKS = Family::gauge(
        "zookeeper_exporter_tasks",
        &[],
        "Asynchronous tasks in the process. It should follow the number of ensembles and connections.",
    );
    PROBE_DURATION = Family::gauge(
        "zookeeper_exporter_probe_duration_seconds",
        &[],
        "How long zk-exporter took to probe the ensemble for this scrape.",
    );
    RELOAD_SUCCESSFUL = Family::gauge(
        "zookeeper_exporter_config_last_reload_successful",
        &[],
        "0 if the config file was refused when it was last read, so that an older one is in force.",
    );
    RELOAD_TIME = Family::gauge(
        "zookeeper_exporter_config_last_reload_success_timestamp_seconds",
        &[],
        "When the config in force was read, in Unix time.",
    );
}

pub fn record_process(out: &mut Exposition, program: &str) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        out.add(&TASKS, &Scope::default(), &[], runtime.metrics().num_alive_tasks() as f64);
    }
    out.add(&BUILD, &Scope::default(), &[program, env!("CARGO_PKG_VERSION"), env!("ZK_AUTOPILOT_COMMIT")], 1);
}

pub fn record_probe(out: &mut Exposition, scope: &Scope, duration: Duration) {
    out.add(&PROBE_DURATION, scope, &[], duration.as_secs_f64());
}

pub fn record_reload(out: &mut Exposition, successful: bool, last_success: SystemTime) {
    let since_epoch = last_success.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    out.add(&RELOAD_SUCCESSFUL, &Scope::default(), &[], successful);
    out.add(&RELOAD_TIME, &Scope::default(), &[], since_epoch.as_secs_f64());
}
