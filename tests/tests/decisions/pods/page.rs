//! A proposal on its way from the planner to the status page.

use std::time::SystemTime;

use tokio::sync::watch;
use zk_autopilot::layers::http::{Registration, Registry};
use zk_autopilot::layers::model::{Key, SpecSnapshot};
use zk_autopilot::layers::planner::Decision;
use zk_autopilot::layers::report::Report;
use zk_exporter::web::page::Status;
use zk_exporter::web::{Scrape, Site};

#[tokio::test]
async fn the_page_shows_a_proposal_with_the_command_that_approves_it() {
    let mut story = super::rebuild::rogue();
    story.run(3600);
    let wait = story.look().unwrap_err();
    let spec = SpecSnapshot::new(None, Err(wait.clone()));
    let mut report = Report::succeed(
        None,
        spec,
        story.world.assess().into(),
        Decision::Wait { wait, next: None },
        tokio::time::Instant::now(),
    );
    report.notes = story.notes();
    let reports = watch::channel(Some(report)).1;
    let registry = Registry::default();
    registry.register(
        Key { namespace: Some("shop".into()), name: "orders".into() },
        Registration::new(reports, None, None),
    );

    let panels = registry.panels(&Scrape::default()).await.unwrap();
    let page = Status::new(Registry::PROGRAM, panels, None, SystemTime::UNIX_EPOCH).html();
    for shown in ["A rebuild of zk-2", "zxid 0x700000005", "data-zk-2", "zk-autopilot approve -n shop orders"] {
        assert!(page.contains(shown), "{shown} is missing");
    }
}
