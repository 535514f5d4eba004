use std::io::{BufWriter, Write};

use anyhow::Result;
use serde::Serializer;
use shared_model::{Record, Tweet};

use crate::columns::{self, Column};
use crate::{delimited, parquet_file, xlsx};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Csv,
    Xlsx,
    Jsonl,
    Parquet,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Xlsx => "xlsx",
            Self::Jsonl => "jsonl",
            Self::Parquet => "parquet",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            Self::Jsonl => "application/x-ndjson",
            Self::Parquet => "application/vnd.apache.parquet",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Export {
    format: Format,
    chosen: Option<Vec<Column>>,
}

impl Export {
    /// A table has all columns, and JSON has whole records.
    pub fn of(format: Format) -> Self {
        Self { format, chosen: None }
    }

    /// Takes comma-separated names.
    pub fn with_columns(self, names: &str) -> Result<Self, String> {
        if self.format == Format::Parquet {
            return Err("Parquet always has the lake's columns".into());
        }
        Ok(Self { chosen: Some(columns::named(names)?), ..self })
    }

    pub fn write(&self, mut pages: impl Iterator<Item = Result<Vec<Tweet>>>, out: impl Write + Send) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let columns = self.chosen.as_deref().unwrap_or(&columns::ALL);
        match self.format {
            Format::Csv => delimited::write(columns, pages, &mut out)?,
            Format::Xlsx => xlsx::write(columns, pages, &mut out)?,
            Format::Jsonl => {
                pages.try_for_each(|page| page?.iter().try_for_each(|tweet| self.write_json_line(tweet, &mut out)))?
            }
            Format::Parquet => {
                let mut file = parquet_file::Writer::new(&mut out)?;
                pages.try_for_each(|page| file.append(&page?.into_iter().map(Record::Tweet).collect::<Vec<_>>()))?;
                file.finish()?;
            }
        }
        Ok(out.flush()?)
    }

    fn write_json_line(&self, tweet: &Tweet, mut out: impl Write) -> Result<()> {
        match &self.chosen {
            None => serde_json::to_writer(&mut out, tweet)?,
            Some(columns) => {
                let cells = columns.iter().filter_map(|column| Some((column.name, (column.read)(tweet)?)));
                serde_json::Serializer::new(&mut out).collect_map(cells)?;
            }
        }
        Ok(out.write_all(b"\n")?)
    }
}
