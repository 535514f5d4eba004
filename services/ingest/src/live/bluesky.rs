//! Bluesky's Jetstream. It has no filter, so we read every post and keep those that match.

use std::collections::HashSet;
use std::num::NonZero;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::StreamExt;
use lru::LruCache;
use query::{Keyword, Number, Query};
use runtime::Backoff;
use shared_model::{Author, Record, Time};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_tungstenite::tungstenite::{self, Message};
use url::Url;

use super::SourceOptions;
use super::feed::{Feed, Setback};
use super::http::{self, Reply};
use super::ledger::Event;
use crate::platforms::{bluesky, json};

const CURSOR: &str = "bluesky";
/// Hosts differ a little in their clocks and their order.
const REWIND_MICROS: u64 = 5_000_000;
/// The network is never this quiet, so a longer jump means that the host no longer had what we asked for.
const GAP_MICROS: u64 = 60_000_000;
/// Matching posts wait for their profiles in a queue this long, or for this long.
const QUEUE: usize = 250;
const LINGER: Duration = Duration::from_millis(300);
const PROFILES_PER_REQUEST: usize = 25;
const CACHED_PROFILES: NonZero<usize> = NonZero::new(50_000).unwrap();
/// After this, a changed count or a new wish not to be shown is seen.
const PROFILE_AGE: Duration = Duration::from_secs(900);

struct Jetstream<'a> {
    options: &'a SourceOptions,
    feed: Feed,
    client: reqwest::Client,
    /// `None` for an account that asks not to be shown publicly.
    profiles: LruCache<String, (Instant, Option<Author>)>,
    saved_cursor: Option<u64>,
    backoff: Backoff,
}

fn fresh_backoff() -> Backoff {
    Backoff::new(Duration::from_millis(250), Duration::from_secs(30))
}

pub async fn run(options: &SourceOptions, feed: Feed) -> Result<()> {
    let saved_cursor = feed.note(CURSOR).await?.and_then(|cursor| cursor.parse().ok());
    let (client, profiles) = (http::client(options.stall_timeout)?, LruCache::new(CACHED_PROFILES));
    let mut jetstream = Jetstream { options, feed, client, profiles, saved_cursor, backoff: fresh_backoff() };
    for host in options.bluesky_url.iter().cycle() {
        let Err(setback) = jetstream.read(host).await;
        jetstream.feed.recover(setback, || jetstream.backoff.next_delay()).await;
    }
    Ok(())
}

impl Jetstream<'_> {
    async fn read(&mut self, host: &Url) -> Result<std::convert::Infallible, Setback> {
        let mut address = host.clone();
        if address.path() == "/" {
            address.set_path("/subscribe");
        }
        address
            .query_pairs_mut()
            .append_pair("wantedCollections", "app.bsky.feed.post")
            .append_pair("maxMessageSizeBytes", "1000000");
        if let Some(cursor) = self.saved_cursor {
            address.query_pairs_mut().append_pair("cursor", &cursor.saturating_sub(REWIND_MICROS).to_string());
        }
        let stall = self.options.stall_timeout;
        let stalled = || Setback::from(anyhow!("{host} sent nothing for {stall:?}"));
        let (mut socket, _) = timeout(stall, tokio_tungstenite::connect_async(address.as_str()))
            .await
            .map_err(|_| stalled())?
            .map_err(refusal)?;
        self.feed.connected();

        let mut is_first = true;
        loop {
            let (mut queue, mut cursor, mut deadline) = (Vec::new(), None, Instant::now() + stall);
            let mut ended = None;
            while queue.len() < QUEUE && ended.is_none() {
                match timeout_at(deadline, socket.next()).await {
                    Ok(Some(Ok(Message::Text(frame)))) => {
                        let Some(time) = self.take(&frame, &mut queue) else { continue };
                        if std::mem::take(&mut is_first) {
                            self.begin_at(time).await?;
                        }
                        cursor = cursor.max(Some(time));
                        deadline = deadline.min(Instant::now() + LINGER);
                    }
                    Ok(Some(Ok(_))) => {}
                    Ok(Some(Err(error))) => ended = Some(error.into()),
                    Ok(None) => ended = Some(anyhow!("{host} closed the connection").into()),
                    Err(_) if cursor.is_some() => break,
                    Err(_) => ended = Some(stalled()),
                }
            }
            if cursor.is_some() || !queue.is_empty() {
                let events = self.with_profiles(queue).await;
                // It moves on events that we leave out too, or a rare word would let it grow too old.
                let cursor = cursor.max(self.saved_cursor);
                self.feed.deliver(events, cursor.map(|cursor| (CURSOR, cursor.to_string()))).await?;
                if cursor > self.saved_cursor {
                    (self.saved_cursor, self.backoff) = (cursor, fresh_backoff());
                }
            }
            ended.map_or(Ok(()), Err)?;
        }
    }

    async fn begin_at(&mut self, first: u64) -> Result<()> {
        let time = |micros: u64| Time::from_millis((micros / 1000) as i64).unwrap_or_default();
        match self.saved_cursor {
            Some(cursor) if first > cursor + GAP_MICROS => {
                self.feed.gap(format!("Jetstream has nothing from {} to {}", time(cursor), time(first)))
            }
            Some(_) => {}
            // A cursor includes its own event, so this lets a crash before the first delivery lose nothing.
            None => self.feed.save_note(CURSOR, self.saved_cursor.insert(first).to_string()).await?,
        }
        Ok(())
    }

    /// Queues what may concern us, and gives the event's time.
    fn take(&mut self, frame: &str, queue: &mut Vec<Event>) -> Option<u64> {
        let is_about_author = |part: &Query| {
            matches!(part, Query::AnyOf(Keyword::AuthorKey, _) | Query::Range(Number::Followers | Number::Following, _))
        };
        let mut time = None;
        let parsed = json::parse(frame, |value| {
            let Some(event) = bluesky::Event::of(value) else { return self.feed.reject("it is not an event") };
            time = event.time_us;
            if event.changes_handle() {
                self.profiles.pop(event.did);
            } else if event.ends_account() {
                queue.push(Event::AccountEnded(event.did.into()));
            }
            let is_edit = event.is_edit();
            match self.feed.record(event.into_item()) {
                Some(Record::Delete(deletion)) => queue.push(Event::Delete(deletion.id)),
                Some(Record::Tweet(tweet)) => {
                    let (tweet, is_wanted) = self.feed.filter.judge(tweet);
                    if is_wanted || is_edit || self.feed.filter.track.has_part(&is_about_author) {
                        queue.push(Event::Post { tweet, is_wanted, alias: None });
                    }
                }
                None => {}
            }
        });
        parsed.unwrap_or_else(|reason| self.feed.reject(&reason));
        time
    }

    /// No post goes on unchecked, so this waits for as long as the look-up fails. The cursor covers the wait.
    async fn with_profiles(&mut self, queue: Vec<Event>) -> Vec<Event> {
        let did = |event: &Event| {
            if let Event::Post { tweet, .. } = event { tweet.author.as_ref()?.id.clone() } else { None }
        };
        let dids: HashSet<String> = queue.iter().filter_map(did).collect();
        let unknown: Vec<_> = dids
            .into_iter()
            .filter(|did| self.profiles.get(did).is_none_or(|(at, _)| at.elapsed() > PROFILE_AGE))
            .collect();
        let mut requests: Vec<&[String]> = unknown.chunks(PROFILES_PER_REQUEST).collect();
        let mut backoff = fresh_backoff();
        while let Some(dids) = requests.pop() {
            match self.look_up(dids).await {
                Ok(true) => self.feed.connected(),
                // One malformed name spoils the whole request.
                Ok(false) if dids.len() > 1 => requests.extend(dids.chunks(1)),
                Ok(false) => self.feed.reject(&format!("{:.100} is not an account", dids[0])),
                Err(setback) => {
                    self.feed.recover(setback, || backoff.next_delay()).await;
                    requests.push(dids);
                }
            }
        }
        let complete = |event| {
            let did = did(&event);
            let Event::Post { mut tweet, .. } = event else { return Some(event) };
            tweet.author = Some(self.profiles.peek(&did?)?.1.clone()?);
            let (tweet, is_wanted) = self
                .feed
                .filter
                .judge(self.feed.record(crate::item::Item::checked(Record::Tweet(tweet)))?.tweet()?.clone());
            Some(Event::Post { tweet, is_wanted, alias: None })
        };
        queue.into_iter().filter_map(complete).collect()
    }

    /// False if the server calls the request malformed.
    async fn look_up(&mut self, dids: &[String]) -> Result<bool, Setback> {
        let address = self.options.bluesky_api_url.join("/xrpc/app.bsky.actor.getProfiles")?;
        let actors: Vec<_> = dids.iter().map(|did| ("actors", did)).collect();
        let reply = Reply::of(self.client.get(address).query(&actors).send().await?).await?;
        match reply.status {
            200 => {}
            400 => return Ok(false),
            status => {
                let wait = reply.asked_wait().filter(|_| status == 429);
                return Err(Setback { wait, ..anyhow!("the profile look-up answered {}", reply.describe()).into() });
            }
        }
        reply.json(|found| {
            for did in dids {
                // An account that is too new to be known has asked for nothing yet.
                let profile =
                    found.at("profiles").items().find(|profile| profile.at("did").is(did)).unwrap_or(json::Json::NULL);
                let is_private = profile
                    .at("labels")
                    .items()
                    .any(|label| label.at("val").is("!no-unauthenticated") && label.at("neg").flag() != Some(true));
                let author = Author { id: Some(did.clone()), ..bluesky::author(profile) };
                self.profiles.put(did.clone(), (Instant::now(), (!is_private).then_some(author)));
            }
        })?;
        Ok(true)
    }
}

fn refusal(error: tungstenite::Error) -> Setback {
    let tungstenite::Error::Http(response) = &error else { return error.into() };
    Setback { wait: http::asked_wait(|name| response.headers().get(name)?.to_str().ok()), ..error.into() }
}
