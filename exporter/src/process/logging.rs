//! The log of both programs, and its flags.

use std::io::{IsTerminal, stderr};
use std::marker::PhantomData;
use std::sync::OnceLock;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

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
        let layer = tracing_subscriber::fmt::layer().with_target(false).with_writer(stderr);
        let layer = match FORMAT.get_or_init(|| self.log_format) {
            Format::Text => layer.with_ansi(stderr().is_terminal()).boxed(),
            Format::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
        };
        tracing_subscriber::registry().with(layer).with(filter).init();
    }
}

/// Whether a machine reads the log, and would choke on a last line of plain text.
pub(super) fn takes_errors_as_json() -> bool {
    FORMAT.get() == Some(&Format::Json) && tracing::enabled!(tracing::Level::ERROR)
}
