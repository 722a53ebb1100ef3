use proptest::prelude::*;
use serde_json::json;
use zk_autopilot::layers::k8s::{Answer, Request};

use super::{damaged, is_printable, seeded};

fn eviction() -> String {
    let options = json!({"dryRun": ["All"], "preconditions": {"uid": "1"}});
    let request = json!({
        "uid": "7", "operation": "CREATE", "resource": {"resource": "pods"}, "subResource": "eviction",
        "name": "zk-1", "namespace": "prod", "userInfo": {"username": "a\u{1b}[2J\nb"}, "dryRun": false,
        "object": {"metadata": {"name": "zk-1"}, "deleteOptions": options}, "oldObject": null,
    });
    json!({"request": request}).to_string()
}

#[test]
fn a_dry_run_that_only_the_eviction_names_is_one() {
    let request = Request::parse(eviction().as_bytes()).unwrap();
    assert_eq!((request.is_dry_run, request.set_name(), &*request.user), (true, Some("zk"), "a [2J b"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_review_is_refused_or_gets_a_printable_answer(text in damaged(eviction()), why in any::<String>()) {
        let Ok(request) = Request::parse(text.as_bytes()) else { return Ok(()) };
        let response = request.reply(&Answer::Wait(why))["response"].take();
        prop_assert!(is_printable(&request.user) && is_printable(response["status"]["message"].as_str().unwrap()));
        prop_assert_eq!(response["uid"].as_str(), Some(&*request.uid));
    }
}
