use std::time::Duration;

use runtime::Secret;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FieldNames {
    Tweet,
    Post,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Live sources")]
pub struct SourceOptions {
    /// Read Bluesky's Jetstream. It needs no key
    #[arg(long, env = "TWEETPULSE_BLUESKY", value_parser = runtime::switch())]
    pub bluesky: bool,
    /// The Jetstream hosts, tried in turn
    #[arg(
        long,
        env = "TWEETPULSE_BLUESKY_URL",
        value_name = "URLS",
        value_delimiter = ',',
        hide_short_help = true,
        default_value = "wss://jetstream.us-east.bsky.network,wss://jetstream.us-west.bsky.network"
    )]
    pub bluesky_url: Vec<Url>,
    /// Where Bluesky profiles are looked up
    #[arg(
        long,
        env = "TWEETPULSE_BLUESKY_API_URL",
        value_name = "URL",
        hide_short_help = true,
        default_value = "https://public.api.bsky.app"
    )]
    pub bluesky_api_url: Url,

    /// Read X's filtered stream, with rules made from --track and --lang
    #[arg(long, env = "TWEETPULSE_X_STREAM", value_parser = runtime::switch())]
    pub x_stream: bool,
    /// Poll X's recent search with this query, in X's own syntax
    #[arg(long, env = "TWEETPULSE_X_SEARCH", value_name = "QUERY", allow_hyphen_values = true)]
    pub x_search: Vec<String>,
    /// The time between searches, such as 30s, 15m or 1h
    #[arg(long, env = "TWEETPULSE_EVERY", value_name = "TIME", default_value = "15m", value_parser = runtime::duration)]
    pub every: Duration,
    /// Search once and end, for an outside scheduler
    #[arg(long, env = "TWEETPULSE_ONCE", value_parser = runtime::switch())]
    pub once: bool,
    /// X's bearer token, or file:PATH
    #[arg(long, env = "TWEETPULSE_X_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub x_token: Option<Secret>,
    /// Stop reading X for the UTC day after this many posts. X bills each one
    #[arg(long, env = "TWEETPULSE_X_DAILY_BUDGET", value_name = "POSTS", default_value_t = 1000)]
    pub x_daily_budget: u64,
    /// The spelling of the fields that we ask X for [default: tweet on the stream, post in search]
    #[arg(long, env = "TWEETPULSE_X_FIELD_NAMES", value_name = "NAMES", value_enum, hide_short_help = true)]
    pub x_field_names: Option<FieldNames>,
    /// The address of X's API
    #[arg(
        long,
        env = "TWEETPULSE_X_URL",
        value_name = "URL",
        hide_short_help = true,
        default_value = "https://api.x.com"
    )]
    pub x_url: Url,

    /// Read a Mastodon server, by its name or its address
    #[arg(long, env = "TWEETPULSE_MASTODON", value_name = "HOST", value_parser = server)]
    pub mastodon: Option<Url>,
    /// A user's token on that server, with the scope read:statuses, or file:PATH. Without one we poll
    #[arg(long, env = "TWEETPULSE_MASTODON_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub mastodon_token: Option<Secret>,

    /// Reconnect after this long a silence
    #[arg(long, env = "TWEETPULSE_STALL_TIMEOUT", value_name = "TIME", hide_short_help = true, default_value = "45s", value_parser = runtime::duration)]
    pub stall_timeout: Duration,
}

impl SourceOptions {
    pub fn has_any(&self) -> bool {
        self.bluesky || self.x_stream || !self.x_search.is_empty() || self.mastodon.is_some()
    }
}

fn server(host: &str) -> Result<Url, url::ParseError> {
    if host.contains("://") { host.parse() } else { format!("https://{host}").parse() }
}
