//! Top lists and author rankings. All of them are exact, and equal counts go in the order of their keys.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;
use query::{Keyword, Number, Query};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::summary::{buckets, size_of_bucket};
use crate::{SentimentCounts, Store, paths};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum TopList {
    Terms,
    Hashtags,
    Entities,
    Mentions,
    Authors,
    Langs,
}

impl TopList {
    /// The field that is counted, and the one that has its usual spelling if that is another.
    fn fields(self) -> (Keyword, Option<Keyword>) {
        match self {
            Self::Terms => (Keyword::Term, None),
            Self::Hashtags => (Keyword::HashtagKey, Some(Keyword::Hashtag)),
            Self::Entities => (Keyword::EntityKey, Some(Keyword::Entity)),
            Self::Mentions => (Keyword::Mention, None),
            Self::Authors => (Keyword::AuthorKey, Some(Keyword::Author)),
            Self::Langs => (Keyword::Lang, None),
        }
    }
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct TopItem {
    pub key: String,
    /// Tweets, not occurrences.
    pub count: u64,
    pub sentiment: SentimentCounts,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Influencer {
    pub handle: String,
    /// The sum of each original's highest repost count.
    pub reposts: u64,
    /// How many originals that covers.
    pub tweets: u64,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Authors {
    pub total: u64,
    pub items: Vec<AuthorRow>,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct AuthorRow {
    pub handle: String,
    /// The highest count on any matching tweet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub following: Option<u64>,
    /// The author's matching tweets.
    pub tweets: u64,
}

impl Store {
    pub fn top(&self, query: &Query, list: TopList, size: usize) -> Result<Vec<TopItem>> {
        let (field, spelled) = list.fields();
        let keys = self.contenders(query, field, size)?;
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut exact = terms(field, keys.len());
        exact["terms"]["include"] = json!(keys);
        exact["aggs"] = json!({"sentiment": SentimentCounts::aggregation()});
        let narrowed = query.clone().and(Query::AnyOf(field, keys));
        let found = self.0.aggregate(&narrowed, json!({"top": exact}))?;
        let item = |bucket: &Value| {
            let count = size_of_bucket(bucket);
            TopItem { key: key_of(bucket).into(), count, sentiment: SentimentCounts::read(&bucket["sentiment"], count) }
        };
        let mut items: Vec<_> = buckets(&found["top"]).map(item).collect();
        keep_best(&mut items, size, |item| (Some(item.count), &item.key));
        if let Some(spelled) = spelled {
            self.respell(query, field, spelled, items.iter_mut().map(|item| &mut item.key).collect())?;
        }
        Ok(items)
    }

    pub fn influencers(&self, query: &Query, size: usize) -> Result<Vec<Influencer>> {
        let mut by_handle: HashMap<String, Influencer> = HashMap::new();
        self.0.each_group(query, Keyword::Original, [Some(Number::OriginalReposts), None], &mut |key, original| {
            let handle = key.rsplit_once(' ').map_or(key, |(handle, _)| handle);
            let unseen = || Influencer { handle: handle.into(), reposts: 0, tweets: 0 };
            let influencer = by_handle.entry(query::key(handle)).or_insert_with(unseen);
            if *handle < *influencer.handle {
                influencer.handle = handle.into();
            }
            influencer.reposts = influencer.reposts.saturating_add(original.highest[0].unwrap_or(0));
            influencer.tweets += 1;
        })?;
        let mut ranked: Vec<_> = by_handle.into_iter().collect();
        keep_best(&mut ranked, size, |(key, influencer)| (Some(influencer.reposts), key));
        Ok(ranked.into_iter().map(|(_, influencer)| influencer).collect())
    }

    pub fn authors(&self, query: &Query, size: usize) -> Result<Authors> {
        let mut items = Vec::new();
        self.0.each_group(
            query,
            Keyword::AuthorKey,
            [Number::Followers, Number::Following].map(Some),
            &mut |key, author| {
                let [followers, following] = author.highest;
                items.push(AuthorRow { handle: key.into(), followers, following, tweets: author.tweets });
            },
        )?;
        let total = items.len() as u64;
        keep_best(&mut items, size, |author| (author.followers, &author.handle));
        self.respell(
            query,
            Keyword::AuthorKey,
            Keyword::Author,
            items.iter_mut().map(|author| &mut author.handle).collect(),
        )?;
        Ok(Authors { total, items })
    }

    /// Keys among which the `size` commonest are sure to be.
    fn contenders(&self, query: &Query, field: Keyword, size: usize) -> Result<Vec<String>> {
        let found = &self.0.aggregate(query, json!({"top": terms(field, 2000 + 4 * size)}))?["top"];
        let mut counts: Vec<_> =
            buckets(found).map(|bucket| (size_of_bucket(bucket), key_of(bucket).to_owned())).collect();
        // Each segment reports only its own top, so a count can be short by up to this much.
        let mut slack = found["doc_count_error_upper_bound"].as_u64().unwrap_or(0);
        let last_place = counts.get(size.saturating_sub(1)).map_or(0, |&(count, _)| count);
        let best_unseen = counts.last().map_or(0, |&(count, _)| count) + slack;
        if found["sum_other_doc_count"] != 0 && best_unseen >= last_place {
            counts.clear();
            slack = 0;
            self.0.each_group(query, field, [None; 2], &mut |key, group| counts.push((group.tweets, key.into())))?;
        }
        if slack == 0 || found["sum_other_doc_count"] == 0 {
            keep_best(&mut counts, size, |(count, key)| (Some(*count), key));
        }
        Ok(counts.into_iter().filter(|(count, _)| count + slack >= last_place).map(|(_, key)| key).collect())
    }

    /// Replaces each folded key by the spelling that most of the matching tweets use.
    fn respell(&self, query: &Query, field: Keyword, spelled: Keyword, keys: Vec<&mut String>) -> Result<()> {
        let narrowed = query.clone().and(Query::AnyOf(field, keys.iter().map(|key| key.to_string()).collect()));
        let found = self.0.aggregate(&narrowed, json!({"spellings": terms(spelled, 2000 + 10 * keys.len())}))?;
        let mut spellings: Vec<_> =
            buckets(&found["spellings"]).map(|bucket| (Reverse(size_of_bucket(bucket)), key_of(bucket))).collect();
        spellings.sort_unstable();
        let commonest: HashMap<_, _> =
            spellings.into_iter().rev().map(|(_, spelling)| (query::key(spelling), spelling)).collect();
        for key in keys {
            if let Some(&spelling) = commonest.get(key) {
                *key = spelling.into();
            }
        }
        Ok(())
    }
}

fn terms(field: Keyword, size: usize) -> Value {
    json!({"terms": {"field": paths::keyword(field), "size": size, "shard_size": size}})
}

fn key_of(bucket: &Value) -> &str {
    bucket["key"].as_str().unwrap_or_default()
}

/// Keeps the `size` items of highest score, in order.
fn keep_best<T>(items: &mut Vec<T>, size: usize, score_and_key: impl Fn(&T) -> (Option<u64>, &String)) {
    let order = |a: &T, b: &T| {
        let ((a_score, a_key), (b_score, b_key)) = (score_and_key(a), score_and_key(b));
        b_score.cmp(&a_score).then_with(|| a_key.cmp(b_key))
    };
    if size < items.len() {
        items.select_nth_unstable_by(size, order);
        items.truncate(size);
    }
    items.sort_unstable_by(order);
}
