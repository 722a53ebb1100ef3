use proptest::prelude::*;
use serde_json::json;
use zk_autopilot::layers::alerts::{Status, parse_webhook as parse};
use zk_autopilot::layers::model::Key;

fn post(ensemble: &str, namespace: &str, fingerprint: &str) -> Vec<u8> {
    let alert = json!({
        "status": "resolved",
        "labels": {"alertname": "A", "ensemble": ensemble, "ensemble_namespace": namespace, "namespace": "monitoring"},
        "annotations": {"summary": ensemble},
        "startsAt": "2020-01-01T01:00:00.123456789+01:00",
        "endsAt": "0001-01-01T00:00:00Z",
        "fingerprint": fingerprint,
    });
    // The group's own status and labels say nothing of any one alert.
    let group = json!({"version": "4", "status": "firing", "commonLabels": {"ensemble": "x"}, "alerts": [alert]});
    group.to_string().into_bytes()
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn an_alert_is_filed_under_exactly_its_own_labels(name in ".{0,8}", namespace in ".{0,3}", print in "[0-9a-f]{16}") {
        let webhook = parse(&post(&name, &namespace, &print)).unwrap();
        prop_assert_eq!(webhook.notices.len(), usize::from(!name.is_empty()));
        for (key, notices) in webhook.notices {
            prop_assert_eq!(key, Key { name: name.clone(), namespace: Some(namespace.clone()).filter(|it| !it.is_empty()) });
            prop_assert_eq!((&notices[0].fingerprint, notices[0].status), (&print, Status::Resolved));
            prop_assert_eq!(notices[0].starts_at.to_string(), "2020-01-01T00:00:00.123456789Z");
        }
    }

    #[test]
    fn a_post_that_is_cut_short_is_refused(at: prop::sample::Index) {
        let body = post("orders", "prod", "a");
        prop_assert!(parse(&body[..at.index(body.len())]).is_err());
    }

    #[test]
    fn damage_causes_no_panic_and_no_error_quotes_the_post(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let mut body = post("marker", "marker", "marker");
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut body) = byte);
        prop_assert!(parse(&body).err().is_none_or(|problem| problem.is_ascii() && !problem.contains("marker")));
    }

    #[test]
    fn a_fingerprint_that_is_empty_long_or_not_plain_is_refused(print in "|[a-f]{65,99}|a[^a-zA-Z0-9]") {
        prop_assert!(parse(&post("orders", "", &print)).is_err());
    }
}
