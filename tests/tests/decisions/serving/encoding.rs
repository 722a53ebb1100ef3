//! Values and texts that one format or the other is strict about.

use zk_exporter::metrics::{Exposition, Family, Format, Scope};

fn samples(family: &Family, format: Format) -> Vec<String> {
    let mut out = Exposition::default();
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.5, 1e300] {
        out.add(family, &Scope::ensemble(&format!("{value:e}")), &[], value);
    }
    let text = out.encode(format);
    text.lines().filter_map(|line| Some(line.split_once("} ")?.1.to_owned())).collect()
}

#[test]
fn a_gauge_that_is_not_finite_is_spelt_as_each_format_allows() {
    let gauge = Family::gauge("gauge", &[], "Help.");
    assert_eq!(samples(&gauge, Format::Text), ["NaN", "+Inf", "-Inf", "-1.5", "1e300"]);
    assert_eq!(samples(&gauge, Format::OpenMetrics), ["NaN", "inf", "-inf", "-1.5", "1e300"]);
}

#[test]
fn a_counter_is_never_negative_or_nan() {
    assert_eq!(samples(&Family::counter("counter", &[], "Help."), Format::OpenMetrics), ["inf", "1e300"]);
}

#[test]
fn a_help_text_is_escaped_as_each_format_asks() {
    for (format, help) in [(Format::Text, r#"a "b" \\ \n"#), (Format::OpenMetrics, r#"a \"b\" \\ \n"#)] {
        let mut out = Exposition::default();
        out.add(&Family::gauge("gauge", &[], "a \"b\" \\ \n"), &Scope::default(), &[], 1);
        assert!(out.encode(format).starts_with(&format!("# HELP gauge {help}\n# TYPE gauge gauge\ngauge 1\n")));
    }
}
