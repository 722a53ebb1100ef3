//! What must hold for any input, shared by the targets.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use zk_exporter::assess::Assessment;
use zk_exporter::check;
use zk_exporter::membership::{Membership, Server};
use zk_exporter::metrics::{Exposition, Format, MetricSet, Names, Scope, Selection, legacy};
use zk_exporter::web::page::{Panel, Status};

/// Nothing in it can move a terminal's cursor or forge a line of a log.
pub fn assert_printable(text: &str) {
    assert!(!text.contains(char::is_control), "{text:?}");
}

/// Its lines are written into reconfigs, so they must read back as they were.
pub fn assert_sound(config: &Membership) {
    for server in config.servers.values() {
        assert_eq!(Server::parse(&server.to_string()).as_ref(), Some(server));
    }
    assert!(config.agrees_with(config));
    assert!(!config.is_quorum(&BTreeSet::new()));
    assert!(config.failure_tolerance(&config.voters()).unwrap_or(0) < config.voters().len());
}

/// Renders the assessment in every way that the programs do.
pub fn assert_presentable(assessment: &Assessment) {
    assert!(assessment.healthy_voters <= assessment.voters);
    assert!(assessment.failure_tolerance < assessment.healthy_voters.max(1));
    check::text(assessment).split('\n').for_each(assert_printable);
    serde_json::to_string(&check::Json::from(assessment)).unwrap();
    let panel =
        Panel { name: "fuzz".into(), assessment: assessment.clone().into(), age: Duration::ZERO, autopilot: None };
    let page = Status::new("zk-exporter", vec![panel], None, SystemTime::UNIX_EPOCH).html();
    assert_eq!(page.matches("<script").count(), 1);

    let (mut out, scope) = (Exposition::default(), Scope::ensemble("fuzz"));
    let selection = Selection { set: MetricSet::All, names: Names::Both, ..Selection::default() };
    selection.record(&mut out, &scope, &legacy::Labels { scope: &scope, typed: None }, assessment);
    assert_scrapable(&out.encode(Format::OpenMetrics));
}

/// Prometheus refuses a whole scrape for one bad name, and drops a series that is repeated.
fn assert_scrapable(exposition: &str) {
    let mut seen = BTreeSet::new();
    for line in exposition.split_terminator('\n') {
        assert_printable(line);
        if line.starts_with("# TYPE ") {
            assert!(seen.insert(line.rsplit_once(' ').unwrap().0), "a second {line}");
        } else if !line.starts_with('#') {
            let (series, value) = line.rsplit_once(' ').unwrap();
            let name = series.split('{').next().unwrap();
            assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c)), "{line}");
            assert!(name.starts_with(|c: char| !c.is_ascii_digit()) && value.parse::<f64>().is_ok(), "{line}");
            assert!(seen.insert(series), "a second {line}");
        }
    }
}
