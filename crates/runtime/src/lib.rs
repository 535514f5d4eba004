//! What each binary needs: logging, metrics, health, access control and shutdown.

pub mod access;
pub mod health;
mod listener;
pub mod metrics;
mod problem;
mod secret;
pub mod server;
mod stop;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use tracing_subscriber::EnvFilter;

pub use problem::Problem;
pub use secret::Secret;
pub use stop::{Backoff, Permanent, Stop, Worker};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct LogOptions {
    /// The form of the log on standard error
    #[arg(long, env = "TWEETPULSE_LOG_FORMAT", global = true, value_enum, default_value_t)]
    log_format: LogFormat,
    /// The least level to log: error, warn, info or debug
    #[arg(long, env = "TWEETPULSE_LOG_LEVEL", global = true, default_value = "info")]
    log_level: tracing::Level,
}

/// Runs a binary's work on the calling thread, inside a Tokio runtime. Ctrl-C and SIGTERM set the `Stop`.
pub fn main(log: &LogOptions, work: impl FnOnce(Stop) -> Result<()>) -> ExitCode {
    start_logging(log);
    install_tls();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|tokio| {
        let outcome = {
            let _inside = tokio.enter();
            Stop::on_signals().and_then(work)
        };
        tokio.shutdown_background();
        outcome
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    match log.log_format {
        LogFormat::Text => eprintln!("error: {error:#}"),
        LogFormat::Json => tracing::error!("{error:#}"),
    }
    ExitCode::FAILURE
}

/// For an option that is on or off, so that its variable may be 1, yes or true.
pub fn switch() -> clap::builder::BoolishValueParser {
    clap::builder::BoolishValueParser::new()
}

/// Parses a length of time such as `30s`, `15m`, `1h` or `1d`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let text = if text.ends_with(|c: char| c.is_ascii_digit()) { format!("{text}s") } else { text.into() };
    let days_of_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    let parsed = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days_of_24_hours)).ok();
    parsed
        .filter(|length| length.is_positive())
        .map(|length| length.unsigned_abs())
        .ok_or("give a time such as 30s, 15m or 1h")
}

/// Chooses the one cryptography provider; with none chosen, rustls panics at the first connection.
#[expect(deprecated, reason = "`elasticsearch` brings ring, and the other provider needs more tools to build")]
pub fn install_tls() {
    let _already_chosen = rustls::crypto::ring::default_provider().install_default();
}

fn start_logging(options: &LogOptions) {
    // The libraries' own logs repeat ours, and at debug level they would show request headers.
    let ours = ["tweetpulse", "tweets_", "bus", "nlp", "runtime", "store", "tables"];
    let filter = EnvFilter::new(ours.map(|target| format!("{target}={}", options.log_level)).join(","));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    match options.log_format {
        LogFormat::Text => logger.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logger.json().flatten_event(true).init(),
    }
}

/// Waits for a future from a thread that is inside the runtime but is not one of its workers.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Handle::current().block_on(future)
}

/// Runs blocking work off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
