//! Finds the rows that count: each tombstone once, and the latest copy of each tweet that is not deleted.
//! `deploy/lake/view.sql` states the same rule in SQL.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use futures::{StreamExt, TryStreamExt};
use object_store::ObjectMeta;
use object_store::buffered::BufReader;
use parquet::arrow::{ParquetRecordBatchStreamBuilder, ProjectionMask};
use runtime::block_on;
use serde::Deserialize;
use shared_model::{Kind, Record, Referenced, Time, Tweet};

use super::{DELETIONS, INCOMING, Lake, TWEETS};
use crate::parquet_file::json_lines;

const KEY_COLUMNS: [&str; 8] =
    ["id", "type", "kind", "truncated", "created_at", "observed_at", "written_at", "referenced.id"];

/// Where compaction puts a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Deletions,
    /// The year and month in UTC, if the tweet is dated.
    Month(Option<(i16, i8)>),
}

impl Home {
    pub fn folder(self) -> String {
        match self {
            Self::Deletions => DELETIONS.into(),
            Self::Month(Some((year, month))) => format!("{TWEETS}/month={year}-{month:02}"),
            Self::Month(None) => format!("{TWEETS}/month=unknown"),
        }
    }
}

pub struct Surveyed {
    pub file: ObjectMeta,
    /// For each row, its home if it counts.
    pub homes: Vec<Option<Home>>,
}

#[derive(Deserialize)]
struct Keys {
    id: Box<str>,
    #[serde(rename = "type")]
    record_type: String,
    #[serde(default)]
    kind: Kind,
    #[serde(default)]
    truncated: bool,
    created_at: Option<Time>,
    observed_at: Time,
    written_at: String,
    referenced: Option<Referenced>,
}

struct Copy {
    /// The version, the time of writing, then the file: identical copies are left by a compaction that was killed.
    rank: (u64, i64, u32),
    row: u32,
    home: Home,
    repost_of: Option<Box<str>>,
}

impl Lake {
    /// Oldest first.
    pub(super) fn files(&self) -> Result<Vec<ObjectMeta>> {
        let mut files = Vec::new();
        for folder in [INCOMING, TWEETS, DELETIONS] {
            files.extend(block_on(self.objects.list(Some(&folder.into())).try_collect::<Vec<_>>())?);
        }
        files.retain(|file| file.location.extension() == Some("parquet"));
        files.sort_by(|a, b| a.location.filename().cmp(&b.location.filename()));
        Ok(files)
    }

    /// Reads all columns, or only those named.
    pub(super) fn each_batch(
        &self,
        file: &ObjectMeta,
        only: Option<&[&str]>,
        mut visit: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let failed = || format!("cannot read {} in the lake", file.location);
        let reader = BufReader::with_capacity(self.objects.clone(), file, 1 << 18);
        let builder = block_on(ParquetRecordBatchStreamBuilder::new(reader)).with_context(failed)?;
        let mask = only.map_or_else(ProjectionMask::all, |names| {
            ProjectionMask::columns(builder.parquet_schema(), names.iter().copied())
        });
        let mut batches = builder.with_projection(mask).with_batch_size(4096).build()?;
        while let Some(batch) = block_on(batches.next()) {
            visit(batch.with_context(failed)?)?;
        }
        Ok(())
    }

    pub(super) fn survey(&self, files: Vec<ObjectMeta>) -> Result<Vec<Surveyed>> {
        let mut latest: HashMap<Box<str>, Copy> = HashMap::new();
        let mut surveyed = Vec::new();
        for (number, file) in (0..).zip(files) {
            let mut rows = 0;
            self.each_batch(&file, Some(&KEY_COLUMNS), |batch| {
                for line in json_lines(&batch)?.lines() {
                    let (id, copy) = serde_json::from_str::<Keys>(line)?.into_copy(number, rows)?;
                    rows += 1;
                    match latest.entry(id) {
                        Entry::Occupied(best) if best.get().rank > copy.rank => {}
                        entry => drop(entry.insert_entry(copy)),
                    }
                }
                Ok(())
            })?;
            surveyed.push(Surveyed { file, homes: vec![None; rows as usize] });
        }
        let is_deleted = |id: &str| latest.get(id).is_some_and(|copy| copy.home == Home::Deletions);
        for copy in latest.values().filter(|copy| !copy.repost_of.as_deref().is_some_and(is_deleted)) {
            surveyed[copy.rank.2 as usize].homes[copy.row as usize] = Some(copy.home);
        }
        Ok(surveyed)
    }
}

impl Keys {
    fn into_copy(self, file: u32, row: u32) -> Result<(Box<str>, Copy)> {
        let Self { kind, truncated, observed_at, referenced, .. } = self;
        let tweet = Tweet { kind, truncated, observed_at, referenced, ..Tweet::default() };
        let day = self.created_at.map(|time| jiff::tz::Offset::UTC.to_datetime(time.timestamp()));
        let (version, home) = match self.record_type.as_str() {
            "delete" => (Record::DELETED, Home::Deletions),
            _ => (tweet.version(), Home::Month(day.map(|day| (day.year(), day.month())))),
        };
        let rank = (version, self.written_at.parse::<jiff::Timestamp>()?.as_microsecond(), file);
        Ok((self.id, Copy { rank, row, home, repost_of: tweet.repost_of().map(Box::from) }))
    }
}
