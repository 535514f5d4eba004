//! Excel workbooks. Text is written as text, so no post is a formula and no id is rounded.

use std::io::Write;

use anyhow::Result;
use rust_xlsxwriter::{Format, Workbook, Worksheet};
use shared_model::{Time, Tweet};

use crate::columns::{Cell, Column};

/// Excel's limits.
const ROWS_BELOW_HEADER: u32 = 1_048_575;
const CELL_CHARS: usize = 32_767;

/// Excel counts days, and 1970 begins on this one.
fn serial_date(time: Time) -> f64 {
    25_569.0 + time.millis() as f64 / 86_400_000.0
}

pub(crate) fn write(
    columns: &[Column],
    pages: impl Iterator<Item = Result<Vec<Tweet>>>,
    out: impl Write + Send,
) -> Result<()> {
    write_sheets_of(ROWS_BELOW_HEADER, columns, pages, out)
}

fn write_sheets_of(
    rows: u32,
    columns: &[Column],
    pages: impl Iterator<Item = Result<Vec<Tweet>>>,
    out: impl Write + Send,
) -> Result<()> {
    let (mut workbook, date) = (Workbook::new(), Format::new().set_num_format("yyyy-mm-dd hh:mm:ss"));
    workbook.use_zip_large_file(true);
    let (mut sheet, mut row) = (add_sheet(&mut workbook, columns)?, 0);
    for page in pages {
        for tweet in page? {
            if row == rows {
                (sheet, row) = (add_sheet(&mut workbook, columns)?, 0);
            }
            row += 1;
            for (at, column) in (0..).zip(columns) {
                match (column.read)(&tweet) {
                    Some(Cell::Text(text)) => sheet.write_string(row, at, fitted(&text)),
                    Some(Cell::Count(count)) => sheet.write_number(row, at, count as f64),
                    Some(Cell::Decimal(number)) => sheet.write_number(row, at, number),
                    Some(Cell::Time(time)) => sheet.write_number_with_format(row, at, serial_date(time), &date),
                    Some(Cell::Flag(flag)) => sheet.write_boolean(row, at, flag),
                    None => continue,
                }?;
            }
        }
    }
    Ok(workbook.save_to_writer(out)?)
}

fn add_sheet<'a>(workbook: &'a mut Workbook, columns: &[Column]) -> Result<&'a mut Worksheet> {
    let number = workbook.worksheets().len() + 1;
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    sheet.set_name(if number == 1 { "Tweets".into() } else { format!("Tweets {number}") })?.set_freeze_panes(1, 0)?;
    for (at, column) in (0..).zip(columns) {
        sheet.set_column_width(at, if column.name == "text" { 80 } else { 20 })?;
        sheet.write_string_with_format(0, at, column.name, &Format::new().set_bold())?;
    }
    Ok(sheet)
}

fn fitted(text: &str) -> String {
    let mut units = 0;
    let fits = |c: &char| {
        units += c.len_utf16();
        units < CELL_CHARS
    };
    let start: String =
        if text.len() < CELL_CHARS { return text.into() } else { text.chars().take_while(fits).collect() };
    if start.len() < text.len() { start + "…" } else { start }
}

#[cfg(test)]
mod tests {
    use calamine::{Data, Reader, Xlsx};

    use super::*;

    #[test]
    fn cells_keep_their_types_and_rows_overflow_to_another_sheet() {
        let created_at = "2027-01-02T12:00:00Z".parse().ok();
        let tweet = Tweet { id: "2139300667192250369".into(), text: "=1+1".into(), created_at, ..Tweet::default() };
        let mut file = Vec::new();
        let columns = crate::columns::named("id,text,created_at").unwrap();
        write_sheets_of(2, &columns, [Ok(vec![tweet; 3])].into_iter(), &mut file).unwrap();

        let mut workbook = Xlsx::new(std::io::Cursor::new(file)).unwrap();
        assert_eq!(workbook.sheet_names(), ["Tweets", "Tweets 2"]);
        assert!(workbook.worksheet_formula("Tweets").unwrap().is_empty());
        let second = workbook.worksheet_range("Tweets 2").unwrap();
        assert_eq!(second.height(), 2);
        assert_eq!(second[1][..2], [Data::String("2139300667192250369".into()), Data::String("=1+1".into())]);
        assert!(matches!(second[1][2], Data::DateTime(date) if date.as_f64() == 46_389.5));
    }
}
