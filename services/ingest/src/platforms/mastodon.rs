//! Mastodon statuses.

use html5gum::{Token, Tokenizer};
use shared_model::{Author, Kind, Metrics, Referenced, Tweet};

use super::json::Json;
use crate::item::{Item, hashed_id};

pub fn status(status: Json) -> Item {
    // A file may come from a signed-in timeline, and what is stored can be read by everyone with access.
    if matches!(status.at("visibility").str(), Some("private" | "direct")) {
        return Item::Skipped;
    }
    let Some(id) = id(status) else { return Item::rejected("the status has no `uri`") };
    let (boosted, count) = (status.at("reblog"), |name| status.at(name).count());
    let holder = boosted.or(status);
    let (body, urls) = plain_text(holder.at("content").str().unwrap_or_default(), holder.has("quote"));
    let text = match holder.at("spoiler_text").string() {
        Some(warning) => format!("{warning}\n\n{body}").trim_end().into(),
        None => body,
    };
    let quoted = status.at("quote.quoted_status").or(status.at("quote"));
    let (kind, referenced) = match (boosted.exists(), quoted.exists(), status.has("in_reply_to_id")) {
        (true, ..) => {
            (Kind::Repost, Some(Referenced { reposts: boosted.at("reblogs_count").count(), ..reference(boosted) }))
        }
        (_, true, _) => (Kind::Quote, Some(reference(quoted))),
        // The id of the answered post is local to one server, so it would name nothing here.
        (.., true) => (Kind::Reply, None),
        _ => (Kind::Original, None),
    };
    let tweet = Tweet {
        id,
        platform: Some("mastodon".into()),
        kind,
        url: status.first(&["url", "uri"]).string(),
        created_at: status.at("created_at").time(),
        lang: holder.at("language").string(),
        text,
        author: Some(author(status.at("account"))),
        referenced,
        metrics: Metrics {
            likes: count("favourites_count"),
            reposts: count("reblogs_count"),
            replies: count("replies_count"),
            quotes: count("quotes_count"),
        },
        hashtags: holder.at("tags").strings(&["name"]),
        mentions: holder.at("mentions").items().filter_map(handle).collect(),
        urls,
        ..Tweet::default()
    };
    Item::tweet(tweet, status.at("edited_at").time())
}

/// `uri` is the same on every server, while `id` is not.
fn id(status: Json) -> Option<String> {
    Some(hashed_id("masto", &[status.at("uri").str()?]))
}

fn reference(status: Json) -> Referenced {
    Referenced { id: id(status), author_handle: handle(status.at("account")), reposts: None }
}

fn author(account: Json) -> Author {
    Author {
        id: account.first(&["uri", "url"]).string(),
        handle: handle(account),
        name: account.at("display_name").string(),
        followers: account.at("followers_count").count(),
        following: account.at("following_count").count(),
        tweets: account.at("statuses_count").count(),
        verified: None,
    }
}

/// A server leaves its own domain out.
fn handle(account: Json) -> Option<String> {
    let name = account.at("acct").string()?;
    let home = account.at("url").str().and_then(|url| url::Url::parse(url).ok()).filter(|_| !name.contains('@'));
    Some(home.as_ref().and_then(url::Url::host_str).map_or_else(|| name.clone(), |host| format!("{name}@{host}")))
}

/// The text of a status, and its links. Tags add no spaces, since hashtags and links are split across them.
fn plain_text(html: &str, is_quote: bool) -> (String, Vec<String>) {
    let (mut text, mut links) = (String::new(), Vec::new());
    // The name of the element that holds a quote's fallback link, and how many of that name are open.
    let mut hidden: Option<(Vec<u8>, usize)> = None;
    for token in Tokenizer::new(html).flatten() {
        match (token, &mut hidden) {
            (Token::StartTag(tag), Some((name, depth))) if *tag.name == *name => *depth += 1,
            (Token::EndTag(tag), Some((name, depth))) if *tag.name == *name => *depth -= 1,
            (_, Some(_)) => {}
            (Token::StartTag(tag), None) => {
                let attribute = |name: &[u8]| {
                    tag.attributes
                        .get(name)
                        .map(|value| String::from_utf8_lossy(value).into_owned())
                        .unwrap_or_default()
                };
                let class = attribute(b"class");
                match tag.name.as_slice() {
                    _ if is_quote && class.contains("quote-inline") => hidden = Some((tag.name.to_vec(), 1)),
                    b"br" => text.push('\n'),
                    b"a" if !class.contains("mention") && !class.contains("hashtag") => links.push(attribute(b"href")),
                    _ => {}
                }
            }
            (Token::EndTag(tag), None) => match tag.name.as_slice() {
                b"p" | b"pre" | b"blockquote" | b"h1" | b"h2" | b"h3" => text.push_str("\n\n"),
                b"li" => text.push('\n'),
                _ => {}
            },
            (Token::String(piece), None) => text.push_str(&String::from_utf8_lossy(&piece)),
            _ => {}
        }
        hidden.take_if(|(_, depth)| *depth == 0);
    }
    (text.trim().into(), links)
}
