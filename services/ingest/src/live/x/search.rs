//! X's recent search, which reaches back seven days.

use anyhow::{Result, bail};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use shared_model::Time;

use super::{Api, DAY_MILLIS, Posts, network_wait, setback};
use crate::live::feed::{Feed, Setback};
use crate::live::http::Reply;
use crate::live::options::{FieldNames, SourceOptions};

const TRIES_FOR_ONCE: u32 = 5;

/// Pages run from the newest post back, so `since_id` moves only when the last page is in.
#[derive(Default, Serialize, Deserialize)]
pub struct Position {
    pub since_id: Option<u64>,
    newest_id: Option<u64>,
    /// Saved after each page, so that a run that was cut short does not pay for its pages again.
    next_token: Option<String>,
    finished_at: Option<Time>,
}

impl Position {
    pub fn after(id: u64) -> Self {
        Self { since_id: Some(id), ..Self::default() }
    }
}

pub async fn poll(api: &Api, query: &str, options: &SourceOptions, feed: Feed) -> Result<()> {
    let cursor_name = format!("x search {query}");
    let mut position =
        feed.note(&cursor_name).await?.and_then(|saved| serde_json::from_str(&saved).ok()).unwrap_or_default();
    let mut failures = 0;
    loop {
        match to_the_end(api, query, &mut position, Some(&cursor_name), &feed, failures).await {
            Ok(()) if options.once => return Ok(()),
            Ok(()) => {
                failures = 0;
                feed.connected();
                tokio::time::sleep(options.every).await;
            }
            Err(setback) if options.once && (setback.needs_operator || failures == TRIES_FOR_ONCE) => {
                bail!(setback.reason)
            }
            Err(setback) => {
                failures += 1;
                feed.recover(setback, || network_wait(failures)).await;
            }
        }
    }
}

/// Reads all that is newer than the position, which is saved under `cursor_name` if there is one.
pub async fn to_the_end(
    api: &Api,
    query: &str,
    position: &mut Position,
    cursor_name: Option<&str>,
    feed: &Feed,
    failures: u32,
) -> Result<(), Setback> {
    loop {
        let size = api.spend(feed, 0).await?.clamp(10, 100);
        let request = api
            .request(Method::GET, "/2/tweets/search/recent")?
            .query(&[("query", query)])
            .query(&api.fields(FieldNames::Post));
        let request = request
            .query(&[("max_results", Some(size)), ("since_id", position.since_id)])
            .query(&[("next_token", &position.next_token)]);
        let reply = Reply::of(request.send().await?).await?;
        if reply.status == 400 && reply.body.contains("since_id") && position.since_id.take().is_some() {
            // A quiet query's id grows too old by itself. With no bound we get the whole seven days.
            if position.finished_at.is_none_or(|finished| Time::now().millis() - finished.millis() > 7 * DAY_MILLIS) {
                feed.gap(format!("X's search reaches back seven days, and {query:?} was last read before that"));
            }
            continue;
        }
        if reply.status == 400 && position.next_token.take().is_some() {
            continue;
        }
        if !reply.is_ok() {
            return Err(setback(&reply, failures));
        }
        let mut posts = Posts::default();
        let (newest_id, next_token) = reply.json(|page| {
            posts.add(page, true, feed);
            (page.at("meta.newest_id").count(), page.at("meta.next_token").string())
        })?;
        let newest_id = position.newest_id.max(newest_id);
        let moved = match next_token {
            Some(_) => Position { newest_id, next_token, ..*position },
            None => Position {
                since_id: newest_id.max(position.since_id),
                finished_at: Some(Time::now()),
                ..Position::default()
            },
        };
        feed.deliver(posts.events, cursor_name.zip(Some(serde_json::to_string(&moved)?))).await?;
        *position = moved;
        let left = api.spend(feed, posts.billed).await;
        if position.next_token.is_none() {
            return Ok(());
        }
        left?;
    }
}
