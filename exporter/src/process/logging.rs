//! The log of both programs, and its flags.

use std::io::{self, IsTerminal, Write, stderr};
use std::marker::PhantomData;
use std::sync::OnceLock;

use serde_json::{Map, Value};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{MAX_MESSAGE_BYTES, abridge};
use crate::web::{Site, variable};

static FORMAT: OnceLock<Format> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct LogFlags<S: Site> {
    /// error, warn, info or debug.
    #[arg(long = "log.level", env = variable::<S>("log.level"), value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// How to write the log. JSON is one object on each line.
    #[arg(long, alias = "log.format", env = variable::<S>("log-format"), value_name = "FORMAT")]
    #[arg(default_value = "text", ignore_case = true)]
    log_format: Format,
    #[arg(skip)]
    site: PhantomData<S>,
}

impl<S: Site> LogFlags<S> {
    /// Logs to standard error. Libraries are heard only at `debug`, since each failure of theirs is logged in our words.
    pub fn start(&self) {
        let level = self.log_level;
        let libraries = if level >= LevelFilter::DEBUG { LevelFilter::INFO } else { LevelFilter::OFF };
        let filter =
            Targets::new().with_default(libraries).with_target("zk_exporter", level).with_target("zk_autopilot", level);
        let layer = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Abridged);
        let layer = match FORMAT.get_or_init(|| self.log_format) {
            Format::Text => layer.with_ansi(stderr().is_terminal()).boxed(),
            Format::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
        };
        tracing_subscriber::registry().with(layer).with(filter).init();
    }
}

/// Standard error, for events of bounded length. Each event comes in one write.
struct Abridged;

impl Write for Abridged {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        match event.len() {
            ..=MAX_MESSAGE_BYTES => stderr().write_all(event)?,
            _ => stderr().write_all(abridge_event(event).as_bytes())?,
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        stderr().flush()
    }
}

/// JSON stays JSON.
fn abridge_event(event: &[u8]) -> String {
    let Ok(mut fields) = serde_json::from_slice::<Map<String, Value>>(event) else {
        return abridge(String::from_utf8_lossy(event).into_owned(), MAX_MESSAGE_BYTES);
    };
    for value in fields.values_mut() {
        if let Value::String(text) = value {
            *text = abridge(std::mem::take(text), MAX_MESSAGE_BYTES);
        }
    }
    format!("{}\n", Value::Object(fields))
}

/// Whether a machine reads the log, and would choke on a last line of plain text.
pub(super) fn takes_errors_as_json() -> bool {
    FORMAT.get() == Some(&Format::Json) && tracing::enabled!(tracing::Level::ERROR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_event_is_abridged_and_keeps_its_format() {
        let message = format!("name {}: too long", "a".repeat(1 << 20));
        let text = abridge_event(format!("ERROR {message}\n").as_bytes());
        assert!(text.len() < 9000 && text.starts_with("ERROR name a") && text.ends_with("a: too long\n"));
        let json = abridge_event(format!("{{\"level\":\"ERROR\",\"message\":\"{message}\"}}\n").as_bytes());
        assert!(json.len() < 9000 && json.ends_with("a: too long\"}\n"));
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["level"], "ERROR");
    }
}
