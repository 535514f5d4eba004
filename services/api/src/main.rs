use std::process::ExitCode;

use bus::{Kafka, KafkaOptions};
use clap::Parser;
use runtime::LogOptions;
use runtime::access::AccessOptions;
use runtime::server::Server;
use store::{ElasticOptions, Store};

/// Serves search, statistics, exports, the live feed and the dashboard
#[derive(Parser)]
#[command(version, after_help = "Example:\n  tweets-api --kafka 127.0.0.1:9092 --elasticsearch http://127.0.0.1:9200")]
struct Options {
    /// The address to serve on
    #[arg(long, env = "TWEETPULSE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    #[command(flatten)]
    kafka: KafkaOptions,
    #[command(flatten)]
    elastic: ElasticOptions,
    #[command(flatten)]
    access: AccessOptions,
    #[command(flatten)]
    log: LogOptions,
}

fn main() -> ExitCode {
    let options = Options::parse();
    runtime::main(&options.log, |stop| {
        let server = Server::start(&options.listen, Some(options.access.clone()), &stop)?;
        let store = Store::elastic(&options.elastic, &stop)?;
        let bus = Kafka::connect(&options.kafka, &stop)?;
        bus::report_lag(bus.clone(), stop.clone());
        server.serve(tweets_api::routes(store, bus, None, &stop)?);
        server.join()
    })
}
