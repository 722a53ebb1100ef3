//! Reading series out of the Prometheus text format.

/// The lines of `text` that are samples of the metric `name`.
pub(crate) fn series<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    text.lines().filter(move |line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(['{', ' '])))
}

/// The sum of the samples that have all these labels, if there is one.
pub(crate) fn sum(text: &str, name: &str, wanted: &[(&str, &str)]) -> Option<f64> {
    series(text, name)
        .map(|line| parse(&line[name.len()..]).unwrap_or_else(|| panic!("malformed sample: {line}")))
        .filter(|sample| wanted.iter().all(|&(label, value)| sample.label(label) == value))
        .map(|sample| sample.value)
        .reduce(|total, value| total + value)
}

struct Sample<'a> {
    labels: Vec<(&'a str, String)>,
    value: f64,
}

impl Sample<'_> {
    /// To Prometheus a missing label and an empty one are the same.
    fn label(&self, name: &str) -> &str {
        self.labels.iter().find(|(label, _)| *label == name).map_or("", |(_, value)| value)
    }
}

fn parse(mut rest: &str) -> Option<Sample<'_>> {
    let mut labels = Vec::new();
    if let Some(inside) = rest.strip_prefix('{') {
        rest = inside;
        while !rest.starts_with('}') {
            let (label, quoted) = rest.split_once("=\"")?;
            let (value, after) = unquote(quoted)?;
            labels.push((label, value));
            rest = after.trim_start_matches(',');
        }
        rest = &rest[1..];
    }
    Some(Sample { labels, value: rest.split_whitespace().next()?.parse().ok()? })
}

/// Splits at the closing quote.
fn unquote(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '"' => return Some((value, chars.as_str())),
            '\\' => value.push(chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })?),
            other => value.push(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::sum;

    const TEXT: &str = r#"# TYPE up gauge
up{member="a",zone="x"} 1
up{member="b\"},",zone="x"} 2
up 4
uptime 8
"#;

    #[test]
    fn sums_the_series_that_have_the_labels() {
        assert_eq!(sum(TEXT, "up", &[]), Some(7.0));
        assert_eq!(sum(TEXT, "up", &[("zone", "x")]), Some(3.0));
        assert_eq!(sum(TEXT, "up", &[("member", "b\"},")]), Some(2.0));
        assert_eq!(sum(TEXT, "up", &[("zone", "")]), Some(4.0));
    }

    #[test]
    fn an_absent_series_is_not_zero() {
        assert_eq!(sum(TEXT, "up", &[("zone", "y")]), None);
        assert_eq!(sum(TEXT, "u", &[]), None);
    }
}
