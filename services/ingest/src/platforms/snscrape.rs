//! snscrape, and twscrape, which writes nearly the same.

use shared_model::{Author, Metrics, Tweet};

use super::json::Json;
use super::x::{self, Post};
use crate::item::{Item, is_row_number};

const TEXT: &[&str] = &["rawContent", "content"];

/// Early versions wrote no `_type`.
pub fn is_post(value: Json) -> bool {
    let has_x_id = || value.first(&["id_str", "id"]).digits().is_some_and(|id| !is_row_number(&id));
    value.at("_type").str().is_some_and(|kind| kind.starts_with("snscrape."))
        || (value.has("date") && value.has("user.username") && value.first(TEXT).exists() && has_x_id())
}

pub fn tweet(post: Json) -> Item {
    if !post.first(TEXT).exists() {
        return Item::rejected("the post has no `rawContent` or `content`");
    }
    let original = post.at("retweetedTweet");
    Post { tweet: fields(post), original: original.has("id").then(|| fields(original)) }.into_item(None)
}

fn fields(post: Json) -> Tweet {
    let (user, count) = (post.at("user"), |name| post.at(name).count());
    let place = x::geo(Json::NULL, post.at("place"));
    let mut tweet = Tweet {
        id: post.first(&["id_str", "id"]).digits().unwrap_or_default(),
        created_at: post.at("date").time(),
        lang: post.at("lang").string(),
        text: post.first(TEXT).string().unwrap_or_default(),
        author: Some(Author {
            id: user.first(&["id_str", "id"]).digits(),
            handle: user.at("username").string(),
            name: user.at("displayname").string(),
            followers: user.at("followersCount").count(),
            following: user.at("friendsCount").count(),
            tweets: user.at("statusesCount").count(),
            verified: user.at("verified").flag(),
        }),
        metrics: Metrics {
            likes: count("likeCount"),
            reposts: count("retweetCount"),
            replies: count("replyCount"),
            quotes: count("quoteCount"),
        },
        hashtags: post.at("hashtags").strings(&[]),
        mentions: post.at("mentionedUsers").strings(&["username"]),
        urls: post.first(&["links", "outlinks"]).strings(&["url"]),
        geo: Some(x::located(
            post.at("coordinates.latitude").decimal(),
            post.at("coordinates.longitude").decimal(),
            place.place,
            place.country,
        )),
        ..Tweet::default()
    };
    let quoted = x::reference(post.at("quotedTweet.id").digits(), post.at("quotedTweet.user.username").string());
    x::refer(
        &mut tweet,
        quoted,
        x::reference(post.at("inReplyToTweetId").digits(), post.at("inReplyToUser.username").string()),
    );
    tweet
}
