//! The values in cells: ids, counts, flags and lists.

use shared_model::Time;

use crate::item::{X_EPOCH_MILLIS, is_row_number, time_in_x_id};
use crate::platforms::{bluesky, x};

const OUR_PREFIXES: [&str; 4] = ["bsky:", "masto:", "hash:", "demo:"];

/// The cell without its padding, unless it is one of the ways of saying that there is no value.
pub fn filled(cell: &str) -> Option<&str> {
    Some(cell.trim()).filter(|cell| {
        !matches!(
            *cell,
            "" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan" | "NaT" | "null" | "NULL" | "None" | "-" | "[]"
        )
    })
}

#[derive(Debug, PartialEq)]
pub enum Id {
    /// It cannot be anything but a post's id.
    Sure(String),
    /// A small number: an X id from before November 2010, or else a row number.
    Early(String),
    /// A spreadsheet has rounded it.
    Damaged,
}

impl Id {
    pub fn parse(cell: &str) -> Option<Self> {
        if let Some(id) = x::id_in_link(cell).map(String::from).or_else(|| bluesky::id_of_uri(cell)) {
            return Some(Self::Sure(id));
        }
        if OUR_PREFIXES.iter().any(|prefix| cell.starts_with(prefix)) && shared_model::is_valid_id(cell) {
            return Some(Self::Sure(cell.into()));
        }
        // People and tools wrap ids to keep spreadsheets from rounding them.
        let digits = cell.trim_start_matches(['x', '\'', '=', '"']).trim_end_matches(['"', '\'']);
        // A whole number that no float can hold has not been through one, whatever follows its point.
        let has_all_digits = |whole: &&str| whole.parse::<i64>().is_ok_and(|id| id < 1 << 53 || id as f64 as i64 != id);
        let digits = digits.strip_suffix(".0").filter(has_all_digits).unwrap_or(digits);
        let Ok(number @ 1..) = digits.parse::<i64>() else {
            return digits.replace(',', ".").parse::<f64>().is_ok_and(|number| number > 1e14).then_some(Self::Damaged);
        };
        // Spreadsheets keep 15 digits. A true id's last 12 bits count posts within one millisecond, so they are low.
        let zeros = digits.len() - digits.trim_end_matches('0').len();
        let is_rounded = digits.len() > 15 && (zeros >= 7 || (zeros >= digits.len() - 15 && number & 0xfff >= 64));
        Some(match time_in_x_id(digits) {
            Some(_) if is_rounded => Self::Damaged,
            Some(_) => Self::Sure(number.to_string()),
            None => Self::Early(number.to_string()),
        })
    }

    /// The id, if it is one for a post of that time.
    pub fn confirmed(self, created_at: Option<Time>) -> Option<String> {
        match self {
            Self::Sure(id) => Some(id),
            Self::Early(id)
                if !is_row_number(&id)
                    && created_at.is_some_and(|time| time.millis() < X_EPOCH_MILLIS + 86_400_000) =>
            {
                Some(id)
            }
            Self::Early(_) | Self::Damaged => None,
        }
    }
}

/// Such as `1234`, `1234.0`, `1,234`, `1.234`, `1 234` or `12.3K`. A count is whole, which settles what a dot means.
pub fn count(cell: &str) -> Option<u64> {
    if let Ok(count) = cell.parse() {
        return Some(count);
    }
    let cell = &shared_model::words::fold(cell);
    let scaled = [('k', 1e3), ('m', 1e6), ('b', 1e9)]
        .into_iter()
        .find_map(|(unit, scale)| Some((cell.strip_suffix(unit)?, scale)));
    let groups: Vec<&str> = cell.trim_start_matches(['\'', '+']).split([',', '.', ' ', '\'', '’']).collect();
    let whole = match &groups[..] {
        [whole @ .., fraction]
            if !whole.is_empty() && fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0') =>
        {
            whole
        }
        all => all,
    };
    if scaled.is_none()
        && whole.last().is_some_and(|last| whole.len() == 1 || last.len() == 3)
        && let Ok(count) = whole.concat().parse()
    {
        return Some(count);
    }
    let (number, scale) = scaled.unwrap_or((cell, 1.0));
    decimal(number.trim()).map(|number| number * scale).filter(|&count| count >= 0.0).map(|count| count.round() as u64)
}

pub fn decimal(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}

pub fn flag(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "t" | "1" | "1.0" | "yes" | "y" | "wahr" | "vrai" => Some(true),
        "false" | "f" | "0" | "0.0" | "no" | "n" | "falsch" | "faux" => Some(false),
        _ => None,
    }
}

/// Such as `['a', 'b']`, `a|b`, `a ; b` or `a b`. A list of objects gives nothing.
pub fn list(cell: &str) -> Vec<String> {
    // R writes `c("a", "b")`.
    let cell = cell.strip_prefix("c(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(cell);
    let (is_quoted, has_links) = (cell.starts_with(['[', '"', '\'']), cell.contains("://"));
    let is_separator = |c: char| match c {
        '"' | '\'' | '[' | ']' => is_quoted,
        ',' | ';' => !has_links,
        _ => c == '|' || c.is_whitespace(),
    };
    let items = cell.split(is_separator).map(|item| item.trim_matches([',', ';'])).filter(|item| !item.is_empty());
    if cell.contains(['{', '\\']) { Vec::new() } else { items.map(String::from).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_in_every_usual_spelling() {
        for cell in [
            "1234",
            "1234.0",
            "1,234",
            "1.234",
            "1 234",
            "1,234.00",
            "1.234,00",
            "1.234K",
            "１２３４",
            "1\u{a0}234",
            "1.234E+03",
        ] {
            assert_eq!(count(cell), Some(1234), "{cell}");
        }
        assert_eq!(["12.3K", "2M", "many", "-1"].map(count), [Some(12_300), Some(2_000_000), None, None]);
    }

    #[test]
    fn only_a_true_id_is_an_id() {
        let sure = || Some(Id::Sure("1011038477889175553".into()));
        for cell in [
            "1011038477889175553",
            "x1011038477889175553",
            "1011038477889175553.0",
            "=\"1011038477889175553\"",
            "https://twitter.com/a/status/1011038477889175553?s=1",
        ] {
            assert_eq!(Id::parse(cell), sure(), "{cell}");
        }
        for cell in ["1.20E+18", "1,2E+18", "1011038477889170000", "1200000000000000000", "1011038477889175552.0"] {
            assert_eq!(Id::parse(cell), Some(Id::Damaged), "{cell}");
        }
        let in_2009 = "2009-04-07T00:00:00Z".parse().ok();
        assert_eq!(Id::parse("1467810369").unwrap().confirmed(in_2009).as_deref(), Some("1467810369"));
        assert_eq!(Id::parse("1467810369").unwrap().confirmed(Some(Time::now())), None);
        assert_eq!(Id::parse("17").unwrap().confirmed(in_2009), None);
    }
}
