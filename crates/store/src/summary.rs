//! Totals over a set of tweets.

use anyhow::Result;
use query::{Keyword, Number, Query};
use serde::Serialize;
use serde_json::{Value, json};
use shared_model::{Label, Time};
use utoipa::ToSchema;

use crate::{Store, paths};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct SentimentCounts {
    pub negative: u64,
    pub neutral: u64,
    pub positive: u64,
    /// In a language that the model does not know.
    pub unscored: u64,
}

impl SentimentCounts {
    pub(crate) fn aggregation() -> Value {
        json!({"terms": {"field": paths::keyword(Keyword::Sentiment)}})
    }

    pub(crate) fn read(found: &Value, total: u64) -> Self {
        let count =
            |label: Label| buckets(found).find(|bucket| bucket["key"] == label.name()).map_or(0, size_of_bucket);
        let [negative, neutral, positive] = Label::ALL.map(count);
        Self { negative, neutral, positive, unscored: total.saturating_sub(negative + neutral + positive) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Totals {
    pub total: u64,
    pub sentiment: SentimentCounts,
    /// Over the tweets that have a count. Null if none has.
    pub avg_likes: Option<f64>,
    pub avg_reposts: Option<f64>,
}

impl Totals {
    pub(crate) fn aggregations() -> Value {
        json!({"sentiment": SentimentCounts::aggregation(), "likes": metric("stats", Number::Likes), "reposts": metric("stats", Number::Reposts)})
    }

    pub(crate) fn read(found: &Value, total: u64) -> Self {
        let sentiment = SentimentCounts::read(&found["sentiment"], total);
        Self { total, sentiment, avg_likes: mean(&found["likes"]), avg_reposts: mean(&found["reposts"]) }
    }
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Summary {
    #[serde(flatten)]
    pub totals: Totals,
    /// The earliest `created_at`.
    pub first: Option<Time>,
    /// The latest `created_at`.
    pub last: Option<Time>,
}

impl Store {
    pub fn summary(&self, query: &Query) -> Result<Summary> {
        let found = self.aggregate_with_span(query, Totals::aggregations())?;
        Ok(Summary { totals: Totals::read(&found.rest, found.total), first: found.first, last: found.last })
    }

    /// When a tweet was last written to the index.
    pub fn last_stored(&self) -> Result<Option<Time>> {
        Ok(time(&self.0.aggregate(&Query::ALL, json!({"last": {"max": {"field": paths::STORED_AT}}}))?["last"]))
    }

    pub(crate) fn aggregate_with_span(&self, query: &Query, mut aggregations: Value) -> Result<Span> {
        // Counting in the same pass keeps the total and its parts in step while tweets arrive.
        aggregations["total"] = metric("value_count", Number::SortTime);
        aggregations["first"] = metric("min", Number::CreatedAt);
        aggregations["last"] = metric("max", Number::CreatedAt);
        let rest = self.0.aggregate(query, aggregations)?;
        Ok(Span {
            total: whole(&rest["total"]).unwrap_or(0),
            first: time(&rest["first"]),
            last: time(&rest["last"]),
            rest,
        })
    }
}

pub(crate) struct Span {
    pub total: u64,
    pub first: Option<Time>,
    pub last: Option<Time>,
    pub rest: Value,
}

pub(crate) fn metric(kind: &str, field: Number) -> Value {
    json!({kind: {"field": paths::number(field)}})
}

pub(crate) fn whole(metric: &Value) -> Option<u64> {
    metric["value"].as_f64().map(|value| value as u64)
}

/// From the whole numbers, so that both back ends give the same last digit.
fn mean(stats: &Value) -> Option<f64> {
    Some(stats["sum"].as_f64()? / stats["count"].as_f64().filter(|&count| count > 0.0)?)
}

fn time(metric: &Value) -> Option<Time> {
    Time::from_millis(whole(metric)? as i64)
}

pub(crate) fn buckets(found: &Value) -> impl Iterator<Item = &Value> {
    found["buckets"].as_array().into_iter().flatten()
}

pub(crate) fn size_of_bucket(bucket: &Value) -> u64 {
    bucket["doc_count"].as_u64().unwrap_or(0)
}
