//! Bluesky: Jetstream events in both of their formats, and post views.

use shared_model::{Author, Metrics, Time, Tweet};

use super::json::Json;
use super::x;
use crate::item::{Item, hashed_id};

const POSTS: &str = "app.bsky.feed.post";
/// The client sets a post's time. One this far after the network saw the post is false.
const CLOCK_SLACK_MILLIS: i64 = 10 * 60_000;

pub struct Event<'a> {
    pub did: &'a str,
    pub time_us: Option<u64>,
    event: Json<'a>,
    commit: Json<'a>,
}

impl<'a> Event<'a> {
    pub fn of(value: Json<'a>) -> Option<Self> {
        let event = value.at("payload").or(value);
        let time_us = event.at("time_us").count().or_else(|| Some(event.at("time").time()?.millis() as u64 * 1000));
        let is_event = event.has("kind") || event.has("seq");
        Some(Self {
            did: event.at("did").str().filter(|_| is_event)?,
            time_us,
            event,
            commit: event.at("commit").or(event),
        })
    }

    pub fn is_edit(&self) -> bool {
        self.commit.at("operation").is("update")
    }

    pub fn changes_handle(&self) -> bool {
        self.event.has("identity")
    }

    /// An account that is only deactivated or suspended can come back, and a tombstone cannot be undone.
    pub fn ends_account(&self) -> bool {
        self.event.at("account.active").flag() == Some(false)
            && matches!(self.event.at("account.status").str(), Some("deleted" | "takendown"))
    }

    pub fn into_item(self) -> Item {
        if !self.commit.at("collection").is(POSTS) {
            return Item::Skipped;
        }
        let Some(key) = self.commit.at("rkey").str() else { return Item::rejected("the event has no `rkey`") };
        let seen = self.time_us.and_then(|micros| Time::from_millis((micros / 1000) as i64));
        if self.commit.at("operation").is("delete") {
            return Item::deletion(id(self.did, key), seen);
        }
        let author = Author { id: Some(self.did.into()), ..Author::default() };
        post(self.did, key, self.commit.at("record"), seen, Tweet { author: Some(author), ..Tweet::default() })
    }
}

pub fn post_view(view: Json) -> Item {
    let Some((did, key)) = view.at("uri").str().and_then(split_uri) else {
        return Item::rejected("`uri` does not name a Bluesky post");
    };
    let count = |name| view.at(name).count();
    let metrics = Metrics {
        likes: count("likeCount"),
        reposts: count("repostCount"),
        replies: count("replyCount"),
        quotes: count("quoteCount"),
    };
    let known = Tweet { author: Some(author(view.at("author"))), metrics, ..Tweet::default() };
    post(did, key, view.at("record"), view.at("indexedAt").time(), known)
}

pub fn author(profile: Json) -> Author {
    Author {
        id: profile.at("did").string(),
        handle: profile.at("handle").string().filter(|handle| handle != "handle.invalid"),
        name: profile.at("displayName").string(),
        followers: profile.at("followersCount").count(),
        following: profile.at("followsCount").count(),
        tweets: profile.at("postsCount").count(),
        verified: None,
    }
}

pub fn id_of_uri(uri: &str) -> Option<String> {
    split_uri(uri).map(|(did, key)| id(did, key))
}

fn split_uri(uri: &str) -> Option<(&str, &str)> {
    let (did, rest) = uri.strip_prefix("at://")?.split_once('/')?;
    Some((did, rest.strip_prefix(POSTS)?.strip_prefix('/')?))
}

fn id(did: &str, key: &str) -> String {
    // A key may hold colons too, and then two posts could spell one id.
    let plain = Some(format!("bsky:{did}:{key}")).filter(|id| shared_model::is_valid_id(id) && !key.contains(':'));
    plain.unwrap_or_else(|| hashed_id("bsky", &[did, key]))
}

fn post(did: &str, key: &str, record: Json, seen: Option<Time>, known: Tweet) -> Item {
    let Some(text) = record.at("text").str() else { return Item::rejected("the post has no text") };
    let features = |name| {
        record
            .at("facets")
            .items()
            .flat_map(|facet| facet.at("features").items())
            .filter_map(move |feature| feature.at(name).string())
    };
    let is_believable =
        |time: &Time| time.millis() > 0 && seen.is_none_or(|seen| time.millis() <= seen.millis() + CLOCK_SLACK_MILLIS);
    let mut tweet = Tweet {
        id: id(did, key),
        platform: Some("bluesky".into()),
        url: Some(format!("https://bsky.app/profile/{did}/post/{key}")),
        created_at: record.at("createdAt").time().filter(is_believable).or(seen),
        lang: record.at("langs").items().next().and_then(Json::string),
        text: text.into(),
        hashtags: features("tag").collect(),
        urls: features("uri").collect(),
        ..known
    };
    // Facets are optional, so the text's own hashtags must be found before those outside it are added.
    shared_model::markup::complete(&mut tweet);
    tweet.hashtags.extend(record.at("tags").strings(&[]));
    let referenced = |uri: Json| x::reference(uri.str().and_then(id_of_uri), None);
    x::refer(
        &mut tweet,
        referenced(record.first(&["embed.record.uri", "embed.record.record.uri"])),
        referenced(record.at("reply.parent.uri")),
    );
    Item::tweet(tweet, seen)
}
