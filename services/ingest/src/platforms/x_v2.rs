//! X's API v2, in its `tweet` and its `post` vocabulary.

use std::collections::HashMap;

use shared_model::{Author, Kind, Metrics, Time, Tweet};

use super::json::Json;
use super::x::{self, Post};
use crate::item::{Item, is_row_number, time_in_x_id};

const REFERENCES: &[&str] = &["referenced_tweets", "referenced_posts"];
const HISTORY: &[&str] = &["edit_history_tweet_ids", "edit_history_post_ids"];
const FLAT_AUTHOR: &[&str] = &["username", "user", "author_handle", "author_username", "screen_name"];
/// X never writes these, and reading the record as X's would drop them.
const FLAT_DETAILS: &[&str] = &["date", "timestamp", "likes", "retweets"];

/// The objects that a reply's posts point to. A flattened post has them inside it instead.
#[derive(Default)]
struct Includes<'a> {
    users: HashMap<&'a str, Json<'a>>,
    posts: HashMap<&'a str, Json<'a>>,
    places: HashMap<&'a str, Json<'a>>,
}

fn by_id<'a>(list: impl Iterator<Item = Json<'a>>) -> HashMap<&'a str, Json<'a>> {
    list.filter_map(|item| Some((item.at("id").str()?, item))).collect()
}

fn look_up<'a>(known: &HashMap<&str, Json<'a>>, id: Json) -> Json<'a> {
    id.str().and_then(|id| known.get(id).copied()).unwrap_or(Json::NULL)
}

fn posts_in(reply: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let data = reply.at("data");
    data.items().chain(data.0.is_object().then_some(data))
}

/// Files made by hand also have `id` and `text`, often under `data`. Their ids may be row numbers, which two files share.
fn is_post(value: Json) -> bool {
    let id = value.at("id");
    // X writes its ids as strings, though a tool may have made numbers of them.
    let Some(digits) = id.digits().filter(|digits| id.str().is_some() || time_in_x_id(digits).is_some()) else {
        return false;
    };
    let has_flat_author = value.at("author").str().is_some() || value.first(FLAT_AUTHOR).exists();
    let looks_made_by_hand = || is_row_number(&digits) || value.first(FLAT_DETAILS).exists();
    value.has("text") && !has_flat_author && (has_own_keys(value) || !looks_made_by_hand())
}

fn has_own_keys(value: Json) -> bool {
    value.first(&["public_metrics", "__twarc"]).or(value.first(HISTORY)).or(value.first(REFERENCES)).exists()
}

/// A page or a stream line, which may be empty or hold only errors.
pub fn is_reply(value: Json) -> bool {
    let has_trimmings = || value.first(&["includes", "meta.result_count", "matching_rules", "__twarc"]).exists();
    match posts_in(value).next() {
        Some(post) => has_trimmings() || is_post(post),
        None => !value.has("text") && (value.has("meta.result_count") || value.at("errors").0.is_array()),
    }
}

pub fn is_flattened(value: Json) -> bool {
    is_post(value) && (has_own_keys(value) || value.first(&["author_id", "author.username"]).exists())
}

/// One item for each post, or a skipped one if there is none. What is in `includes` did not match, and is only context.
pub fn reply(reply: Json<'_>) -> impl Iterator<Item = Item> {
    let includes = Includes {
        users: by_id(reply.at("includes.users").items()),
        posts: by_id(posts_in(reply).chain(reply.first(&["includes.tweets", "includes.posts"]).items())),
        places: by_id(reply.at("includes.places").items()),
    };
    let captured = reply.at("__twarc.retrieved_at").time();
    let nothing = posts_in(reply).next().is_none().then_some(Item::Skipped);
    posts_in(reply).map(move |post| includes.item(post, captured)).chain(nothing)
}

pub fn flattened(post: Json) -> Item {
    Includes::default().item(post, post.at("__twarc.retrieved_at").time())
}

pub fn is_compliance(value: Json) -> bool {
    value.has("id") && matches!(value.at("action").str(), Some("delete" | "rehydrate" | "scrub_geo"))
}

pub fn compliance(result: Json) -> Item {
    match result.at("id").digits() {
        _ if !result.at("action").is("delete") => Item::Skipped,
        Some(id) => Item::deletion(id, result.at("redacted_at").time()),
        None => Item::rejected("the compliance result has no usable id"),
    }
}

impl<'a> Includes<'a> {
    fn item(&self, post: Json<'a>, captured: Option<Time>) -> Item {
        let mut tweet = self.fields(post);
        let reference = |kind| post.first(REFERENCES).items().find(|reference| reference.at("type").is(kind));
        let referenced = |kind| {
            let other = reference(kind).map_or(Json::NULL, |reference| self.named_by(reference));
            x::reference(stable_id(other), self.author_of(other).at("username").string())
        };
        x::refer(&mut tweet, referenced("quoted"), referenced("replied_to"));
        let reposted = ["retweeted", "reposted"].into_iter().find_map(|kind| Some((kind, reference(kind)?)));
        if let Some((kind, _)) = reposted {
            (tweet.kind, tweet.referenced) = (Kind::Repost, Some(referenced(kind)));
            x::mark_repost(&mut tweet, None);
        }
        let original = reposted.map(|(_, reference)| self.named_by(reference)).filter(|original| original.has("text"));

        // An old version can be fetched after its edit was made, so there the time of capture says nothing.
        let newest = post.first(HISTORY).items().last().and_then(Json::digits);
        let is_outdated = newest.is_some_and(|newest| Some(newest) != post.at("id").digits());
        let written = tweet.created_at.or_else(|| time_in_x_id(post.at("id").str()?));
        let is_edit = Some(&tweet.id) != post.at("id").digits().as_ref();
        if is_edit {
            tweet.created_at =
                time_in_x_id(&tweet.id).and_then(|time| Time::from_millis(time.millis() / 1000 * 1000)).or(written);
        }
        let captured = captured.filter(|_| !is_outdated).or(written.filter(|_| is_edit));
        Post { tweet, original: original.map(|original| self.fields(original)) }.into_item(captured)
    }

    fn named_by(&self, reference: Json<'a>) -> Json<'a> {
        look_up(&self.posts, reference.at("id")).or(reference)
    }

    fn author_of(&self, post: Json<'a>) -> Json<'a> {
        post.at("author").or(look_up(&self.users, post.at("author_id")))
    }

    fn fields(&self, post: Json<'a>) -> Tweet {
        let holder = Some(post.first(&["note_tweet", "note_post"])).filter(|note| note.has("text")).unwrap_or(post);
        let (user, counts) = (self.author_of(post), post.at("public_metrics"));
        let place = look_up(&self.places, post.at("geo.place_id")).or(post.at("geo"));
        let mut tweet = Tweet {
            id: stable_id(post).unwrap_or_default(),
            created_at: post.at("created_at").time(),
            lang: post.at("lang").string(),
            text: holder.at("text").string().unwrap_or_default(),
            author: Some(Author {
                id: post.at("author_id").or(user.at("id")).digits(),
                handle: user.at("username").string(),
                name: user.at("name").string(),
                followers: user.at("public_metrics.followers_count").count(),
                following: user.at("public_metrics.following_count").count(),
                tweets: user.first(&["public_metrics.tweet_count", "public_metrics.post_count"]).count(),
                verified: user.at("verified").flag(),
            }),
            metrics: Metrics {
                likes: counts.at("like_count").count(),
                reposts: counts.first(&["retweet_count", "repost_count"]).count(),
                replies: counts.at("reply_count").count(),
                quotes: counts.at("quote_count").count(),
            },
            geo: Some(x::geo(post.at("geo.coordinates.coordinates"), place)),
            ..Tweet::default()
        };
        x::take_entities(&mut tweet, holder.at("entities"));
        // A long post whose whole text was not requested ends in a link to itself.
        let links_to_itself =
            tweet.urls.iter().any(|url| url.contains("/i/web/status/") && x::id_in_link(url) == post.at("id").str());
        tweet.truncated = links_to_itself && x::ends_in_cut(&tweet.text);
        tweet
    }
}

/// Each edit has a new id, and the first stands for them all.
fn stable_id(post: Json) -> Option<String> {
    post.first(HISTORY).items().next().and_then(Json::digits).or_else(|| post.at("id").digits())
}
