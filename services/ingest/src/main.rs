use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bus::{Kafka, KafkaOptions};
use clap::Parser;
use runtime::access::AccessOptions;
use runtime::server::Server;
use runtime::{LogOptions, Stop};
use tweets_ingest::live::{self, SourceOptions, Sources};
use tweets_ingest::{FileOptions, Filter, FilterOptions, Intake, Outlet, Urgency, push};

const EXAMPLES: &str = "Examples:
  tweets-ingest --kafka 127.0.0.1:9092 --bluesky --track covid,vaccine
  tweets-ingest --kafka 127.0.0.1:9092 archive.zip posts.csv";

/// Turns live sources, HTTP pushes and files into tweets on the topic tweets-ingest
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Options {
    /// Files, folders or a lake, or - for standard input. It ends when Kafka has confirmed them
    files: Vec<PathBuf>,
    /// Print the files' counts as JSON
    #[arg(long, env = "TWEETPULSE_JSON", value_parser = runtime::switch())]
    json: bool,
    /// Send made-up posts, and accept no others
    #[arg(long, env = "TWEETPULSE_DEMO", value_parser = runtime::switch())]
    demo: bool,
    /// The address for POST /api/v1/ingest, health and metrics
    #[arg(long, env = "TWEETPULSE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8081")]
    listen: String,
    /// Where the live sources keep their cursors
    #[arg(long, env = "TWEETPULSE_DATA_DIR", value_name = "FOLDER", default_value = "tweetpulse-data")]
    data_dir: PathBuf,
    #[command(flatten)]
    sources: SourceOptions,
    #[command(flatten)]
    filter: FilterOptions,
    #[command(flatten)]
    file_options: FileOptions,
    #[command(flatten)]
    kafka: KafkaOptions,
    #[command(flatten)]
    access: AccessOptions,
    #[command(flatten)]
    log: LogOptions,
}

fn main() -> ExitCode {
    let options = Options::parse();
    runtime::main(&options.log, |stop| {
        let filter = Filter::new(&options.filter)?;
        let has_real_posts = options.sources.has_any() || !options.files.is_empty();
        ensure!(!(options.demo && has_real_posts), "--demo cannot run beside real posts");
        if options.files.is_empty() { serve(&options, filter, stop) } else { send_files(&options, filter, stop) }
    })
}

fn connect(options: &Options, stop: &Stop) -> Result<Outlet> {
    let outlet = Outlet { bus: Kafka::connect(&options.kafka, stop)?, watches_backlog: false, stop: stop.clone() };
    outlet.refuse_to_mix(options.demo)?;
    Ok(outlet)
}

fn send_files(options: &Options, filter: Filter, stop: Stop) -> Result<()> {
    let outlet = connect(options, &stop)?;
    let intake =
        Intake { paths: options.files.clone(), options: options.file_options.clone(), filter, shows_progress: true };
    intake.run(&stop, |records| outlet.send(&records, Urgency::Archive))?.report(options.json)
}

fn serve(options: &Options, filter: Filter, stop: Stop) -> Result<()> {
    let sources = Sources::open(&options.sources, &filter, &options.data_dir)?;
    if options.sources.once
        && let Some(sources) = sources
    {
        return sources.run(connect(options, &stop)?);
    }
    let server = Server::start(&options.listen, Some(options.access.clone()), &stop)?;
    let outlet = connect(options, &stop)?;
    if options.demo {
        server.serve_health_only();
        live::demo::run(&outlet)?;
    } else {
        server.serve(push::routes(outlet.clone(), options.file_options.clone(), filter));
        sources.map_or(Ok(()), |sources| sources.run(outlet))?;
    }
    server.join()
}
