//! The stored format.

use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};
use zk_exporter::timeline::{Kind, Timeline};

use super::{Observer, three};
use crate::parsers::{damaged, seeded};

/// Every later release must still read this.
const FORMAT_1: &str = include_str!("format-1.json");

#[test]
fn format_1_reads_whole_and_is_written_back_the_same() {
    let stored: Value = serde_json::from_str(FORMAT_1).unwrap();
    let timeline = Timeline::decode(&stored).unwrap();
    assert_eq!(timeline.encode(), stored);
    let [incident] = &timeline.incidents()[..] else { panic!("{timeline:?}") };
    assert_eq!((incident.seconds, incident.seconds_without_quorum, incident.omitted), (60, 60, 2));
    assert_eq!(timeline.entries(Kind::Step).count(), incident.steps.len());
}

#[test]
fn a_later_format_is_left_alone_and_damage_is_replaced() {
    let mut observer = Observer::default();
    observer.probe(0, &three());
    let later = json!({"format": 2});
    assert!(Timeline::decode(&later).unwrap_err().ends_with("upgrade"));
    assert_eq!(observer.timeline.update_of(&later, Duration::ZERO), None);

    let span = ["2030-01-01T00:00:00Z", "2030-01-01T00:00:01Z"];
    let backwards = json!({"format": 1, "observed": [[span[1], span[0]]]});
    let long = json!({"format": 1, "observed": vec![span; 100_000]});
    for damaged in [json!([]), json!("reboot"), json!({"format": 1, "entries": [{"kind": "reboot"}]}), backwards, long]
    {
        assert_eq!(Timeline::decode(&damaged).unwrap_err(), "it is not as we write it");
        assert_eq!(observer.timeline.update_of(&damaged, Duration::ZERO), Some(observer.timeline.encode()));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whatever_is_read_can_be_shown_and_drives_no_terminal(text in damaged(FORMAT_1.replace("down.", "\\u001b[2J"))) {
        let timeline = serde_json::from_str(&text).ok().and_then(|json| Timeline::decode(&json).ok());
        for event in timeline.iter().flat_map(|timeline| timeline.history().events) {
            prop_assert!(!event.in_words().contains(char::is_control));
        }
    }
}
