//! The index on Elasticsearch 8 or 9, or OpenSearch 2 or 3.

mod bulk;
mod client;
mod translate;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, ensure};
use elasticsearch::http::Method;
use query::{Keyword, Number, Query};
use rayon::prelude::*;
use runtime::{Permanent, Stop};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared_model::{Record, Time, Tweet};
use tokio::runtime::Handle;

use crate::summary::{buckets, metric, size_of_bucket, whole};
use crate::{FORMAT, Group, Highest, Index, Refusal, Sort, paths};
use client::Client;
pub use client::ElasticOptions;

/// It hides tombstones from every search.
const ALIAS: &str = "tweets_processed";
/// The server gives a bulk request one thread, so a large batch goes as several at once.
const RECORDS_PER_REQUEST: usize = 2000;
/// Under the server's limit of 65,536 buckets in a reply.
const GROUPS_PER_REQUEST: usize = 60_000;

pub struct Elastic {
    client: Client,
    tokio: Handle,
    stop: Stop,
}

#[derive(Deserialize)]
struct Found<T> {
    hits: Hits<T>,
}

#[derive(Deserialize)]
struct Hits<T> {
    hits: Vec<Hit<T>>,
}

#[derive(Deserialize)]
struct Hit<T> {
    #[serde(rename = "_source")]
    source: T,
}

impl Elastic {
    pub fn new(options: &ElasticOptions, stop: &Stop) -> Result<Self> {
        Ok(Self { client: Client::new(options)?, tokio: Handle::current(), stop: stop.clone() })
    }

    pub fn ensure_index(&self) -> Result<()> {
        if self.index_name()?.is_some() {
            return Ok(());
        }
        let mut definition: Value = serde_json::from_str(include_str!("mapping.json"))?;
        definition["mappings"]["_meta"] = json!({"tweetpulse_format": FORMAT});
        definition["aliases"] = json!({ALIAS: {"filter": {"bool": {"must_not": translate::tombstones()}}}});
        let body = Some(serde_json::to_vec(&definition)?);
        let reply = self.tokio.block_on(self.client.send(Method::Put, &format!("/{ALIAS}_v{FORMAT}"), &[], body))?;
        if !reply.body.contains("resource_already_exists_exception") {
            reply.parse::<Value>()?;
        }
        self.index_name()?.map(drop).with_context(|| format!("the index {ALIAS}_v{FORMAT} lacks its alias {ALIAS}"))
    }

    /// The index behind the alias.
    fn index_name(&self) -> Result<Option<String>> {
        let reply = self.tokio.block_on(self.client.send(Method::Get, &format!("/{ALIAS}/_mapping"), &[], None))?;
        if reply.status == 404 {
            return Ok(None);
        }
        let Some((name, index)) = reply.parse::<serde_json::Map<String, Value>>()?.into_iter().next() else {
            return Ok(None);
        };
        let format = &index["mappings"]["_meta"]["tweetpulse_format"];
        ensure!(
            *format == FORMAT,
            Permanent(format!("the index {name} has format {format}; this release reads {FORMAT}"))
        );
        Ok(Some(name))
    }

    fn post<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)], body: &Value) -> Result<T> {
        self.tokio.block_on(self.client.post(path, query, body))?.parse()
    }

    fn search<T: DeserializeOwned>(&self, index: &str, body: &Value) -> Result<T> {
        self.post(&format!("/{index}/_search"), &[("allow_partial_search_results", "false")], body)
    }

    /// Reads by id see a write at once, and pass by the alias's filter.
    fn documents(&self, ids: &[&str], query: &[(&str, &str)]) -> Result<Vec<Value>> {
        let mut found: Value = self.post(&format!("/{ALIAS}/_mget"), query, &json!({"ids": ids}))?;
        let documents: Vec<Value> = serde_json::from_value(found["docs"].take())?;
        match documents.iter().find_map(|document| document.get("error")) {
            Some(error) => anyhow::bail!("the index cannot read a tweet: {error}"),
            None => Ok(documents),
        }
    }
}

impl Index for Elastic {
    fn write(&self, records: &[Record]) -> Result<Vec<Refusal>> {
        let now = Time::now().millis();
        // The server waits for this, so it is worth every core.
        let items =
            records.par_iter().map(|record| translate::bulk_item(record, now)).collect::<Result<Vec<_>, _>>()?;
        // Copies of one tweet stay in one request, in order, so that the later of two equal versions wins.
        let count = records.len().div_ceil(RECORDS_PER_REQUEST);
        let mut requests: Vec<_> = (0..count).map(|_| Vec::new()).collect();
        for (index, lines) in items.into_iter().enumerate() {
            let mut hasher = DefaultHasher::new();
            records[index].id().hash(&mut hasher);
            requests[hasher.finish() as usize % count].push(bulk::Item { index, lines });
        }
        let sending =
            requests.iter().filter(|items| !items.is_empty()).map(|items| bulk::write(&self.client, items, &self.stop));
        match self.tokio.block_on(futures::future::try_join_all(sending)) {
            Ok(refusals) => Ok(refusals.into_iter().flatten().collect()),
            Err(error) if error.to_string().contains("index_not_found") => self.ensure_index().and(Err(error)),
            Err(error) => Err(error),
        }
    }

    fn refresh(&self) -> Result<()> {
        let reply: Value =
            self.tokio.block_on(self.client.send(Method::Post, &format!("/{ALIAS}/_refresh"), &[], None))?.parse()?;
        ensure!(reply["_shards"]["failed"] == 0, "the index could not refresh: {reply}");
        Ok(())
    }

    fn get(&self, id: &str) -> Result<Option<Tweet>> {
        let mut document = self.documents(&[id], &[("_source_excludes", "keys")])?.pop().unwrap_or_default();
        let is_there = document["found"] == true && document["_version"] != Record::DELETED;
        Ok(is_there.then(|| serde_json::from_value(document["_source"].take())).transpose()?)
    }

    fn deleted_among<'a>(&self, ids: &[&'a str]) -> Result<HashSet<&'a str>> {
        let documents = self.documents(ids, &[("_source", "false")])?;
        Ok(ids
            .iter()
            .zip(documents)
            .filter(|(_, document)| document["_version"] == Record::DELETED)
            .map(|(id, _)| *id)
            .collect())
    }

    fn each_tombstone(&self, visit: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
        #[derive(Deserialize)]
        struct Tombstone {
            id: String,
        }
        let index = self.index_name()?.context("the index is missing")?;
        let mut body = json!({"query": translate::tombstones(), "size": 10_000, "sort": "id"});
        loop {
            let hits = self.search::<Found<Tombstone>>(&index, &body)?.hits.hits;
            let Some(last) = hits.last() else { return Ok(()) };
            body["search_after"] = json!([last.source.id]);
            hits.into_iter().try_for_each(|hit| visit(hit.source.id))?;
        }
    }

    fn count(&self, query: &Query) -> Result<u64> {
        let found: Value =
            self.search(ALIAS, &json!({"query": translate::query(query), "size": 0, "track_total_hits": true}))?;
        found["hits"]["total"]["value"].as_u64().context("the index gave no count")
    }

    fn first(&self, query: &Query, sort: Sort, size: usize) -> Result<Vec<Tweet>> {
        let order = if sort.is_rising() { "asc" } else { "desc" };
        let sort = [sort.field(), Number::Tiebreak].map(|field| json!({paths::number(field): order}));
        let source = json!({"excludes": "keys"});
        let body = json!({"query": translate::query(query), "size": size, "sort": sort, "_source": source, "track_total_hits": false});
        Ok(self.search::<Found<Tweet>>(ALIAS, &body)?.hits.hits.into_iter().map(|hit| hit.source).collect())
    }

    fn each_group(
        &self,
        query: &Query,
        field: Keyword,
        numbers: Highest,
        visit: &mut dyn FnMut(&str, Group),
    ) -> Result<()> {
        let names = ["first", "second"];
        let metrics: Value =
            names.into_iter().zip(numbers).filter_map(|(name, number)| Some((name, metric("max", number?)))).collect();
        let sources = json!([{"key": {"terms": {"field": paths::keyword(field)}}}]);
        let mut request =
            json!({"all": {"composite": {"sources": sources, "size": GROUPS_PER_REQUEST}, "aggs": metrics}});
        loop {
            let found = &self.aggregate(query, request.clone())?["all"];
            for bucket in buckets(found) {
                let group = Group { tweets: size_of_bucket(bucket), highest: names.map(|name| whole(&bucket[name])) };
                visit(bucket["key"]["key"].as_str().unwrap_or_default(), group);
            }
            if buckets(found).count() < GROUPS_PER_REQUEST {
                return Ok(());
            }
            request["all"]["composite"]["after"] = found["after_key"].clone();
        }
    }

    fn aggregate(&self, query: &Query, aggregations: Value) -> Result<Value> {
        let body =
            json!({"query": translate::query(query), "size": 0, "track_total_hits": false, "aggs": aggregations});
        Ok(self.search::<Value>(ALIAS, &body)?["aggregations"].take())
    }
}
