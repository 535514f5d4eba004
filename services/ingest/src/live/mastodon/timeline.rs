//! One Mastodon timeline. Its stream replays nothing, so after each connection we page through what we missed.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::time::Duration;

use anyhow::anyhow;
use eventsource_client::{Client, ClientBuilder, ReconnectOptions, SSE};
use futures::StreamExt;
use runtime::Secret;
use shared_model::Record;
use tokio::time::Instant;

use super::transport::Transport;
use super::{Server, fresh_backoff};
use crate::live::feed::{Feed, Setback};
use crate::live::http;
use crate::live::ledger::Event;
use crate::platforms::json::{self, Json};
use crate::platforms::mastodon;

/// Paging is limited to 300 requests in 15 minutes.
const POLL_EVERY: Duration = Duration::from_secs(20);

pub struct Timeline<'a> {
    server: &'a Server<'a>,
    tag: Option<String>,
    feed: Feed,
    cursor_name: String,
    /// The highest id that has been delivered on this connection, or before it.
    newest: RefCell<String>,
    has_caught_up: Cell<bool>,
}

impl<'a> Timeline<'a> {
    pub fn new(server: &'a Server, tag: Option<String>, feed: Feed) -> Self {
        let cursor_name = format!("mastodon {} {}", server.address, tag.as_deref().unwrap_or("*"));
        Self { server, tag, feed, cursor_name, newest: RefCell::default(), has_caught_up: Cell::new(false) }
    }

    pub async fn run(self) {
        let mut backoff = fresh_backoff();
        loop {
            let started = Instant::now();
            let Err(setback) = match self.server.token {
                Some(token) => self.stream(token).await,
                None => self.poll().await,
            };
            if self.has_caught_up.replace(false) && started.elapsed() > Duration::from_secs(1) {
                backoff = fresh_backoff();
            }
            self.feed.recover(setback, || backoff.next_delay()).await;
        }
    }

    async fn poll(&self) -> Result<Infallible, Setback> {
        loop {
            self.catch_up().await?;
            self.feed.connected();
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    async fn stream(&self, token: &Secret) -> Result<Infallible, Setback> {
        let mut address = self.server.streaming.join(if self.tag.is_some() {
            "/api/v1/streaming/hashtag"
        } else {
            "/api/v1/streaming/public"
        })?;
        if let Some(tag) = &self.tag {
            address.query_pairs_mut().append_pair("tag", tag);
        }
        let builder =
            ClientBuilder::for_url(address.as_str())?.header("Authorization", &format!("Bearer {}", token.reveal()))?;
        let client = builder
            .redirect_limit(0)
            .reconnect(ReconnectOptions::reconnect(false).build())
            .build_with_transport(Transport(self.server.client.clone()));
        let mut stream = client.stream();
        stream.next().await.ok_or_else(|| anyhow!("the stream did not open"))?.map_err(|error| self.setback(error))?;
        self.feed.connected();

        let filling = async {
            let mut backoff = fresh_backoff();
            // Dropping the stream for this would lose edits and deletions.
            while let Err(setback) = self.catch_up().await {
                self.feed.recover(setback, || backoff.next_delay()).await;
                self.feed.connected();
            }
            std::future::pending().await
        };
        let reading = async {
            let mut chunks = stream.ready_chunks(500);
            while let Some(chunk) = chunks.next().await {
                let (mut events, mut newest, mut ended) = (Vec::new(), String::new(), None);
                for received in chunk {
                    match received {
                        Ok(SSE::Event(event)) => self.take(&event.event_type, &event.data, &mut events, &mut newest),
                        Ok(_) => {}
                        Err(error) => ended = ended.or(Some(self.setback(error))),
                    }
                }
                // While the pages are being read, a live id as the cursor would leave a hole after a crash.
                let cursor = (self.has_caught_up.get() && is_later(&newest, &self.newest.borrow()))
                    .then(|| (&*self.cursor_name, newest.clone()));
                let moves = cursor.is_some();
                self.feed.deliver(events, cursor).await?;
                if moves {
                    self.newest.replace(newest);
                }
                ended.map_or(Ok(()), Err)?;
            }
            Err(anyhow!("the server closed the stream").into())
        };
        tokio::select! { ended = reading => ended, never = filling => never }
    }

    fn take(&self, kind: &str, data: &str, events: &mut Vec<Event>, newest: &mut String) {
        match kind {
            "delete" => events.push(Event::Delete(self.alias(data.trim().trim_matches('"')))),
            "update" | "status.update" => {
                let parsed = json::parse(data, |status| {
                    events.extend(self.event(status));
                    if kind == "update" {
                        raise(newest, status);
                    }
                });
                parsed.unwrap_or_else(|reason| self.feed.reject(&reason));
            }
            _ => {}
        }
    }

    /// Pages forward from the cursor. With none, it takes the newest page and starts from there.
    async fn catch_up(&self) -> Result<(), Setback> {
        let path =
            self.tag.as_ref().map_or("/api/v1/timelines/public".into(), |tag| format!("/api/v1/timelines/tag/{tag}"));
        let mut cursor = self.feed.note(&self.cursor_name).await?;
        loop {
            let query: Vec<_> =
                [("limit", "40")].into_iter().chain(cursor.as_deref().map(|id| ("min_id", id))).collect();
            let mut newest = cursor.clone().unwrap_or("0".into());
            let events = self.server.get(&path, &query).await?.json(|page| {
                page.items().for_each(|status| raise(&mut newest, status));
                page.items().filter_map(|status| self.event(status)).collect()
            })?;
            if cursor.as_ref() == Some(&newest) {
                self.newest.replace(newest);
                self.has_caught_up.set(true);
                return Ok(());
            }
            self.feed.deliver(events, Some((&self.cursor_name, newest.clone()))).await?;
            cursor = Some(newest);
        }
    }

    fn event(&self, status: Json) -> Option<Event> {
        let account = status.at("reblog").or(status).at("account");
        let declines_search =
            account.at("indexable").flag() == Some(false) || account.at("noindex").flag() == Some(true);
        let Record::Tweet(tweet) = self.feed.record(mastodon::status(status))? else { return None };
        let (tweet, is_wanted) = self.feed.filter.judge(tweet);
        let is_shown = status.at("visibility").is("public") && !declines_search;
        let may_be_ours = is_wanted || status.has("edited_at");
        (is_shown && may_be_ours).then(|| Event::Post {
            tweet,
            is_wanted,
            alias: status.at("id").str().map(|id| self.alias(id)),
        })
    }

    /// A deletion gives only the id that is local to this server.
    fn alias(&self, local_id: &str) -> String {
        format!("{}{local_id}", self.server.address)
    }

    fn setback(&self, error: eventsource_client::Error) -> Setback {
        match error {
            eventsource_client::Error::UnexpectedResponse(response, _) => {
                self.server.setback(response.status(), http::asked_wait(|name| response.get_header_value(name).ok()?))
            }
            other => anyhow!("the stream ended: {other}").into(),
        }
    }
}

/// Ids are ordered by length, then as text.
fn is_later(id: &str, other: &str) -> bool {
    (id.len(), id) > (other.len(), other)
}

fn raise(newest: &mut String, status: Json) {
    if let Some(id) = status.at("id").str().filter(|id| is_later(id, newest)) {
        *newest = id.into();
    }
}
