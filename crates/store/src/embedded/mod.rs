//! The index in a folder, on tantivy.

mod fields;
mod groups;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use query::{Keyword, Number, Query};
use serde_json::Value;
use shared_model::{Record, Time, Tweet};
use tantivy::aggregation::{AggContextParams, AggregationCollector, AggregationLimitsGuard};
use tantivy::collector::sort_key::SortByStaticFastValue;
use tantivy::collector::{Count, DocSetCollector, TopDocs};
use tantivy::directory::MmapDirectory;
use tantivy::schema::{IndexRecordOption, Value as _};
use tantivy::{DocAddress, DocSet, IndexReader, IndexWriter, Order, Searcher, TERMINATED, TantivyDocument};

use crate::{FORMAT, Group, Highest, Index, Refusal, Sort, paths};
use fields::Fields;

const WRITER_BYTES: usize = 64 << 20;
const MAX_AGGREGATION_BYTES: u64 = 1 << 30;

pub struct Embedded {
    index: tantivy::Index,
    fields: Fields,
    reader: IndexReader,
    /// Opened at the first write, since it locks the folder.
    writer: Mutex<Option<IndexWriter>>,
}

impl Embedded {
    pub fn open(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let fields = Fields::new();
        let index = {
            // Two processes may start on a new folder at once.
            let lock = std::fs::File::create(folder.join("create.lock"))?;
            lock.lock()?;
            let directory = MmapDirectory::open(folder)?;
            match tantivy::Index::exists(&directory)? {
                true => tantivy::Index::open(directory)?,
                false => tantivy::Index::create(directory, fields.schema.clone(), Default::default())?,
            }
        };
        let format = index.load_metas()?.payload.unwrap_or_else(|| FORMAT.to_string());
        ensure!(
            format == FORMAT.to_string(),
            "{} has index format {format}; this release reads {FORMAT}",
            folder.display()
        );
        Ok(Self { reader: index.reader()?, index, fields, writer: Mutex::new(None) })
    }

    /// The stored version of each id that has one.
    fn versions<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<HashMap<&'a str, u64>> {
        let terms: Vec<_> = ids.map(|id| (id, self.fields.id(id))).collect();
        let mut found = HashMap::new();
        for segment in self.reader.searcher().segment_readers() {
            let ids = segment.inverted_index(self.fields.id("").field())?;
            let versions = segment.fast_fields().u64(fields::VERSION)?;
            for (id, term) in &terms {
                let Some(mut copies) = ids.read_postings(term, IndexRecordOption::Basic)? else { continue };
                while copies.doc() != TERMINATED {
                    if !segment.is_deleted(copies.doc()) {
                        found.extend(versions.first(copies.doc()).map(|version| (*id, version)));
                    }
                    copies.advance();
                }
            }
        }
        Ok(found)
    }

    fn source<T>(&self, searcher: &Searcher, address: DocAddress, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let document: TantivyDocument = searcher.doc(address)?;
        let bytes = document.get_first(self.fields.source).and_then(|source| source.as_bytes());
        read(str::from_utf8(bytes.context("a document in the index has no source")?)?)
    }
}

impl Index for Embedded {
    fn write(&self, records: &[Record]) -> Result<Vec<Refusal>> {
        let mut slot = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        // After an error the writer is dropped, which rolls back to the last commit.
        let mut writer = match slot.take() {
            Some(writer) => writer,
            None => {
                let writer = self.index.writer_with_num_threads(1, WRITER_BYTES)?;
                self.reader.reload()?;
                writer
            }
        };
        let mut versions = self.versions(records.iter().map(Record::id))?;
        let now = Time::now().millis();
        for record in records {
            match versions.get(record.id()) {
                Some(&stored) if stored > record.version() || stored == Record::DELETED => continue,
                Some(_) => drop(writer.delete_term(self.fields.id(record.id()))),
                None => {}
            }
            versions.insert(record.id(), record.version());
            writer.add_document(self.fields.document(record, now)?)?;
        }
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&FORMAT.to_string());
        commit.commit()?;
        self.reader.reload()?;
        *slot = Some(writer);
        Ok(Vec::new())
    }

    fn refresh(&self) -> Result<()> {
        Ok(self.reader.reload()?)
    }

    fn release(&self) {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn get(&self, id: &str) -> Result<Option<Tweet>> {
        Ok(self.first(&Query::AnyOf(Keyword::Id, vec![id.into()]), Sort::Newest, 1)?.pop())
    }

    fn deleted_among<'a>(&self, ids: &[&'a str]) -> Result<HashSet<&'a str>> {
        let versions = self.versions(ids.iter().copied())?;
        Ok(versions.into_iter().filter(|&(_, version)| version == Record::DELETED).map(|(id, _)| id).collect())
    }

    fn each_tombstone(&self, visit: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
        let searcher = self.reader.searcher();
        let mut addresses = Vec::from_iter(searcher.search(&self.fields.tombstones(), &DocSetCollector)?);
        addresses.sort_unstable();
        addresses.into_iter().try_for_each(|address| self.source(&searcher, address, |id| visit(id.into())))
    }

    fn count(&self, query: &Query) -> Result<u64> {
        Ok(self.reader.searcher().search(&self.fields.living(query), &Count)? as u64)
    }

    fn first(&self, query: &Query, sort: Sort, size: usize) -> Result<Vec<Tweet>> {
        let order = if sort.is_rising() { Order::Asc } else { Order::Desc };
        let by = |field| (SortByStaticFastValue::<i64>::for_field(paths::number(field)), order);
        let searcher = self.reader.searcher();
        let top = TopDocs::with_limit(size).order_by((by(sort.field()), by(Number::Tiebreak)));
        let hits = searcher.search(&self.fields.living(query), &top)?;
        // Fetching in the order of storage unpacks each block once.
        let mut places: Vec<_> = hits.into_iter().enumerate().map(|(rank, (_, address))| (address, rank)).collect();
        places.sort_unstable();
        let mut tweets = vec![Tweet::default(); places.len()];
        for (address, rank) in places {
            tweets[rank] = self.source(&searcher, address, |json| Ok(serde_json::from_str(json)?))?;
        }
        Ok(tweets)
    }

    fn each_group(
        &self,
        query: &Query,
        field: Keyword,
        numbers: Highest,
        visit: &mut dyn FnMut(&str, Group),
    ) -> Result<()> {
        let groups = groups::of(&self.reader.searcher(), &self.fields.living(query), field, numbers)?;
        groups.into_iter().for_each(|(key, group)| visit(&key, group));
        Ok(())
    }

    fn aggregate(&self, query: &Query, aggregations: Value) -> Result<Value> {
        let limits = AggregationLimitsGuard::new(Some(MAX_AGGREGATION_BYTES), None);
        let context = AggContextParams::new(limits, self.index.tokenizers().clone());
        let collector = AggregationCollector::from_aggs(serde_json::from_value(aggregations)?, context);
        Ok(serde_json::to_value(self.reader.searcher().search(&self.fields.living(query), &collector)?)?)
    }
}
