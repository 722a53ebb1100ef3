//! A proposal on its way from the planner to the status page.

use std::time::SystemTime;

use tokio::sync::watch;
use zk_autopilot::pilot::{Brief, Decision};
use zk_autopilot::report::{Board, Key, Pin, Report};
use zk_exporter::web::page::Status;
use zk_exporter::web::{Scrape, Site};

#[tokio::test]
async fn the_page_shows_a_proposal_with_the_command_that_approves_it() {
    let mut story = super::rebuild::rogue();
    story.run(3600);
    let wait = story.look().unwrap_err();
    let brief = Brief { generation: None, orders: Err(wait.clone()) };
    let report = Report::succeed(
        None,
        brief,
        story.world.assess().into(),
        Decision::Wait { wait, next: None },
        tokio::time::Instant::now(),
    );
    let reports = watch::channel(Some(Report { notes: story.notes(), ..report })).1;
    let board = Board::default();
    board
        .pin(Key { namespace: Some("shop".into()), name: "orders".into() }, Pin { reports, tenure: None, inbox: None });

    let panels = board.panels(&Scrape::default()).await.unwrap();
    let page = Status::new(Board::PROGRAM, panels, None, SystemTime::UNIX_EPOCH).html();
    for shown in ["A rebuild of zk-2", "zxid 0x700000005", "data-zk-2", "zk-autopilot approve -n shop orders"] {
        assert!(page.contains(shown), "{shown} is missing");
    }
}
