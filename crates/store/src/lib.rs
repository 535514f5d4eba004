//! The index, on Elasticsearch or tantivy. Each back end gives a few primitives; paging, statistics and the rule
//! that a deletion takes its reposts are written once, on top of them.
//!
//! Every call blocks. Async code goes through `runtime::blocking`.

mod elastic;
mod embedded;
mod paths;
mod rankings;
mod search;
mod summary;
mod timeline;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use query::{Keyword, Number, Query};
use runtime::Stop;
use serde_json::Value;
use shared_model::{Record, Time, Tweet};

pub use elastic::ElasticOptions;
pub use rankings::{AuthorRow, Authors, Influencer, TopItem, TopList};
pub use search::{Cursor, Page, Sort};
pub use summary::{SentimentCounts, Summary, Totals};
pub use timeline::{Bucket, Interval, Timeline, TooManyBuckets};

/// The version of the fields in the index.
const FORMAT: u32 = 1;

/// A record that the index will never take.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// Its place among the records that were written.
    pub index: usize,
    pub reason: String,
}

/// The tweets that share a key.
#[derive(Clone, Copy, Default)]
struct Group {
    tweets: u64,
    /// Of each number that was asked for.
    highest: [Option<u64>; 2],
}

/// The numbers whose highest values a [`Group`] holds.
type Highest = [Option<Number>; 2];

/// Tombstones match no query.
trait Index: Send + Sync {
    /// Durably keeps each record unless a higher version of its id is there.
    fn write(&self, records: &[Record]) -> Result<Vec<Refusal>>;
    /// Makes all that has been written searchable.
    fn refresh(&self) -> Result<()>;
    /// Lets another process write.
    fn release(&self) {}
    fn get(&self, id: &str) -> Result<Option<Tweet>>;
    /// Those of the ids that have a tombstone, searchable yet or not.
    fn deleted_among<'a>(&self, ids: &[&'a str]) -> Result<HashSet<&'a str>>;
    fn each_tombstone(&self, visit: &mut dyn FnMut(String) -> Result<()>) -> Result<()>;
    fn count(&self, query: &Query) -> Result<u64>;
    fn first(&self, query: &Query, sort: Sort, size: usize) -> Result<Vec<Tweet>>;
    /// Takes and gives Elasticsearch's aggregation JSON.
    fn aggregate(&self, query: &Query, aggregations: Value) -> Result<Value>;
    /// Visits every key of a field once, in any order, with the highest of up to two numbers.
    fn each_group(
        &self,
        query: &Query,
        field: Keyword,
        numbers: Highest,
        visit: &mut dyn FnMut(&str, Group),
    ) -> Result<()>;
}

#[derive(Clone)]
pub struct Store(Arc<dyn Index>);

impl Store {
    /// Opens or creates a tantivy index. Any number of processes may read it; one at a time may write.
    pub fn embedded(folder: &Path) -> Result<Self> {
        Ok(Self(Arc::new(embedded::Embedded::open(folder)?)))
    }

    /// Waits for the server, and creates the index if it is missing.
    pub fn elastic(options: &ElasticOptions, stop: &Stop) -> Result<Self> {
        let elastic = elastic::Elastic::new(options, stop)?;
        stop.retry("Elasticsearch", || elastic.ensure_index())?;
        Ok(Self(Arc::new(elastic)))
    }

    /// Stores tweets and deletions, and deletes the reposts of deleted tweets. It is safe to repeat after an error.
    pub fn write(&self, records: &[Record]) -> Result<Vec<Refusal>> {
        let refusals = self.0.write(records)?;
        // Each writer looks only after its own write, so of two that race, at least one sees the other's record.
        let mut reposts = self.reposts_of_earlier_deletions(records)?;
        reposts.extend(self.stored_reposts_of(records)?);
        if !reposts.is_empty() {
            let now = Time::now();
            let refused = self.0.write(&reposts.into_iter().map(|id| Record::deletion(id, now)).collect::<Vec<_>>())?;
            anyhow::ensure!(refused.is_empty(), "the index refused a deletion: {refused:?}");
        }
        Ok(refusals)
    }

    pub fn refresh(&self) -> Result<()> {
        self.0.refresh()
    }

    /// Gives up the right to write, which the next write takes again.
    pub fn release(&self) {
        self.0.release();
    }

    pub fn get(&self, id: &str) -> Result<Option<Tweet>> {
        self.0.get(id)
    }

    /// Those of the ids that have been deleted.
    pub fn deleted_among<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<HashSet<&'a str>> {
        let ids = Vec::from_iter(ids.filter(|id| shared_model::is_valid_id(id)).collect::<HashSet<_>>());
        if ids.is_empty() { Ok(HashSet::new()) } else { self.0.deleted_among(&ids) }
    }

    /// Visits the id of every deleted tweet.
    pub fn each_deleted(&self, mut visit: impl FnMut(String) -> Result<()>) -> Result<()> {
        self.0.each_tombstone(&mut visit)
    }

    fn reposts_of_earlier_deletions(&self, records: &[Record]) -> Result<Vec<String>> {
        let reposts: Vec<_> =
            records.iter().filter_map(|record| Some((record.id(), record.tweet()?.repost_of()?))).collect();
        let deleted = self.deleted_among(reposts.iter().map(|&(_, original)| original))?;
        Ok(reposts.into_iter().filter(|(_, original)| deleted.contains(original)).map(|(id, _)| id.into()).collect())
    }

    fn stored_reposts_of(&self, records: &[Record]) -> Result<Vec<String>> {
        let deleted: Vec<_> =
            records.iter().filter(|record| record.tweet().is_none()).map(|record| record.id().into()).collect();
        let mut ids = Vec::new();
        if !deleted.is_empty() {
            self.0.refresh()?;
            for page in self.scan(Query::AnyOf(Keyword::RepostOf, deleted), Sort::Newest) {
                ids.extend(page?.into_iter().map(|tweet| tweet.id));
            }
        }
        Ok(ids)
    }
}
