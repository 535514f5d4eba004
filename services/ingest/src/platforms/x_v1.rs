//! X's API v1.1, and the personal archive and condensed dumps that descend from it.

use shared_model::{Author, Kind, Metrics, Tweet};

use super::json::Json;
use super::x::{self, Post};
use crate::item::Item;

pub fn tweet(status: Json) -> Item {
    post(status).into_item(status.at("timestamp_ms").millis())
}

pub fn post(status: Json) -> Post {
    let original = status.at("retweeted_status");
    Post { tweet: fields(status), original: original.has("id_str").then(|| fields(original)) }
}

pub fn deletion(notice: Json) -> Item {
    match notice.first(&["status.id_str", "status.id"]).digits() {
        Some(id) => Item::deletion(id, notice.at("timestamp_ms").millis()),
        None if notice.has("status") => Item::rejected("the delete notice has no usable id"),
        // It concerns a like.
        None => Item::Skipped,
    }
}

pub fn fields(status: Json) -> Tweet {
    let holder = Some(status.at("extended_tweet")).filter(|long| long.has("full_text")).unwrap_or(status);
    let count = |name| status.at(name).count();
    let mut tweet = Tweet {
        id: status.at("id_str").digits().unwrap_or_default(),
        created_at: status.at("created_at").time(),
        lang: status.at("lang").string(),
        text: holder.first(&["full_text", "text"]).string().unwrap_or_default(),
        truncated: !holder.has("full_text") && status.at("truncated").flag() == Some(true),
        author: Some(author(status.at("user"))),
        metrics: Metrics {
            likes: count("favorite_count"),
            reposts: count("retweet_count"),
            replies: count("reply_count"),
            quotes: count("quote_count"),
        },
        geo: Some(x::geo(status.at("coordinates.coordinates"), status.at("place"))),
        ..Tweet::default()
    };
    x::take_entities(&mut tweet, holder.at("entities"));
    let quoted = x::reference(
        status.first(&["quoted_status_id_str", "quoted_status.id_str"]).digits(),
        status.at("quoted_status.user.screen_name").string(),
    );
    let answered =
        x::reference(status.at("in_reply_to_status_id_str").digits(), status.at("in_reply_to_screen_name").string());
    x::refer(&mut tweet, quoted, answered);
    if status.at("is_retweet").flag() == Some(true) {
        x::mark_repost(&mut tweet, None);
    } else if tweet.kind == Kind::Original && status.has("is_retweet") && status.has("in_reply_to_user_id_str") {
        tweet.kind = Kind::Reply;
    }
    tweet
}

pub fn author(user: Json) -> Author {
    Author {
        id: user.first(&["id_str", "id"]).digits(),
        handle: user.at("screen_name").string(),
        name: user.at("name").string(),
        followers: user.at("followers_count").count(),
        following: user.at("friends_count").count(),
        tweets: user.at("statuses_count").count(),
        verified: user.at("verified").flag(),
    }
}
