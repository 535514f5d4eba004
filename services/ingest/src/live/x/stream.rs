//! X's filtered stream. It replays nothing, so recent search fills each gap.

use std::cell::Cell;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::StreamExt;
use reqwest::{Method, Response};
use shared_model::Time;
use tokio::time::Instant;

use super::rules::{self, Rule};
use super::search::{self, Position};
use super::{Api, Posts, network_wait, setback};
use crate::files::lines::Lines;
use crate::item::X_EPOCH_MILLIS;
use crate::live::feed::{Feed, Setback};
use crate::live::http::{CHUNKS_AHEAD, Reply, read_ahead};
use crate::live::options::FieldNames;
use crate::platforms::json;

/// An id up to which all has been read.
const CURSOR: &str = "x stream";
/// The stream is late by several seconds, and out of order. This is 15 seconds, as a difference of ids.
const REWIND: u64 = 15_000 << 22;
/// Search does not show the last 30 seconds.
const SEARCH_DELAY: Duration = Duration::from_secs(35);

struct Stream<'a> {
    api: &'a Api,
    feed: Feed,
    failures: Cell<u32>,
    /// The highest id that the stream has delivered.
    newest: Cell<Option<u64>>,
    has_gap: Cell<bool>,
}

pub async fn stream(api: &Api, feed: Feed) -> Result<()> {
    let stream = Stream { api, feed, failures: Cell::new(0), newest: Cell::new(None), has_gap: Cell::new(false) };
    loop {
        let Err(setback) = stream.connect().await;
        let failures = stream.failures.replace(stream.failures.get() + 1);
        if api.spend(&stream.feed, 0).await.is_err() {
            // Filling this gap tomorrow would spend tomorrow's budget on today.
            stream.feed.gap("the stream is closed until the budget is renewed");
            stream.feed.save_note(CURSOR, String::new()).await?;
        }
        stream.feed.recover(setback, || network_wait(failures)).await;
    }
}

fn id_of_now() -> u64 {
    ((Time::now().millis() - X_EPOCH_MILLIS) as u64) << 22
}

impl Stream<'_> {
    async fn connect(&self) -> Result<Infallible, Setback> {
        let Self { api, feed, .. } = self;
        api.spend(feed, 0).await?;
        let rules = rules::settle(api, &rules::wanted(&feed.filter), self.failures.get()).await?;
        let response =
            api.request(Method::GET, "/2/tweets/search/stream")?.query(&api.fields(FieldNames::Tweet)).send().await?;
        if !response.status().is_success() {
            return Err(setback(&Reply::of(response).await?, self.failures.get()));
        }
        feed.connected();
        let since = feed.note(CURSOR).await?.and_then(|id| id.parse::<u64>().ok());
        self.has_gap.set(since.is_some());
        if since.is_none() {
            feed.save_note(CURSOR, id_of_now().to_string()).await?;
        }
        let filling = async {
            if let Some(since) = since {
                self.fill_gap(&rules, since).await;
            }
            std::future::pending().await
        };
        tokio::select! { ended = self.read(response, &rules) => ended, never = filling => never }
    }

    async fn read(&self, response: Response, rules: &[Rule]) -> Result<Infallible, Setback> {
        let (mut lines, opened) = (Lines::default(), Instant::now());
        let mut arrivals = read_ahead(response).ready_chunks(CHUNKS_AHEAD);
        while let Some(chunks) = arrivals.next().await {
            let (mut posts, mut newest, mut farewell) = (Posts::default(), self.newest.get(), None);
            let mut take = |_, line: Result<&str, &'static str>| {
                let parsed = line.map_err(String::from).and_then(|line| {
                    json::parse(line, |message| {
                        let matched = message.at("matching_rules");
                        let is_ours = |matched: json::Json| {
                            matched.at("tag").is(rules::TAG) || rules.iter().any(|rule| matched.at("id").is(&rule.id))
                        };
                        posts.add(message, !matched.exists() || matched.items().any(is_ours), &self.feed);
                        newest = newest.max(message.at("data.id").count());
                        if !message.has("data") && message.has("errors") {
                            farewell = Some(message.at("errors").0.to_string());
                        }
                    })
                });
                parsed.unwrap_or_else(|reason| self.feed.reject(&reason));
                Ok(())
            };
            chunks.iter().flatten().try_for_each(|chunk| lines.feed(chunk, &mut take))?;
            // A stream that drops at once, again and again, must not use up the 50 connections of a quarter hour.
            if posts.billed > 0 || opened.elapsed() > Duration::from_secs(15) {
                self.failures.set(0);
            }
            if posts.billed > 0 {
                let cursor = newest.filter(|_| !self.has_gap.get()).map(|id| (CURSOR, id.to_string()));
                self.feed.deliver(posts.events, cursor).await?;
                self.newest.set(newest);
                self.api.spend(&self.feed, posts.billed).await?;
            }
            farewell.map_or(Ok(()), |reason| Err(anyhow!("X ended the stream: {reason:.300}")))?;
            chunks.into_iter().try_for_each(|chunk| chunk.map(drop))?;
        }
        Err(anyhow!("X closed the stream").into())
    }

    /// Searches now, and again once search has caught up with the moment at which the stream opened.
    async fn fill_gap(&self, rules: &[Rule], since: u64) {
        let (reopened, caught_up) = (id_of_now(), Instant::now() + SEARCH_DELAY);
        let mut positions: Vec<_> =
            rules.iter().map(|_| Position::after(since.saturating_sub(REWIND).max(1))).collect();
        for round in [Instant::now(), caught_up] {
            tokio::time::sleep_until(round).await;
            for (rule, position) in rules.iter().zip(&mut positions) {
                let mut failures = 0;
                while let Err(setback) =
                    search::to_the_end(self.api, &rule.value, position, None, &self.feed, failures).await
                {
                    if setback.needs_operator {
                        self.feed
                            .gap(format!("posts for {:?} while the stream was down: {}", rule.value, setback.reason));
                        break;
                    }
                    failures += 1;
                    self.feed.recover(setback, || network_wait(failures)).await;
                    self.feed.connected();
                }
            }
        }
        let cursor = self.newest.get().filter(|&newest| newest > since).unwrap_or(reopened);
        self.has_gap.set(self.feed.save_note(CURSOR, cursor.to_string()).await.is_err());
    }
}
