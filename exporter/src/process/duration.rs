//! Durations as flags and resources spell them.

use std::time::Duration;

/// Far above any real setting, and far below what could overflow a clock.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

pub fn parse(text: &str) -> Result<Duration, String> {
    let hint = "write a number and a unit, such as 500ms, 10s, 5m or 24h";
    // `humantime` reads `10M` as ten months, where ten minutes were surely meant.
    if text.chars().any(char::is_uppercase) {
        return Err(format!("{text:?} is not a duration: units are lower case; {hint}"));
    }
    // `humantime` panics where the parts add up to just over `u64::MAX` seconds, which these bounds keep out of reach.
    let digits = |number: &str| number.bytes().filter(u8::is_ascii_digit).count();
    if text.len() > 64 || text.split(char::is_alphabetic).any(|number| digits(number) > 11) {
        return Err(format!("{text:?} has too many digits; {hint}"));
    }
    match humantime::parse_duration(text) {
        Ok(duration) if duration > LONGEST => Err(format!("{text:?} is over a year; choose a shorter time")),
        Ok(duration) => Ok(duration),
        Err(_) => Err(format!("{text:?} is not a duration; {hint}")),
    }
}

pub fn parse_positive(text: &str) -> Result<Duration, String> {
    parse(text).and_then(|duration| if duration.is_zero() { Err("it must be above zero".into()) } else { Ok(duration) })
}

/// A duration, or never. It has a name of its own so that clap does not take the flag for an optional one.
pub type OrNever = Option<Duration>;

pub fn parse_or_never(text: &str) -> Result<OrNever, String> {
    match text {
        "never" => Ok(None),
        _ => parse_positive(text).map(Some).map_err(|problem| format!("{problem}, or never")),
    }
}

pub fn show(duration: Duration) -> String {
    humantime::format_duration(duration).to_string().replace(' ', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_reads_back() {
        for (text, millis) in [("500ms", 500), ("10s", 10_000), ("1m30s", 90_000), ("23h", 82_800_000)] {
            assert_eq!(parse(text), Ok(Duration::from_millis(millis)));
            assert_eq!(show(Duration::from_millis(millis)), text);
        }
    }

    #[test]
    fn parts_that_add_up_to_an_overflow_are_refused() {
        for text in ["18446744073709551615s 1000000000ns", "18446744073 709551615s 500ms 500ms"] {
            assert!(parse(text).unwrap_err().contains("too many digits"), "{text}");
        }
    }

    #[test]
    fn a_doubtful_duration_is_refused() {
        for text in ["10", "10M", "-1s", "", "soon", "9999999h"] {
            assert!(parse(text).unwrap_err().contains(&format!("{text:?}")), "{text}");
        }
        assert!(parse_positive("0s").is_err());
    }
}
