//! CSV, with any usual separator.

use std::io::{self, Read};

use anyhow::Result;
use csv::{ByteRecord, ReaderBuilder};

use super::{FileOptions, MAX_COLUMNS, MAX_RECORD_BYTES, NOT_UTF8, Out, TOO_LARGE};
use crate::item::Item;
use crate::table::layout::Override;
use crate::table::{Header, Rows};

const SEPARATORS: [u8; 4] = *b"|;\t,";

pub struct Table {
    separator: u8,
    header: Header,
    /// Typed with spaces around its separators, which are then no part of the cells.
    is_padded: bool,
}

fn reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(input)
}

fn first_rows(start: &str, separator: u8) -> Vec<Vec<String>> {
    let rows = reader(separator, start.as_bytes()).into_records().take(Header::SEARCHED_ROWS).flatten();
    rows.map(|row| row.iter().map(String::from).collect()).collect()
}

/// Whether the lines have the same number of cells, as lines of prose seldom do.
pub fn looks_tabular(start: &str) -> bool {
    SEPARATORS.into_iter().any(|separator| {
        let rows = first_rows(start, separator);
        let is_prose = separator != b'\t' && rows.iter().flat_map(|row| &row[1..]).all(|cell| cell.starts_with(' '));
        rows.len() >= 2 && rows[0].len() >= 2 && rows.iter().all(|row| row.len() == rows[0].len()) && !is_prose
    })
}

impl Table {
    /// Takes the separator under which the most column names are known.
    pub fn find(start: &str, overrides: &[Override]) -> Option<Self> {
        let tables = SEPARATORS.into_iter().filter_map(|separator| {
            let header = Header::find(&first_rows(start, separator), overrides)?;
            let is_padded = header.names.len() > 1 && header.names[1..].iter().all(|name| name.starts_with(' '));
            Some(Self { separator, header, is_padded })
        });
        tables.max_by_key(|table| (table.header.layout.known_meanings(), table.header.names.len()))
    }

    pub fn read(&self, input: impl Read, options: &FileOptions, out: &mut Out) -> Result<()> {
        self.header.check(&options.column)?;
        let mut reader = reader(self.separator, Recorded { input, bytes: Vec::new(), start: 0 });
        let (mut rows, mut record) = (Rows::new(options), ByteRecord::new());
        let (mut next_line, mut position, mut after_return) = (1, 0, false);
        for number in 0.. {
            if !reader.read_byte_record(&mut record).map_err(|error| anyhow::anyhow!("line {next_line}: {error}"))? {
                break;
            }
            let length = reader.position().byte() - std::mem::replace(&mut position, reader.position().byte());
            let raw = reader.get_mut().take_row(length as usize);
            let blank = raw.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            let line = next_line + line_ends(&raw[..blank], after_return);
            next_line += line_ends(raw, after_return);
            after_return = raw.ends_with(b"\r");
            if number < self.header.rows {
                continue;
            }
            if let Some(unquoted) = self.unquoted_rows(&raw[blank..]) {
                (line..)
                    .zip(unquoted)
                    .try_for_each(|(line, cells)| rows.push_under(&self.header, line, &cells, out))?;
                continue;
            }
            match self.cells(&record, &raw[blank..]) {
                Ok(cells) => rows.push_under(&self.header, line, &cells, out)?,
                Err(reason) => out.item(line, Item::Rejected(reason))?,
            }
        }
        rows.finish()
    }

    /// Many writers of tabs quote nothing, so a post that begins with a quote seems to run on over the next rows.
    /// Those each have the header's number of tabs, as the lines of one cell do not.
    fn unquoted_rows<'a>(&self, raw: &'a [u8]) -> Option<Vec<Vec<&'a str>>> {
        let columns = self.header.names.len();
        if self.separator != b'\t' || columns == 1 {
            return None;
        }
        let lines = str::from_utf8(raw).ok()?.trim_end_matches(['\r', '\n']).lines();
        lines.clone().nth(1)?;
        lines
            .map(|line| Some(line.splitn(columns + 1, '\t').collect::<Vec<_>>()).filter(|cells| cells.len() == columns))
            .collect()
    }

    /// The parser accepts anything, so the row's raw text must show what it would misread.
    fn cells<'a>(&self, record: &'a ByteRecord, raw: &'a [u8]) -> Result<Vec<&'a str>, String> {
        if record.len() > MAX_COLUMNS {
            return Err(format!("the row is over the limit of {MAX_COLUMNS} cells"));
        }
        let raw = str::from_utf8(raw).map_err(|_| NOT_UTF8)?.trim_end_matches(['\r', '\n']);
        let mut cells: Vec<&str> = record.iter().map(|cell| str::from_utf8(cell).unwrap_or_default()).collect();
        let columns = self.header.names.len();
        if columns == 1 && cells.len() > 1 {
            return Ok(vec![raw]);
        }
        let mut rest = raw;
        for cell in &mut cells {
            let (written, after) = split_cell(rest, char::from(self.separator));
            rest = after;
            let is_quoted = written.len() > 1
                && written.starts_with('"')
                && written.ends_with('"')
                && written.len() == cell.len() + 2 + cell.matches('"').count();
            if written.starts_with('"') && !is_quoted {
                if written.contains(['\n', '\r']) {
                    return Err(format!(
                        "a quote is not closed, so the row runs on for {} lines",
                        written.lines().count()
                    ));
                }
                // Such as `"Yes" she said`, from a writer that quotes nothing.
                *cell = written;
            } else if let Some(inner) = written
                .trim_start()
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
                .filter(|_| written.starts_with(' '))
            {
                *cell = inner;
            }
            *cell = tables::unguard(if self.is_padded && *cell == written { cell.trim() } else { cell });
        }
        if cells.iter().skip(columns).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "the row has {} cells, and the header has {columns}; put quotes around text that holds the separator",
                cells.len()
            ));
        }
        Ok(cells)
    }
}

/// The first cell as it was written, and what follows its separator.
fn split_cell(row: &str, separator: char) -> (&str, &str) {
    let mut unquoted_from = 0;
    while row[unquoted_from..].starts_with('"') {
        let Some(closing) = row[unquoted_from + 1..].find('"') else { return (row, "") };
        unquoted_from += closing + 2;
    }
    row[unquoted_from..]
        .find(separator)
        .map_or((row, ""), |end| (&row[..unquoted_from + end], &row[unquoted_from + end + 1..]))
}

/// The parser ends a row at the CR of a CRLF, so the LF may begin the next.
fn line_ends(raw: &[u8], after_return: bool) -> u64 {
    let is_end = |&at: &usize| raw[at] == b'\r' || !if at == 0 { after_return } else { raw[at - 1] == b'\r' };
    memchr::memchr2_iter(b'\r', b'\n', raw).filter(is_end).count() as u64
}

/// Keeps the bytes that the parser has read until their row is taken, which also bounds a row's size.
struct Recorded<R> {
    input: R,
    bytes: Vec<u8>,
    start: usize,
}

impl<R> Recorded<R> {
    fn take_row(&mut self, length: usize) -> &[u8] {
        self.start += length;
        &self.bytes[self.start - length..self.start]
    }
}

impl<R: Read> Read for Recorded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.start));
        if self.bytes.len() > MAX_RECORD_BYTES {
            return Err(io::Error::other(format!(
                "{TOO_LARGE}, or a quote is not closed; the rest of the file was not read"
            )));
        }
        let count = self.input.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
