//! The live sources. Each reconnects by itself, and several can run at once.

mod bluesky;
pub mod demo;
mod feed;
mod http;
mod ledger;
mod mastodon;
mod options;
mod x;

use std::path::Path;

use anyhow::{Result, ensure};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, try_join_all};

use crate::filter::Filter;
use crate::outlet::Outlet;
use feed::Feed;
use ledger::Ledger;
pub use options::SourceOptions;

pub struct Sources {
    options: SourceOptions,
    filter: Filter,
    ledger: Ledger,
}

impl Sources {
    /// Checks the options, so that a mistake in them shows at the start. `folder` holds the cursors.
    pub fn open(options: &SourceOptions, filter: &Filter, folder: &Path) -> Result<Option<Self>> {
        let has_stream = options.bluesky || options.x_stream || options.mastodon.is_some();
        let only_searches = options.has_any() && !has_stream;
        ensure!(!options.once || only_searches, "--once goes with --x-search and no other source");
        let reads_x = options.x_stream || !options.x_search.is_empty();
        ensure!(
            !reads_x || options.x_token.is_some(),
            "X needs a bearer token from its developer console: set TWEETPULSE_X_TOKEN"
        );
        if !options.has_any() {
            return Ok(None);
        }
        Ok(Some(Self { options: options.clone(), filter: filter.clone(), ledger: Ledger::open(folder)? }))
    }

    /// Blocks until the stop is set or, with `--once`, until the searches are done.
    pub fn run(self, outlet: Outlet) -> Result<()> {
        let (options, stop) = (&self.options, outlet.stop.clone());
        let feed = Feed::new(self.ledger, outlet, self.filter);
        let x = options.x_token.as_ref().map(|token| x::Api::new(options, token)).transpose()?;
        let mut sources: Vec<LocalBoxFuture<Result<()>>> = Vec::new();
        if options.bluesky {
            sources.push(bluesky::run(options, feed.named("bluesky")).boxed_local());
        }
        if let Some(server) = &options.mastodon {
            sources.push(mastodon::run(server, options, feed.named("mastodon")).boxed_local());
        }
        if let Some(x) = &x {
            sources.extend(options.x_stream.then(|| x::stream(x, feed.named("x-stream")).boxed_local()));
            sources.extend(
                options.x_search.iter().map(|query| x::poll(x, query, options, feed.named("x-search")).boxed_local()),
            );
        }
        // Whatever a stop interrupts has not moved its cursor, and is read again by the next run.
        let outcome = runtime::block_on(stop.or(try_join_all(sources)));
        outcome.filter(|_| !stop.is_set()).transpose().map(drop)
    }
}
