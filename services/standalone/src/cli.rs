//! The command line.

use std::path::PathBuf;

use bus::KafkaOptions;
use clap::{Arg, ArgAction, ArgMatches, Args, Parser, Subcommand};
use nlp::ModelOptions;
use runtime::LogOptions;
use runtime::access::AccessOptions;
use store::{ElasticOptions, Sort};
use tweets_collector::lake::LakeOptions;
use tweets_ingest::live::SourceOptions;
use tweets_ingest::{FileOptions, FilterOptions};

const EXAMPLES: &str = "Examples:
  tweetpulse demo
  tweetpulse run --bluesky --track covid,vaccine
  tweetpulse import twitter-archive.zip posts.csv
  tweetpulse export --format xlsx --sentiment negative --output negative.xlsx
  echo 'What a lovely day in Leeds' | tweetpulse analyze

Each option also reads a variable: --data-dir reads TWEETPULSE_DATA_DIR.";

/// Sentiment and entities for posts from X, Bluesky, Mastodon and files: search, a live feed and a dashboard
#[derive(Parser)]
#[command(name = "tweetpulse", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub storage: StorageOptions,
    #[command(flatten)]
    pub log: LogOptions,
}

#[derive(Args, Clone)]
pub struct StorageOptions {
    /// The folder for the topics, the index and the sources' cursors
    #[arg(long, env = "TWEETPULSE_DATA_DIR", value_name = "FOLDER", default_value = "tweetpulse-data", global = true)]
    pub data_dir: PathBuf,
    #[command(flatten)]
    pub kafka: KafkaOptions,
    #[command(flatten)]
    pub elastic: ElasticOptions,
}

#[derive(Subcommand)]
#[expect(clippy::large_enum_variant, reason = "there is only one")]
pub enum Command {
    /// Run the whole pipeline on made-up posts, in a temporary folder
    Demo {
        #[command(flatten)]
        serving: ServeOptions,
        #[command(flatten)]
        model: ModelOptions,
    },
    /// Run the whole pipeline, and serve the API and the dashboard. With no source it serves what is stored
    #[command(after_help = "Examples:
  tweetpulse run
  tweetpulse run --bluesky --track covid,vaccine --lang en
  TWEETPULSE_X_TOKEN=file:token.txt tweetpulse run --x-search 'from:someone' --every 1h")]
    Run(RunOptions),
    /// Send files through all stages. It ends when they are searchable, and works while `run` is up
    #[command(after_help = "Examples:
  tweetpulse import twitter-archive.zip captures/
  tweetpulse import survey.csv --column text=answer --day-first
  tweetpulse import s3://bucket/tweets        rebuilds from a lake")]
    Import(ImportOptions),
    /// Print one analysed record for each post, in order. Nothing is stored
    #[command(after_help = "Example:\n  tweetpulse analyze posts.csv > analysed.jsonl")]
    Analyze(Input),
    /// Write the matching tweets to a file
    #[command(after_help = "Example:\n  tweetpulse export --hashtag nhs --sentiment negative --output negative.xlsx")]
    Export(ExportOptions),
    /// Write one day's summary, timeline and top lists as an Excel workbook with charts
    #[command(after_help = "Example:\n  tweetpulse report --tz Europe/London --output yesterday.xlsx")]
    Report(ReportOptions),
    /// Show or resend the records that could not be handled
    #[command(subcommand)]
    DeadLetters(DeadLetters),
    /// Look after a Parquet lake
    #[command(subcommand)]
    Lake(LakeCommand),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(tweetpulse completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct ServeOptions {
    /// The address to serve on
    #[arg(long, env = "TWEETPULSE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    pub listen: String,
    #[command(flatten)]
    pub access: AccessOptions,
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub serving: ServeOptions,
    #[command(flatten)]
    pub sources: SourceOptions,
    #[command(flatten)]
    pub filter: FilterOptions,
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub lake: LakeOptions,
}

#[derive(Args)]
pub struct Input {
    /// Files, folders or a lake. With none, or with -, standard input is read
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub file_options: FileOptions,
    #[command(flatten)]
    pub filter: FilterOptions,
    #[command(flatten)]
    pub model: ModelOptions,
}

#[derive(Args)]
pub struct ImportOptions {
    /// Print the counts as JSON
    #[arg(long, env = "TWEETPULSE_JSON", value_parser = runtime::switch())]
    pub json: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub lake: LakeOptions,
}

#[derive(Args)]
pub struct ExportOptions {
    /// [default: by the output's extension, else csv]
    #[arg(long, env = "TWEETPULSE_FORMAT", value_enum)]
    pub format: Option<tables::Format>,
    /// The file to write [default: standard output]
    #[arg(long, short, env = "TWEETPULSE_OUTPUT", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The columns to write, such as id,created_at,text,sentiment [default: all]
    #[arg(long, env = "TWEETPULSE_COLUMNS", value_name = "NAMES")]
    pub columns: Option<String>,
    /// The order of the rows
    #[arg(long, env = "TWEETPULSE_SORT", value_enum, default_value_t)]
    pub sort: Sort,
    #[command(flatten)]
    pub filters: FilterArgs,
}

#[derive(Args)]
pub struct ReportOptions {
    /// The day, such as 2027-01-02 [default: yesterday]
    #[arg(long, env = "TWEETPULSE_DAY", value_name = "DATE")]
    pub day: Option<jiff::civil::Date>,
    /// The file to write, or a folder for report-DAY.xlsx
    #[arg(long, short, env = "TWEETPULSE_OUTPUT", value_name = "PATH", default_value = ".")]
    pub output: PathBuf,
    #[command(flatten)]
    pub filters: FilterArgs,
}

#[derive(Subcommand)]
pub enum DeadLetters {
    /// Print each one as a line of JSON, with its origin, its reason and its bytes
    List,
    /// Put them all back on the topics that they came from
    Retry,
}

#[derive(Subcommand)]
pub enum LakeCommand {
    /// Move incoming rows to their months, and remove superseded and deleted ones
    Compact {
        /// A folder, or s3://bucket/prefix [default: the data folder's lake]
        #[arg(long, env = "TWEETPULSE_LAKE", value_name = "URL")]
        lake: Option<String>,
    },
}

/// The API's filters, as options.
pub struct FilterArgs(pub Vec<(String, String)>);

impl Args for FilterArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let option = |(name, help): (&'static str, &'static str)| {
            let option = Arg::new(name).long(name.replace('_', "-")).env(format!("TWEETPULSE_{}", name.to_uppercase()));
            let option = if name == "q" { option.short('q').visible_alias("query") } else { option };
            option
                .value_name("VALUE")
                .help(help)
                .help_heading("Filters")
                .action(ArgAction::Append)
                .allow_hyphen_values(name == "q")
        };
        command.args(query::FILTERS.map(option))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for FilterArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &'static str| {
            matches.get_many::<String>(name).into_iter().flatten().map(move |value| (name.into(), value.clone()))
        };
        Ok(Self(query::FILTERS.into_iter().flat_map(|(name, _)| given(name)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
