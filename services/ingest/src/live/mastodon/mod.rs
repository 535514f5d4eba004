//! A Mastodon server: finding its stream, and choosing the timelines to read.

mod timeline;
mod transport;

use std::time::Duration;

use anyhow::{Result, anyhow};
use query::{Keyword, Query};
use runtime::{Backoff, Secret};
use url::Url;

use super::SourceOptions;
use super::feed::{Feed, Setback};
use super::http::{self, Reply};
use timeline::Timeline;

struct Server<'a> {
    address: &'a Url,
    /// The stream is often on another host.
    streaming: Url,
    token: Option<&'a Secret>,
    client: reqwest::Client,
}

fn fresh_backoff() -> Backoff {
    Backoff::new(Duration::from_millis(500), Duration::from_secs(60))
}

pub async fn run(address: &Url, options: &SourceOptions, feed: Feed) -> Result<()> {
    let (token, client) = (options.mastodon_token.as_ref(), http::client(options.stall_timeout)?);
    let mut server = Server { address, streaming: address.clone(), token, client };
    let mut backoff = fresh_backoff();
    let tags = loop {
        match server.discover(&feed).await {
            Ok(tags) => break tags,
            Err(setback) => feed.recover(setback, || backoff.next_delay()).await,
        }
    };
    if token.is_none() {
        tracing::warn!(
            source = feed.name,
            "streaming needs a token, so we poll, and miss edits and deletions; set TWEETPULSE_MASTODON_TOKEN"
        );
    }
    let timelines = tags.into_iter().map(|tag| Timeline::new(&server, tag, feed.clone()).run());
    futures::future::join_all(timelines).await;
    Ok(())
}

impl Server<'_> {
    /// Finds the streaming host, and gives the hashtag of each timeline to read, or `None` for the public one.
    async fn discover(&mut self, feed: &Feed) -> Result<Vec<Option<String>>, Setback> {
        let reply = self.get("/api/v2/instance", &[]).await?;
        let (streaming, public_is_off, hashtags_are_off) = reply.json(|instance| {
            let is_off = |feeds: &str| {
                ["local", "remote"]
                    .iter()
                    .all(|side| instance.at(&format!("configuration.timelines_access.{feeds}.{side}")).is("disabled"))
            };
            (instance.at("configuration.urls.streaming").string(), is_off("live_feeds"), is_off("hashtag_feeds"))
        })?;
        if let Some(streaming) = streaming {
            self.streaming = streaming.replacen("ws", "http", usize::from(streaming.starts_with("ws"))).parse()?;
            if self.address.scheme() == "https" && self.streaming.scheme() != "https" {
                return Err(Setback::refused(format!(
                    "{} streams without TLS, which would show the token; choose another server",
                    self.address
                )));
            }
        }

        let track = &feed.filter.track;
        let tags = match hashtags_for(track, false) {
            Some(tags) if !hashtags_are_off => tags,
            _ if !public_is_off => return Ok(vec![None]),
            _ => {
                let off = format!("{} has its public feed disabled", self.address);
                let advice = || {
                    Setback::refused(format!(
                        "{off}; track hashtags, as in --track '#baking', or choose another server"
                    ))
                };
                let tags = hashtags_for(track, true).filter(|_| !hashtags_are_off).ok_or_else(advice)?;
                tracing::warn!(
                    source = feed.name,
                    "{off}, so we get only the posts with the hashtags {tags:?}; another server may give more"
                );
                tags
            }
        };
        Ok(tags.into_iter().map(Some).collect())
    }

    async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Reply, Setback> {
        let request = self.client.get(self.address.join(path)?).query(query);
        let request = self.token.into_iter().fold(request, |request, token| request.bearer_auth(token.reveal()));
        let reply = Reply::of(request.send().await?).await?;
        if reply.is_ok() { Ok(reply) } else { Err(self.setback(reply.status, reply.asked_wait())) }
    }

    fn setback(&self, status: u16, asked_wait: Option<Duration>) -> Setback {
        let address = self.address;
        match status {
            401 | 403 | 422 => Setback::refused(format!(
                "{address} refused us with HTTP {status}; in its Preferences, under Development, make a token with the scope read:statuses, \
                 and set TWEETPULSE_MASTODON_TOKEN"
            )),
            300..=399 | 404 => Setback::refused(format!(
                "{address} answered HTTP {status}; give --mastodon the address that its web pages have"
            )),
            429 => Setback { wait: asked_wait, ..anyhow!("{address} limits our rate").into() },
            _ => anyhow!("{address} answered HTTP {status}").into(),
        }
    }
}

/// Hashtags such that every match has one of them. With `or_words`, a word stands for the hashtag of that name.
fn hashtags_for(query: &Query, or_words: bool) -> Option<Vec<String>> {
    match query {
        Query::AnyOf(Keyword::HashtagKey, tags) => Some(tags.clone()),
        Query::Words(word) if or_words && !word.contains(' ') => Some(vec![word.clone()]),
        Query::And(parts) => parts.iter().find_map(|part| hashtags_for(part, or_words)),
        Query::Or(parts) => {
            let mut tags = parts.iter().map(|part| hashtags_for(part, or_words)).collect::<Option<Vec<_>>>()?.concat();
            tags.sort();
            tags.dedup();
            Some(tags)
        }
        _ => None,
    }
}
