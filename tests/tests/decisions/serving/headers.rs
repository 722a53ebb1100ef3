//! `Accept`, `Accept-Encoding` and the scrape timeout.

use std::time::Duration;

use proptest::prelude::*;
use zk_exporter::metrics::Format::{OpenMetrics, Text};
use zk_exporter::web::{Scrape, negotiate};

#[test]
fn the_format_is_the_best_liked_one_that_we_have() {
    for (accept, format) in [
        ("", Text),
        ("*/*", Text),
        ("application/json", Text),
        ("text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", Text),
        ("application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1", OpenMetrics),
        ("application/openmetrics-text; version=0.0.1,text/plain;version=0.0.4;q=0.5", OpenMetrics),
        ("application/openmetrics-text;version=2.0.0,text/plain;q=0.5", Text),
        ("Application/OpenMetrics-Text; Version=\"1.0.0\", */*", OpenMetrics),
        ("application/openmetrics-text;q=0", Text),
        ("application/openmetrics-text;q=NaN", Text),
        ("text/plain;q=0, */*", OpenMetrics),
        ("text/html;note=\"a\\\",application/openmetrics-text,\"", Text),
    ] {
        assert_eq!(negotiate::format(accept), format, "{accept}");
    }
}

#[test]
fn gzip_is_used_only_where_it_is_welcome() {
    for welcome in ["gzip", "br, GZIP;q=0.5", "*", "identity;q=0.1, x-gzip"] {
        assert!(negotiate::gzip(welcome), "{welcome}");
    }
    for unwelcome in ["", "br", "gzip;q=0", "gzip;q=0.000, *", "identity, gzip;q=0.5"] {
        assert!(!negotiate::gzip(unwelcome), "{unwelcome}");
    }
}

#[test]
fn a_margin_of_the_scrape_timeout_is_kept_for_the_reply() {
    for (header, millis) in [("10", 9500), ("10.000000", 9500), ("1", 750), ("0.5", 375)] {
        assert_eq!(Scrape::parse("", Some(header)).unwrap().patience, Some(Duration::from_millis(millis)));
    }
    for header in ["", "0", "-1", "NaN", "10s"] {
        assert!(Scrape::parse("", Some(header)).unwrap_err().contains("above zero"), "{header}");
    }
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn the_higher_q_value_wins_in_any_order_and_among_any_other_types(
        (open, text) in (0..=1000u16, 0..=1000u16),
        others in prop::collection::vec("image/[a-z]{1,4}(;q=0\\.[0-9])?(;x=\"[a-z,;]{0,4}\")?", 0..4),
        turn in 0..6usize,
        space in " ?",
    ) {
        let offer = |name, quality| format!("{name}{space};{space}q={}", f64::from(quality) / 1000.0);
        let mut offers = [vec![offer("application/openmetrics-text", open), offer("text/plain", text)], others].concat();
        let turn = turn % offers.len();
        offers.rotate_left(turn);
        prop_assert_eq!(negotiate::format(&offers.join(&format!(",{space}"))), if open > text { OpenMetrics } else { Text });
    }

    #[test]
    fn noise_asks_for_nothing_special(noise in "[a-fq=;,\"\\\\/.0-9 é-]{0,40}") {
        prop_assert_eq!((negotiate::format(&noise), negotiate::gzip(&noise)), (Text, false));
    }

    #[test]
    fn any_query_and_timeout_are_read_or_refused(query in "(ensemble|[=&%+a-f0-9é]){0,8}", seconds in any::<f64>()) {
        if let Ok(scrape) = Scrape::parse(&query, Some(&seconds.to_string())) {
            prop_assert!(scrape.patience.unwrap().as_secs_f64() <= seconds);
        }
    }
}
