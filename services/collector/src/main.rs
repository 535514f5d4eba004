use std::process::ExitCode;

use anyhow::Context;
use bus::{Kafka, KafkaOptions};
use clap::Parser;
use runtime::LogOptions;
use runtime::server::Server;
use store::{ElasticOptions, Store};
use tables::lake::Lake;
use tweets_collector::lake::{LakeOptions, LakeSink};

const EXAMPLES: &str = "Examples:
  tweets-collector --kafka 127.0.0.1:9092 --elasticsearch http://127.0.0.1:9200
  tweets-collector --kafka 127.0.0.1:9092 --sink lake --lake s3://bucket/tweets";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Sink {
    Index,
    /// With --elasticsearch, a new lake starts from what the index holds
    Lake,
}

/// Writes the records on processed-tweets to the index, or to a Parquet lake
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Options {
    /// Where the records go. Each sink has its own consumer group
    #[arg(long, env = "TWEETPULSE_SINK", value_enum, default_value_t = Sink::Index)]
    sink: Sink,
    /// The address for health and metrics
    #[arg(long, env = "TWEETPULSE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: String,
    #[command(flatten)]
    kafka: KafkaOptions,
    #[command(flatten)]
    elastic: ElasticOptions,
    #[command(flatten)]
    lake: LakeOptions,
    #[command(flatten)]
    log: LogOptions,
}

fn main() -> ExitCode {
    let options = Options::parse();
    runtime::main(&options.log, |stop| {
        let server = Server::start(&options.listen, None, &stop)?;
        let index = || Store::elastic(&options.elastic, &stop);
        let connect = || -> anyhow::Result<_> {
            let bus = Kafka::connect(&options.kafka, &stop)?;
            bus::report_lag(bus.clone(), stop.clone());
            server.serve_health_only();
            Ok(bus)
        };
        if options.sink == Sink::Index {
            let index = index()?;
            return tweets_collector::index::run(connect()?.as_ref(), &index, &stop, &|| false);
        }
        let lake = Lake::at(options.lake.lake.as_ref().context("--sink lake needs --lake")?)?;
        // The lake needs the index only to start from, so it must not wait for one that is down.
        let needs_index = options.elastic.elasticsearch.is_some() && !stop.retry("the lake", || lake.is_stamped())?;
        let index = needs_index.then(index).transpose()?;
        LakeSink { lake: &lake, index: index.as_ref(), roll: options.lake.lake_roll }.run(
            connect()?.as_ref(),
            &stop,
            &|| false,
        )
    })
}
