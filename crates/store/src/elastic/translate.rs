//! Records and queries in Elasticsearch's terms.

use query::{Keyword, Number, Query};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use shared_model::{Record, Tweet, words};

use crate::paths;

/// The two lines that write a record in a bulk request.
pub fn bulk_item(record: &Record, now_millis: i64) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    #[serde(rename_all = "lowercase")]
    enum Action<'a> {
        Index { _id: &'a str, version: u64, version_type: &'a str },
    }
    #[derive(Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        tweet: &'a Tweet,
        keys: Keys<'a>,
    }
    let action = Action::Index { _id: record.id(), version: record.version(), version_type: "external_gte" };
    let mut lines = Vec::with_capacity(2048);
    serde_json::to_writer(&mut lines, &action)?;
    lines.push(b'\n');
    match record.tweet() {
        Some(tweet) => serde_json::to_writer(&mut lines, &Document { tweet, keys: Keys { tweet, now_millis } })?,
        // A real delete would be forgotten after a minute, and a replay could then bring the tweet back.
        None => serde_json::to_writer(&mut lines, &json!({"id": record.id(), paths::DELETED: true}))?,
    }
    lines.push(b'\n');
    Ok(lines)
}

/// The fields that are derived from a tweet.
struct Keys<'a> {
    tweet: &'a Tweet,
    now_millis: i64,
}

impl Serialize for Keys<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let derived = |path: &'static str| path.strip_prefix("keys.");
        let mut keys = serializer.serialize_map(None)?;
        keys.serialize_entry(derived(paths::WORDS).unwrap_or_default(), &words::joined(&self.tweet.text))?;
        keys.serialize_entry(derived(paths::STORED_AT).unwrap_or_default(), &self.now_millis)?;
        for field in Keyword::ALL {
            if let Some(name) = derived(paths::keyword(field))
                && let values @ [_, ..] = &field.values(self.tweet)[..]
            {
                keys.serialize_entry(name, values)?;
            }
        }
        for field in Number::ALL {
            if let Some((name, value)) = derived(paths::number(field)).zip(field.value(self.tweet)) {
                keys.serialize_entry(name, &value)?;
            }
        }
        keys.end()
    }
}

pub fn tombstones() -> Value {
    json!({"term": {paths::DELETED: true}})
}

pub fn query(tree: &Query) -> Value {
    let each = |parts: &[Query]| parts.iter().map(query).collect::<Vec<_>>();
    match tree {
        Query::And(parts) => json!({"bool": {"filter": each(parts)}}),
        Query::Or(parts) if parts.is_empty() => json!({"match_none": {}}),
        Query::Or(parts) => json!({"bool": {"should": each(parts), "minimum_should_match": 1}}),
        Query::Not(part) => json!({"bool": {"must_not": query(part)}}),
        Query::Words(phrase) => json!({"match_phrase": {paths::WORDS: phrase}}),
        Query::AnyOf(field, values) => json!({"terms": {paths::keyword(*field): values}}),
        Query::Range(field, range) => {
            json!({"range": {paths::number(*field): {"gte": range.start(), "lte": range.end()}}})
        }
    }
}
