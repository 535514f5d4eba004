//! What all of X's formats share.

use shared_model::{Geo, Kind, Referenced, Time, Tweet};

use super::json::Json;
use crate::item::Item;

/// A post as it stands in one of X's formats, with its text still escaped.
#[derive(Default)]
pub struct Post {
    pub tweet: Tweet,
    /// The post that it reposts, where the source gives that.
    pub original: Option<Tweet>,
}

impl Post {
    pub fn into_item(self, captured: Option<Time>) -> Item {
        let Self { mut tweet, original } = self;
        if tweet.id.is_empty() {
            return Item::rejected("the post has no usable id");
        }
        if let Some(original) = original {
            let (id, author_handle) =
                (Some(original.id.clone()), original.handle().or(reposted_handle(&tweet.text)).map(String::from));
            tweet.kind = Kind::Repost;
            tweet.referenced = Some(Referenced { id, author_handle, reposts: original.metrics.reposts });
            (tweet.text, tweet.truncated, tweet.lang) =
                (original.text, original.truncated, original.lang.or(tweet.lang));
            (tweet.hashtags, tweet.mentions, tweet.urls) = (original.hashtags, original.mentions, original.urls);
        } else if let Some(handle) = reposted_handle(&tweet.text).map(String::from) {
            tweet.text = tweet.text["RT @: ".len() + handle.len()..].into();
            tweet.mentions.clear();
            tweet.truncated |= is_cut_repost(&tweet.text);
            mark_repost(&mut tweet, Some(handle));
        }
        tweet.text = unescape(tweet.text);
        stamp(&mut tweet);
        Item::tweet(tweet, captured)
    }
}

/// Marks a tweet that has an X id.
pub fn stamp(tweet: &mut Tweet) {
    tweet.platform = Some("x".into());
    tweet.url = Some(format!("https://x.com/i/status/{}", tweet.id));
}

/// For a repost whose original is not given. Its repost count is the original's.
pub fn mark_repost(tweet: &mut Tweet, handle: Option<String>) {
    let known = tweet.referenced.take().filter(|_| tweet.kind == Kind::Repost).unwrap_or_default();
    let reposts = known.reposts.or(tweet.metrics.reposts);
    tweet.referenced = Some(Referenced { id: known.id, author_handle: known.author_handle.or(handle), reposts });
    tweet.kind = Kind::Repost;
}

/// The handle in a text that begins `RT @handle: `.
pub fn reposted_handle(text: &str) -> Option<&str> {
    let (handle, _) = text.strip_prefix("RT @")?.split_once(": ")?;
    Some(handle).filter(|handle| {
        (1..=20).contains(&handle.len()) && handle.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

pub fn is_cut_repost(text: &str) -> bool {
    text.trim_end().ends_with('…')
}

/// X ends a cut text with an ellipsis and a link to the whole.
pub fn ends_in_cut(text: &str) -> bool {
    text.rsplit_once("… https://t.co/").is_some_and(|(_, rest)| !rest.contains(' '))
}

/// X escapes only these, so anything else that looks like an HTML entity is as its author typed it.
pub fn unescape(text: String) -> String {
    if !text.contains('&') {
        return text;
    }
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

/// A quote that is also a reply counts as a quote.
pub fn refer(tweet: &mut Tweet, quoted: Referenced, answered: Referenced) {
    if let Some((kind, referenced)) =
        [(Kind::Quote, quoted), (Kind::Reply, answered)].into_iter().find(|(_, other)| other.id.is_some())
    {
        (tweet.kind, tweet.referenced) = (kind, Some(referenced));
    }
}

pub fn reference(id: Option<String>, author_handle: Option<String>) -> Referenced {
    Referenced { id, author_handle, reposts: None }
}

/// `point` is longitude, then latitude.
pub fn geo(point: Json, place: Json) -> Geo {
    let mut numbers = point.items().map(Json::decimal);
    let (lon, lat) = (numbers.next().flatten(), numbers.next().flatten());
    located(
        lat,
        lon,
        place.first(&["full_name", "fullName"]).string(),
        place.first(&["country_code", "countryCode"]).string(),
    )
}

/// Some tools write 0, 0 for no place.
pub fn located(lat: Option<f64>, lon: Option<f64>, place: Option<String>, country: Option<String>) -> Geo {
    let (lat, lon) =
        lat.zip(lon).filter(|&(lat, lon)| lat.abs() <= 90.0 && lon.abs() <= 180.0 && (lat, lon) != (0.0, 0.0)).unzip();
    Geo { lat, lon, place, country: country.map(|code| code.to_uppercase()) }
}

/// Takes hashtags, mentions and links from an `entities` object of either API.
pub fn take_entities(tweet: &mut Tweet, entities: Json) {
    tweet.hashtags = entities.at("hashtags").strings(&["text", "tag"]);
    tweet.mentions = entities.first(&["user_mentions", "mentions"]).strings(&["screen_name", "username"]);
    tweet.urls = entities.at("urls").strings(&["expanded_url", "url"]);
}

/// The id in a link to a post.
pub fn id_in_link(link: &str) -> Option<&str> {
    let (site, rest) = link.split_once("/status/").or_else(|| link.split_once("/statuses/"))?;
    let host = site.split_once("://").map_or(site, |(_, rest)| rest).split('/').next()?;
    let id = rest.split(['/', '?', '#']).next()?;
    let is_x = ["twitter.com", "x.com"].contains(&host.trim_start_matches("www.").trim_start_matches("mobile."));
    (is_x && id.parse::<i64>().is_ok_and(|id| id > 0)).then_some(id)
}

/// The author in a link to a post, unless the link has only a placeholder there.
pub fn handle_in_link(link: &str) -> Option<&str> {
    id_in_link(link)?;
    let handle = link.split_once("/status")?.0.rsplit('/').next()?;
    Some(handle).filter(|handle| !matches!(*handle, "i" | "web" | "user" | "undefined") && !handle.contains('.'))
}
