//! Each platform's records as tweets. Live sources and files share this.

pub mod bluesky;
pub mod json;
pub mod mastodon;
mod snscrape;
pub mod x;
pub mod x_v1;
pub mod x_v2;
mod x_web;

use shared_model::{Record, Tweet};

use crate::item::Item;
use json::Json;

/// The keys under which replies and hand-made files keep their list of posts.
const LISTS: [&str; 8] = ["statuses", "data", "tweets", "posts", "feed", "items", "results", "records"];
const V1_NOTICES: [&str; 7] =
    ["limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "friends"];

#[expect(clippy::large_enum_variant, reason = "it is passed on at once, and never stored")]
pub enum Found<'a> {
    Item(Item),
    /// Of no platform's shape. It is read by the names of its keys, like a row of a table.
    Flat(Json<'a>),
}

/// Recognises a value by its content, and gives what it holds.
pub fn read<'a>(value: Json<'a>, found: &mut dyn FnMut(Found<'a>)) {
    if value.0.is_array() {
        return value.items().for_each(|item| read(item, found));
    }
    let data = value.at("data");
    if value.has("source_platform") && data.exists() {
        return found(Found::Item(x_web::capture(value)));
    }
    if x_v2::is_reply(value) {
        return x_v2::reply(value).for_each(|item| found(Found::Item(item)));
    }
    if let Some(item) = single(value) {
        return found(Found::Item(item));
    }
    let is_list_of_posts = |list: &Json| list.0.is_array() && list.items().all(|item| item.0.is_object());
    match LISTS.into_iter().map(|key| value.at(key)).find(is_list_of_posts) {
        Some(list) if !value.has("text") => read(list, found),
        None if data.has("text") && !value.has("text") => read(data, found),
        _ => found(Found::Flat(value)),
    }
}

fn single(value: Json) -> Option<Item> {
    let has_text = value.first(&["text", "full_text"]).exists();
    let is_only_key = |key: &str| {
        value.has(key)
            && value.0.as_object().is_some_and(|keys| keys.keys().all(|other| other == key || other == "_id"))
    };
    Some(if value.at("delete").0.is_object() {
        x_v1::deletion(value.at("delete"))
    } else if V1_NOTICES.into_iter().any(is_only_key) {
        Item::Skipped
    } else if value.has("id_str")
        && has_text
        && !value.has("user.username")
        && (value.has("user.screen_name") || !value.first(&["user", "username", "screen_name"]).exists())
    {
        x_v1::tweet(value)
    } else if value.has("tweet.id_str") {
        x_v1::tweet(value.at("tweet"))
    } else if is_ours(value) {
        ours(value)
    } else if x_v2::is_compliance(value) && !has_text {
        x_v2::compliance(value)
    } else if snscrape::is_post(value) {
        snscrape::tweet(value)
    } else if x_v2::is_flattened(value) {
        x_v2::flattened(value)
    } else if let Some(event) = bluesky::Event::of(value) {
        event.into_item()
    } else if let Some(view) = [value, value.at("post")].into_iter().find(|view| view.has("record") && view.has("uri"))
    {
        bluesky::post_view(view)
    } else if value.has("account.acct") && value.has("content") {
        mastodon::status(value)
    } else if value.has("rest_id") && value.has("legacy") {
        x_web::tweet(value, None)
    } else {
        return None;
    })
}

/// A record from a topic, the API, `analyze` or an export. An export with chosen columns is flat instead.
fn is_ours(value: Json) -> bool {
    value.has("id")
        && (value.at("type").is("delete")
            || (value.has("observed_at") && (value.has("metrics") || value.has("schema"))))
}

fn ours(value: Json) -> Item {
    if value.has("schema") && value.at("schema").count() != Some(Record::SCHEMA.into()) {
        return Item::rejected(format!(
            "the record has schema {}, and this release reads {}",
            value.at("schema").0,
            Record::SCHEMA
        ));
    }
    if value.at("type").is("delete") {
        let id = value.at("id");
        return Item::deletion(id.string().or(id.digits()).unwrap_or_default(), value.at("observed_at").time());
    }
    match serde_json::from_value::<Tweet>(value.0.into()) {
        Ok(tweet) => {
            let observed_at = tweet.observed_at;
            Item::tweet(tweet, Some(observed_at))
        }
        Err(error) => Item::rejected(format!("not a Tweetpulse record: {error}")),
    }
}
