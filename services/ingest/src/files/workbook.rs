//! Excel workbooks. Every sheet that has a header is read.

use std::fs::File;
use std::io::{BufRead, BufReader};

use anyhow::{Result, bail, ensure};
use calamine::{DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::{FileOptions, MAX_COLUMNS, MAX_RECORD_BYTES, Out, TOO_LARGE};
use crate::table::{Header, NO_HEADER, Rows};

/// The table of a workbook's texts is held in memory.
const MAX_SHARED_TEXT_BYTES: u64 = 400 << 20;

pub fn read(mut zip: ZipArchive<File>, options: &FileOptions, out: &mut Out) -> Result<()> {
    check_sizes(&mut zip)?;
    let mut workbook = Xlsx::new(BufReader::new(zip.into_inner()))?;
    let mut rows = Rows::new(options);
    let (mut has_table, mut has_cells) = (false, false);
    for name in workbook.sheet_names() {
        let mut cells = match workbook.worksheet_cells_reader(&name) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => continue,
            cells => cells?,
        };
        let mut next = cells.next_cell()?;
        let mut next_row = || -> Result<Option<(u64, Vec<String>)>> {
            let Some(number) = next.as_ref().map(|cell| cell.get_position().0) else { return Ok(None) };
            let mut row = Vec::new();
            while let Some(cell) = next.take_if(|cell| cell.get_position().0 == number) {
                let column = (cell.get_position().1 as usize).min(MAX_COLUMNS);
                row.resize(row.len().max(column + 1), String::new());
                row[column] = text_of(cell.get_value());
                next = cells.next_cell()?;
            }
            Ok(Some((u64::from(number) + 1, row)))
        };
        let mut sheet = std::iter::from_fn(|| next_row().transpose());
        let (numbers, first): (Vec<_>, Vec<_>) = sheet.by_ref().take(Header::SEARCHED_ROWS).collect::<Result<_>>()?;
        has_cells |= !first.is_empty();
        let Some(header) = Header::find(&first, &options.column) else { continue };
        header.check(&options.column)?;
        has_table = true;
        for row in numbers.into_iter().zip(first).skip(header.rows).map(Ok).chain(sheet) {
            let (number, row) = row?;
            rows.push_under(&header, number, &row.iter().map(String::as_str).collect::<Vec<_>>(), out)?;
        }
    }
    ensure!(has_table || !has_cells, NO_HEADER);
    rows.finish()
}

/// A cell as a CSV file would have it.
fn text_of(cell: &DataRef) -> String {
    match cell {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Int(number) => number.to_string(),
        // Its last digits are lost, and the exponent shows that.
        DataRef::Float(number) if *number >= 1e15 => format!("{number:e}"),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let (date, clock) =
                (format!("{year}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}.{milli:03}"));
            match time.as_f64() {
                ..1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            }
        }
        _ => String::new(),
    }
}

/// The library holds each text whole, and a few kilobytes can unpack to gigabytes.
fn check_sizes(zip: &mut ZipArchive<File>) -> Result<()> {
    for index in 0..zip.len() {
        let part = zip.by_index(index)?;
        let name = part.name()?.to_lowercase();
        if part.size() <= MAX_RECORD_BYTES as u64 || !(name.ends_with(".xml") || name.ends_with(".rels")) {
            continue;
        }
        if !name.contains("worksheets/") && part.size() > MAX_SHARED_TEXT_BYTES {
            bail!("the workbook's text is over the limit of 400 MiB; save it as CSV");
        }
        let mut part = BufReader::with_capacity(1 << 16, part);
        let mut since_tag = 0;
        while let chunk @ [_, ..] = part.fill_buf()? {
            since_tag = if memchr::memchr(b'<', chunk).is_some() { 0 } else { since_tag + chunk.len() };
            ensure!(since_tag <= MAX_RECORD_BYTES, TOO_LARGE);
            let taken = chunk.len();
            part.consume(taken);
        }
    }
    Ok(())
}
