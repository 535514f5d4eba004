//! CSV in which no cell is a formula.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use shared_model::Tweet;

use crate::columns::{Cell, Column};

/// A spreadsheet would run it. Leading apostrophes are skipped, so that [`unguard`] knows which one is ours.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn guard(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// A CSV cell as it was before an export made it safe for spreadsheets.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

pub(crate) fn write(
    columns: &[Column],
    pages: impl Iterator<Item = Result<Vec<Tweet>>>,
    out: impl Write,
) -> Result<()> {
    // All text is quoted, since a spreadsheet that splits on semicolons would otherwise find new cells inside it.
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder.quote_style(csv::QuoteStyle::Never).buffer_capacity(1 << 16).from_writer(out);
    writer.write_record(columns.iter().map(|column| column.name))?;
    let mut writer = builder
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(writer.into_inner().map_err(|error| error.into_error())?);
    for page in pages {
        for tweet in page? {
            for column in columns {
                match (column.read)(&tweet) {
                    Some(Cell::Text(text)) => writer.write_field(guard(&text).as_bytes()),
                    Some(Cell::Count(count)) => writer.write_field(count.to_string()),
                    Some(Cell::Decimal(number)) => writer.write_field(number.to_string()),
                    Some(Cell::Time(time)) => writer.write_field(time.to_string()),
                    Some(Cell::Flag(flag)) => writer.write_field(flag.to_string()),
                    None => writer.write_field(""),
                }?;
            }
            writer.write_record(None::<&str>)?;
        }
    }
    Ok(writer.flush()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_guarded_cell_is_no_formula_and_reads_back(text in "['=+@ \ta-]{0,5}") {
            let guarded = guard(&text);
            prop_assert!(!guarded.trim_start().starts_with(['=', '+', '-', '@']));
            prop_assert_eq!(unguard(&guarded), &text);
        }
    }
}
