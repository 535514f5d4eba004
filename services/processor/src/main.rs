use std::process::ExitCode;

use bus::{Kafka, KafkaOptions};
use clap::Parser;
use nlp::{Analyzer, ModelOptions};
use runtime::LogOptions;
use runtime::server::Server;

/// Adds sentiment and entities to the tweets on tweets-ingest, and puts them on processed-tweets
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  tweets-processor --kafka 127.0.0.1:9092\n\nRun more of them, up to 12, to go faster."
)]
struct Options {
    /// The address for health and metrics
    #[arg(long, env = "TWEETPULSE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: String,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    kafka: KafkaOptions,
    #[command(flatten)]
    log: LogOptions,
}

fn main() -> ExitCode {
    let options = Options::parse();
    runtime::main(&options.log, |stop| {
        let server = Server::start(&options.listen, None, &stop)?;
        let analyzer = Analyzer::new(&options.model)?;
        let bus = Kafka::connect(&options.kafka, &stop)?;
        bus::report_lag(bus.clone(), stop.clone());
        server.serve_health_only();
        tweets_processor::run(bus.as_ref(), &analyzer, &stop)
    })
}
