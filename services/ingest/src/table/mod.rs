//! Tables and flat JSON. They share one list of column names, so there is no reader for each tool that writes them.

pub mod dates;
pub mod layout;
pub mod names;
mod row;
mod values;

use std::rc::Rc;

use anyhow::{Result, bail};
use serde_json_borrow::Value;

use crate::files::{FileOptions, Out};
use crate::item::Item;
use crate::platforms::json::Json;
use dates::DayOrder;
use layout::{Layout, Override};
use names::Meaning;
use row::Row;

/// How much of a file may wait for a row that settles the order of day and month.
const MAX_HELD_BYTES: usize = 64 << 20;
const FLAT_DEPTH: usize = 3;

/// The row that names the columns, among the first of a table. Titles and notes may stand above it.
pub struct Header {
    pub layout: Rc<Layout>,
    pub names: Vec<String>,
    /// How many rows come before the first post.
    pub rows: usize,
}

impl Header {
    pub const SEARCHED_ROWS: usize = 30;

    pub fn find(rows: &[Vec<String>], overrides: &[Override]) -> Option<Self> {
        let header =
            |names: Vec<String>, rows, overrides| Self { layout: Rc::new(Layout::of(&names, overrides)), names, rows };
        let named: Vec<_> = overrides.iter().filter(|given| given.number().is_none()).cloned().collect();
        let text_is_numbered = overrides.iter().any(|given| given.meaning == Meaning::Text && given.number().is_some());
        let score = |row: &Vec<String>| {
            let layout = Layout::of(row, &named);
            let is_header = layout.has_text() || (text_is_numbered && layout.known_meanings() > 0);
            // A title such as "Tweets" is a known name too, but the header below it has more cells.
            let is_short = row.iter().all(|cell| cell.len() < 200 && !cell.contains("://"));
            (is_header && is_short)
                .then(|| (layout.known_meanings(), row.iter().filter(|cell| !cell.is_empty()).count()))
        };
        let best = rows
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(at, row)| Some((score(row)?, at)))
            .max_by_key(|(score, _)| *score);
        let first = rows.iter().find(|row| row.iter().any(|cell| !cell.trim().is_empty()))?;
        let is_sentiment140 =
            first.len() == 6 && matches!(first[0].as_str(), "0" | "2" | "4") && dates::parse(&first[2]).is_some();
        // A word in a cell further down is no header, unless only titles stand above it.
        let is_below_titles = |&((known, filled), at): &((usize, usize), usize)| {
            known > 1 || rows[..at].iter().all(|row| row.iter().filter(|cell| !cell.is_empty()).count() < filled)
        };
        // Nor is a line of prose such as "call, text, or write", below which the lines have no cells.
        let has_rows_below = |&(_, at): &(_, usize)| {
            let is_padded = rows[at].iter().any(|name| name.starts_with(' '));
            let with_cells = rows[at + 1..].iter().filter(|row| row.len() > 1).count();
            !is_padded || (with_cells > 0 && 2 * with_cells >= rows.len() - at - 1)
        };
        match best.filter(is_below_titles).filter(has_rows_below) {
            Some((_, at)) => Some(header(rows[at].clone(), at + 1, overrides)),
            None if is_sentiment140 => Some(header(layout::SENTIMENT140.map(String::from).into(), 0, overrides)),
            None if text_is_numbered => {
                Some(header(vec![String::new(); rows.iter().map(Vec::len).max()?], 0, overrides))
            }
            None => None,
        }
    }

    /// Fails if `--column` names a column that is not there.
    pub fn check(&self, overrides: &[Override]) -> Result<()> {
        match overrides.iter().find(|given| given.place_in(&self.names).is_none()) {
            Some(given) => {
                bail!("--column: there is no column {:?}; the columns are {:.300}", given.column, self.names.join(", "))
            }
            None => Ok(()),
        }
    }
}

pub const NO_HEADER: &str = "no column has a name that we know for the text; say which it is with --column text=NAME, or with \
                             --column text=NUMBER if there is no header";

/// The rows of one file. It settles once, for all of them, whether the day or the month comes first.
pub struct Rows<'a> {
    options: &'a FileOptions,
    order: Option<DayOrder>,
    held: Vec<(u64, Rc<Layout>, Vec<String>)>,
    held_bytes: usize,
    has_warned: bool,
    /// The keys of the last flat JSON record, and their layout.
    flat: Option<(Vec<String>, Rc<Layout>)>,
    /// What `--column` names, and no flat record has had so far.
    unmet: Vec<&'a Override>,
}

impl<'a> Rows<'a> {
    pub fn new(options: &'a FileOptions) -> Self {
        let (order, unmet) = (options.day_order(), options.column.iter().collect());
        Self { options, order, held: Vec::new(), held_bytes: 0, has_warned: false, flat: None, unmet }
    }

    pub fn push_under(&mut self, header: &Header, line: u64, cells: &[&str], out: &mut Out) -> Result<()> {
        // Files that were joined end to end repeat their header.
        if cells.iter().all(|cell| cell.trim().is_empty()) || (header.names.len() > 1 && cells.iter().eq(&header.names))
        {
            return Ok(());
        }
        self.push(&header.layout, line, cells, out)
    }

    pub fn push_flat(&mut self, line: u64, record: Json, out: &mut Out) -> Result<()> {
        let (mut names, mut cells) = (Vec::new(), Vec::new());
        match record.str() {
            Some(text) => (names, cells) = (vec!["text".into()], vec![text.into()]),
            None => flatten(record.0, "", FLAT_DEPTH, &mut names, &mut cells),
        }
        let (names, layout) = match self.flat.take() {
            Some(last) if last.0 == names => last,
            _ => (names.clone(), Rc::new(Layout { is_flat: true, ..Layout::of(&names, &self.options.column) })),
        };
        self.unmet.retain(|given| given.place_in(&names).is_none());
        let pushed = match layout.has_text() {
            true => self.push(&layout, line, &cells.iter().map(|cell| cell.as_ref()).collect::<Vec<_>>(), out),
            false => out.item(
                line,
                Item::rejected("it is of no format that we know, and has no text; give one record for each post, with a `text` key or --column text=KEY"),
            ),
        };
        self.flat = Some((names, layout));
        pushed
    }

    fn push(&mut self, layout: &Rc<Layout>, line: u64, cells: &[&str], out: &mut Out) -> Result<()> {
        let row = Row { layout, cells };
        let clues = row.clues();
        if clues.has_damaged_id && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(
                "{}:{line}: a spreadsheet has rounded the ids, so these posts get ids made from author, time and text",
                out.name
            );
        }
        self.order = self.order.or(clues.day_order());
        if self.order.is_none() && (clues.needs_day_order() || !self.held.is_empty()) {
            self.held_bytes += cells.iter().map(|cell| cell.len() + 32).sum::<usize>();
            self.held.push((line, layout.clone(), cells.iter().map(|&cell| cell.into()).collect()));
            return if self.held_bytes > MAX_HELD_BYTES { self.check_order() } else { Ok(()) };
        }
        for (line, layout, cells) in std::mem::take(&mut self.held) {
            let row = Row { layout: &layout, cells: &cells.iter().map(String::as_str).collect::<Vec<_>>() };
            out.item(line, row.into_item(row.clues(), self.order, self.options.timezone.as_ref()))?;
        }
        out.item(line, row.into_item(clues, self.order, self.options.timezone.as_ref()))
    }

    pub fn finish(&self) -> Result<()> {
        self.check_order()?;
        if let (Some((names, _)), Some(given)) = (&self.flat, self.unmet.first()) {
            bail!("--column: no record has the key {:?}; the last has {:.300}", given.column, names.join(", "));
        }
        Ok(())
    }

    /// Fails if rows still wait for the order of day and month.
    fn check_order(&self) -> Result<()> {
        let Some((line, layout, cells)) = self.held.first() else { return Ok(()) };
        let row = Row { layout, cells: &cells.iter().map(String::as_str).collect::<Vec<_>>() };
        let date = row.cell(Meaning::CreatedAt).unwrap_or_default();
        bail!(
            "the date {date:?} on line {line} could have its day or its month first; say which with --day-first or --month-first"
        )
    }
}

/// Nested keys become dotted names, and a list of plain values becomes one cell.
fn flatten<'v>(
    value: &'v Value,
    prefix: &str,
    depth: usize,
    names: &mut Vec<String>,
    cells: &mut Vec<std::borrow::Cow<'v, str>>,
) {
    for (key, value) in value.iter_object().into_iter().flatten() {
        let name = match (prefix, key.starts_with('$')) {
            ("", _) => key.into(),
            // MongoDB wraps a value as {"$date": ...}.
            (_, true) => prefix.into(),
            _ => format!("{prefix}.{key}"),
        };
        let cell = match value {
            Value::Object(_) if depth > 1 && name.len() < 100 => {
                flatten(value, &name, depth - 1, names, cells);
                continue;
            }
            Value::Object(_) => continue,
            Value::Null => "".into(),
            Value::Str(text) => text.as_ref().into(),
            Value::Array(items) => items
                .iter()
                .filter_map(|item| item.as_str().map(String::from).or(item.as_f64().map(|n| n.to_string())))
                .collect::<Vec<_>>()
                .join("|")
                .into(),
            // A float is written with its exponent, so that a rounded id shows as one.
            Value::Number(number) if number.is_f64() && number.as_f64().is_some_and(|n| n > 1e14) => {
                format!("{:e}", number.as_f64().unwrap_or(0.0)).into()
            }
            Value::Number(number) => number.to_string().into(),
            Value::Bool(flag) => flag.to_string().into(),
        };
        names.push(name);
        cells.push(cell);
    }
}
