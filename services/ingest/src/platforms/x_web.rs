//! The posts of X's own web app, as Zeeschuimer captures them.

use shared_model::{Author, Kind, Time, Tweet};

use super::json::Json;
use super::x::{self, Post};
use super::x_v1;
use crate::item::Item;

pub fn capture(line: Json) -> Item {
    match line.at("source_platform").str() {
        Some("twitter.com" | "x.com") => tweet(line.at("data"), line.at("timestamp_collected").millis()),
        other => Item::rejected(format!(
            "this Zeeschuimer capture is from {}; only X is read",
            other.unwrap_or("another site")
        )),
    }
}

pub fn tweet(result: Json, captured: Option<Time>) -> Item {
    let result = unwrapped(result);
    if !result.has("legacy") {
        // A tombstone, in place of a post that the viewer could not see.
        return Item::Skipped;
    }
    let original = unwrapped(result.at("legacy.retweeted_status_result.result"));
    Post { tweet: fields(result), original: original.has("legacy").then(|| fields(original)) }.into_item(captured)
}

fn unwrapped(result: Json) -> Json {
    result.at("tweet").or(result)
}

fn fields(result: Json) -> Tweet {
    let mut tweet = x_v1::fields(result.at("legacy"));
    let first_version = result.first(&["edit_control.initial_tweet_id", "rest_id"]).digits();
    tweet.id = first_version.unwrap_or(tweet.id);
    tweet.author = Some(author(result.at("core.user_results.result").or(result.at("user"))));
    let note = result.at("note_tweet.note_tweet_results.result");
    if let Some(text) = note.at("text").string() {
        tweet.text = text;
        x::take_entities(&mut tweet, note.at("entity_set"));
    }
    if let (Kind::Quote, Some(quoted)) = (tweet.kind, &mut tweet.referenced) {
        quoted.author_handle =
            author(unwrapped(result.at("quoted_status_result.result")).at("core.user_results.result")).handle;
    }
    tweet
}

/// The user object has had three layouts.
fn author(user: Json) -> Author {
    let old = x_v1::author(user.at("legacy").or(user));
    Author {
        id: user.at("rest_id").digits().or(old.id),
        handle: user.at("core.screen_name").string().or(old.handle),
        name: user.at("core.name").string().or(old.name),
        followers: user.at("relationship_counts.followers").count().or(old.followers),
        following: user.at("relationship_counts.following").count().or(old.following),
        tweets: user.at("tweet_counts.tweets").count().or(old.tweets),
        verified: user.at("verification.verified").flag().or(old.verified),
    }
}
