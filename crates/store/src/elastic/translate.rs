//! Records and queries in Elasticsearch's terms.

use query::{Keyword, Number, Query};
use serde::Serialize;
use serde_json::{Map, Value, json};
use shared_model::{Record, Tweet, words};

use crate::paths;

/// The two lines that write a record in a bulk request.
pub fn bulk_item(record: &Record, now_millis: i64) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        tweet: &'a Tweet,
        keys: Map<String, Value>,
    }
    let action = json!({"index": {"_id": record.id(), "version": record.version(), "version_type": "external_gte"}});
    let mut lines = Vec::with_capacity(2048);
    serde_json::to_writer(&mut lines, &action)?;
    lines.push(b'\n');
    match record.tweet() {
        Some(tweet) => serde_json::to_writer(&mut lines, &Document { tweet, keys: keys(tweet, now_millis) })?,
        // A real delete would be forgotten after a minute, and a replay could then bring the tweet back.
        None => serde_json::to_writer(&mut lines, &json!({"id": record.id(), paths::DELETED: true}))?,
    }
    lines.push(b'\n');
    Ok(lines)
}

fn keys(tweet: &Tweet, now_millis: i64) -> Map<String, Value> {
    let mut keys = Map::new();
    let mut derive = |path: &str, value: &dyn Fn() -> Option<Value>| {
        keys.extend(path.strip_prefix("keys.").and_then(|name| Some((name.to_owned(), value()?))));
    };
    derive(paths::WORDS, &|| Some(words::joined(&tweet.text).into()));
    derive(paths::STORED_AT, &|| Some(now_millis.into()));
    for field in Keyword::ALL {
        derive(paths::keyword(field), &|| {
            Some(field.values(tweet)).filter(|values| !values.is_empty()).map(Value::from)
        });
    }
    for field in Number::ALL {
        derive(paths::number(field), &|| field.value(tweet).map(Value::from));
    }
    keys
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
