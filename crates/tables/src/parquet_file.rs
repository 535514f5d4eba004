//! Records as Parquet rows. Tweets and deletions have one schema, in the lake and in exports.

use std::io::Write;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;
use serde::Serialize;
use shared_model::Record;

const ROW_GROUP_ROWS: usize = 65_536;

static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
    use DataType::{Boolean, Float64, Int32, Int64, Utf8};
    let field = |(name, kind): (&str, DataType)| Field::new(name, kind, true);
    let group = |fields: Vec<(&str, DataType)>| DataType::Struct(fields.into_iter().map(field).collect());
    let list = |item| DataType::List(field(("element", item)).into());
    let time = || DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()));
    let columns = [
        ("id", Utf8),
        ("platform", Utf8),
        ("kind", Utf8),
        ("url", Utf8),
        ("created_at", time()),
        ("observed_at", time()),
        ("lang", Utf8),
        ("text", Utf8),
        ("truncated", Boolean),
        (
            "author",
            group(vec![
                ("id", Utf8),
                ("handle", Utf8),
                ("name", Utf8),
                ("followers", Int64),
                ("following", Int64),
                ("tweets", Int64),
                ("verified", Boolean),
            ]),
        ),
        ("referenced", group(vec![("id", Utf8), ("author_handle", Utf8), ("reposts", Int64)])),
        ("metrics", group(vec![("likes", Int64), ("reposts", Int64), ("replies", Int64), ("quotes", Int64)])),
        ("hashtags", list(Utf8)),
        ("mentions", list(Utf8)),
        ("urls", list(Utf8)),
        ("geo", group(vec![("lat", Float64), ("lon", Float64), ("place", Utf8), ("country", Utf8)])),
        ("sentiment", group(vec![("label", Utf8), ("score", Float64), ("confidence", Float64)])),
        ("entities", list(group(vec![("text", Utf8), ("type", Utf8), ("start", Int32), ("end", Int32)]))),
        ("terms", list(Utf8)),
        ("model", Utf8),
        ("type", Utf8),
        ("schema", Int32),
        ("written_at", time()),
    ];
    Arc::new(Schema::new(columns.map(field).to_vec()))
});

pub struct Writer<W: Write + Send>(ArrowWriter<W>);

impl<W: Write + Send> Writer<W> {
    pub fn new(out: W) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(5)?))
            .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
        Ok(Self(ArrowWriter::try_new(out, SCHEMA.clone(), Some(properties.build()))?))
    }

    pub fn append(&mut self, records: &[Record]) -> Result<()> {
        #[derive(Serialize)]
        struct Row<'a> {
            schema: u32,
            written_at: i64,
            #[serde(flatten)]
            record: &'a Record,
        }
        let rows: Vec<_> = (rising_micros(records.len())..)
            .zip(records)
            .map(|(written_at, record)| Row { schema: Record::SCHEMA, written_at, record })
            .collect();
        let mut decoder = arrow_json::ReaderBuilder::new(SCHEMA.clone()).build_decoder()?;
        decoder.serialize(&rows)?;
        decoder.flush()?.map_or(Ok(()), |batch| self.append_rows(&batch))
    }

    pub fn append_rows(&mut self, rows: &RecordBatch) -> Result<()> {
        Ok(self.0.write(rows)?)
    }

    pub fn rows(&self) -> usize {
        self.0.in_progress_rows()
            + self.0.flushed_row_groups().iter().map(|group| group.num_rows() as usize).sum::<usize>()
    }

    /// Of the file so far and of the rows that are not in it yet.
    pub fn memory(&self) -> usize {
        self.0.bytes_written() + self.0.memory_size()
    }

    pub fn finish(self) -> Result<W> {
        Ok(self.0.into_inner()?)
    }
}

/// Reserves a moment for each of `count` rows, so that of two copies of one version the later is known.
fn rising_micros(count: usize) -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    NEXT.fetch_max(jiff::Timestamp::now().as_microsecond(), Ordering::Relaxed);
    NEXT.fetch_add(count as i64, Ordering::Relaxed)
}

/// Each row as one line of JSON, in the form that it had on the topic.
pub fn json_lines(rows: &RecordBatch) -> Result<String> {
    let mut writer = arrow_json::LineDelimitedWriter::new(Vec::new());
    writer.write(rows)?;
    writer.finish()?;
    Ok(String::from_utf8(writer.into_inner())?)
}

/// Visits each row of an export, or of one file of a lake.
pub fn read(file: std::fs::File, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    let builder = parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder::try_new(file)?;
    let is_ours = ["schema", "type", "written_at"].iter().all(|name| builder.schema().column_with_name(name).is_some());
    anyhow::ensure!(is_ours, "only Parquet that Tweetpulse wrote is read; save this file as CSV or JSON lines");
    builder
        .build()?
        .try_for_each(|rows| json_lines(&rows?)?.lines().try_for_each(|line| visit(Record::decode(line.as_bytes())?)))
}
