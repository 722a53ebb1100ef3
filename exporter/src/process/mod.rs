//! What both programs do as processes: flags, logs, signals and exit codes.

mod abridge;
pub mod budget;
mod completions;
pub mod duration;
mod logging;
pub mod open_files;
pub mod text_file;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use tokio::runtime::Builder;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub use abridge::{MAX_MESSAGE_BYTES, abridge};
pub use completions::Completions;
pub use logging::LogFlags;

/// The codes of `sysexits.h`, which keep clear of the verdicts of `check`.
const EXIT_USAGE: u8 = 64;
const EXIT_UNAVAILABLE: u8 = 69;

/// Why a program could not start. The message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Runtime(String),
}

/// Parses the flags, runs `program` and reports its failure.
pub fn main<Cli: clap::Parser>(program: impl AsyncFnOnce(Cli) -> Result<ExitCode, Failure>) -> ExitCode {
    main_with(Ok(std::env::args_os().collect()), program)
}

/// Like [`main`], for a program that rewrites its command line first.
pub fn main_with<Cli: clap::Parser>(
    args: Result<Vec<OsString>, String>,
    program: impl AsyncFnOnce(Cli) -> Result<ExitCode, Failure>,
) -> ExitCode {
    main_on(|_| two_threads(), args, program)
}

/// glibc keeps a heap for each thread, so one for each core of a large node would double a fleet's memory.
pub(crate) fn two_threads() -> Builder {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(2);
    builder
}

/// Like [`main_with`], on the runtime that suits the flags.
pub(crate) fn main_on<Cli: clap::Parser>(
    runtime: impl FnOnce(&Cli) -> Builder,
    args: Result<Vec<OsString>, String>,
    program: impl AsyncFnOnce(Cli) -> Result<ExitCode, Failure>,
) -> ExitCode {
    let cli = match args.map(Cli::try_parse_from) {
        Err(problem) => return report(Failure::Usage(problem)),
        Ok(Ok(cli)) => cli,
        Ok(Err(message)) => {
            // It quotes the value, and so may the parser of that value.
            match message.to_string() {
                text if message.use_stderr() && text.len() > MAX_MESSAGE_BYTES => {
                    _ = write!(std::io::stderr(), "{}", abridge(text, MAX_MESSAGE_BYTES));
                }
                _ => _ = message.print(),
            }
            return if message.use_stderr() { EXIT_USAGE.into() } else { ExitCode::SUCCESS };
        }
    };
    open_files::raise_limit();
    let outcome = runtime(&cli)
        .enable_all()
        .build()
        .map_err(|error| Failure::Runtime(format!("cannot start the runtime: {error}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(program(cli));
            // A name lookup that hangs cannot be cancelled, and must not keep the process alive.
            runtime.shutdown_background();
            outcome
        });
    outcome.unwrap_or_else(report)
}

fn report(failure: Failure) -> ExitCode {
    if logging::takes_errors_as_json() {
        tracing::error!("{failure}");
    } else {
        _ = writeln!(std::io::stderr(), "error: {}", abridge(failure.to_string(), MAX_MESSAGE_BYTES));
    }
    match failure {
        Failure::Usage(_) => EXIT_USAGE.into(),
        Failure::Runtime(_) => EXIT_UNAVAILABLE.into(),
    }
}

/// Writes a command's result. A reader that has gone away, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Failure::Runtime(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    let json = serde_json::to_string_pretty(value).map_err(|error| Failure::Runtime(error.to_string()))?;
    print(&(json + "\n"))
}

pub(crate) fn listen(kind: SignalKind) -> Result<Signal, Failure> {
    signal(kind).map_err(|error| Failure::Runtime(format!("cannot handle signals: {error}")))
}

/// A token that SIGTERM or SIGINT cancels.
pub fn shutdown_on_signal() -> Result<CancellationToken, Failure> {
    let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
    let shutdown = CancellationToken::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
        trigger.cancel();
    });
    Ok(shutdown)
}
