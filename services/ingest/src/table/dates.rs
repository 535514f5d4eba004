//! Dates as people and their tools write them.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{self, Date};
use jiff::tz::{Offset, TimeZone};
use regex::Regex;
use shared_model::Time;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const FILLERS: [&str; 15] =
    ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "st", "nd", "rd", "th", "at", "of", "t", "on"];
/// Hours east of UTC. Names that several countries use for different zones, such as IST, are left out.
const ZONES: [(&str, i8); 27] = [
    ("Z", 0),
    ("UT", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("AKST", -9),
    ("AKDT", -8),
    ("HST", -10),
    ("BST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("MSK", 3),
    ("WIB", 7),
    ("SGT", 8),
    ("JST", 9),
    ("KST", 9),
    ("AEST", 10),
    ("AEDT", 11),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Day {
    Plain(Date),
    /// Such as 03/04/2021, read each way. One of them may be no date.
    Numeric {
        day_first: Option<Date>,
        month_first: Option<Date>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    Unstated,
    Fixed(Offset),
    /// A name that we do not know, or that could be several zones.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Written {
    pub day: Day,
    pub clock: Option<civil::Time>,
    pub zone: Zone,
}

impl Written {
    fn at(instant: Timestamp) -> Self {
        let utc = Offset::UTC.to_datetime(instant);
        Self { day: Day::Plain(utc.date()), clock: Some(utc.time()), zone: Zone::Fixed(Offset::UTC) }
    }

    pub fn date(&self, order: Option<DayOrder>) -> Option<Date> {
        match (self.day, order) {
            (Day::Plain(date), _) => Some(date),
            (Day::Numeric { day_first, .. }, Some(DayOrder::DayFirst)) => day_first,
            (Day::Numeric { month_first, .. }, Some(DayOrder::MonthFirst)) => month_first,
            (Day::Numeric { day_first, month_first }, None) => day_first.filter(|_| day_first == month_first),
        }
    }

    /// `zone` applies if none was written.
    pub fn instant(&self, date: Date, zone: &TimeZone) -> Option<Time> {
        let local = date.to_datetime(self.clock.unwrap_or_default());
        let instant =
            if let Zone::Fixed(offset) = self.zone { offset.to_timestamp(local) } else { zone.to_timestamp(local) };
        instant.ok().map(Time::from)
    }
}

/// A time in a platform's own format, where one without a zone is in UTC.
pub fn exact(text: &str) -> Option<Time> {
    let written = parse(text)?;
    written.instant(written.date(None)?, &TimeZone::UTC)
}

pub fn parse(text: &str) -> Option<Written> {
    // The spellings of the APIs come first, as they are most of what is read.
    if text.len() == 30
        && let Ok(instant) = Timestamp::strptime("%a %b %d %H:%M:%S %z %Y", text)
    {
        return Some(Written::at(instant));
    }
    if text.len() >= 19 && text.as_bytes()[4] == b'-' {
        if let (19, Ok(local)) = (text.len(), text.parse::<civil::DateTime>()) {
            return Some(Written { day: Day::Plain(local.date()), clock: Some(local.time()), zone: Zone::Unstated });
        }
        if let Ok(instant) = text.parse() {
            return Some(Written::at(instant));
        }
    }
    match text.parse::<f64>().or_else(|_| text.replacen(',', ".", 1).parse()) {
        // 1.61E+12 has lost the digits that mattered.
        Ok(number) => from_number(number).filter(|_| text.find(['e', 'E']).is_none_or(|digits| digits > 10)),
        Err(_) => spelled(text),
    }
}

fn from_number(number: f64) -> Option<Written> {
    let from_epoch = |millis: f64| Timestamp::from_millisecond(millis.round() as i64).ok().map(Written::at);
    match number {
        // A spreadsheet's count of days, from 1990 to 2119.
        32_874.0..80_000.0 => {
            Some(Written { zone: Zone::Unstated, ..from_epoch(((number - 25_569.0) * 86_400.0).round() * 1e3)? })
        }
        19_900_101.0..21_000_101.0 => {
            let day = date(number as i32 / 10_000, number as i32 / 100 % 100, number as i32 % 100)?;
            Some(Written { day: Day::Plain(day), clock: None, zone: Zone::Unstated })
        }
        0.0 => from_epoch(0.0),
        1e8..1e11 => from_epoch(number * 1e3),
        1e11..1e13 => from_epoch(number),
        1e14..1e17 => from_epoch(number / 1e3),
        1e17..1e19 => from_epoch(number / 1e6),
        _ => None,
    }
}

fn spelled(text: &str) -> Option<Written> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let clock = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]{1,9}))?)?\s*(?i:([ap])\.?m\b\.?)?";
        let zone =
            r"\s*(?:(?:GMT|UTC)?([+-])([0-9]{1,2}):?([0-9]{2})?\b(?:\s*\(.*\)|\s+[A-Z]{3,4}\b)?|([A-Z]{1,5})\b)?";
        Regex::new(&[clock, zone].concat()).expect("the pattern is valid")
    });
    let Some(found) = CLOCK.captures(text) else {
        return Some(Written { day: day(text.trim_end_matches(" UTC"))?, clock: None, zone: Zone::Unstated });
    };
    let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<i32>().ok()).unwrap_or(0);
    let hour = match found.get(5).map(|half| half.as_str()) {
        Some("p" | "P") => number(1) % 12 + 12,
        Some(_) => number(1) % 12,
        None => number(1),
    };
    let nanos = number(4) * 10_i32.pow(9 - found.get(4).map_or(0, |digits| digits.len() as u32));
    let clock = civil::Time::new(hour as i8, number(2) as i8, number(3) as i8, nanos).ok()?;
    let zone = match (found.get(6), found.get(9)) {
        (Some(sign), _) => Zone::Fixed(
            Offset::from_seconds((number(7) * 3600 + number(8) * 60) * if sign.as_str() == "-" { -1 } else { 1 })
                .ok()?,
        ),
        (_, Some(name)) => ZONES
            .iter()
            .find(|(known, _)| *known == name.as_str())
            .map_or(Zone::Unknown, |&(_, hours)| Zone::Fixed(Offset::constant(hours))),
        _ => Zone::Unstated,
    };
    let span = found.get(0)?.range();
    Some(Written { day: day(&format!("{} {}", &text[..span.start], &text[span.end..]))?, clock: Some(clock), zone })
}

fn day(text: &str) -> Option<Day> {
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
    let mut month = None;
    for word in text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()) {
        let start = word[..word.len().min(3)].to_ascii_lowercase();
        match MONTHS.iter().position(|name| *name == start) {
            Some(index) => month = Some(index as i32 + 1),
            None if FILLERS.contains(&start.as_str()) => {}
            None => return None,
        }
    }
    let value = |digits: &str| digits.parse::<i32>().ok();
    let year = |digits: &str| Some(value(digits)? + if digits.len() == 2 { 2000 } else { 0 });
    let plain = |y, m, d| date(year(y)?, m, value(d)?).map(Day::Plain);
    match (month, &numbers[..]) {
        (Some(m), &[y, d]) if y.len() == 4 => plain(y, m, d),
        (Some(m), &[d, y]) => plain(y, m, d),
        (None, &[y, m, d]) if y.len() == 4 => plain(y, value(m)?, d),
        // Nobody writes the month first with dots.
        (None, &[d, m, y]) if text.matches('.').count() >= 2 && value(m)? <= 12 => plain(y, value(m)?, d),
        (None, &[a, b, y]) => {
            let (day_first, month_first) = (date(year(y)?, value(b)?, value(a)?), date(year(y)?, value(a)?, value(b)?));
            day_first.or(month_first).map(|_| Day::Numeric { day_first, month_first })
        }
        _ => None,
    }
}

fn date(year: i32, month: i32, day: i32) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_spelling_gives_the_same_moment() {
        for text in [
            "2021-03-25T14:07:00.000Z",
            "2021-03-25 14:07:00+00:00",
            "2021-03-25 06:07:00 -0800",
            "2021-03-25 14:07:00",
            "2021/3/25 14:07",
            "Thu Mar 25 14:07:00 +0000 2021",
            "Thu Mar 25 07:07:00 PDT 2021",
            "Thu, 25 Mar 2021 14:07:00 GMT",
            "25.03.2021 14:07",
            "March 25th, 2021 at 2:07 p.m.",
            "Mar 25, 2021 · 2:07 PM UTC",
            "2:07 PM - 25 Mar 2021",
            "25-Mar-21 14:07",
            "2021-03-25T19:37+05:30",
            "Thu Mar 25 2021 15:07:00 GMT+0100 (Central European Time)",
            "1616681220",
            "1616681220.0",
            "1616681220000",
            "44280.5881944444",
        ] {
            assert_eq!(exact(text).map(|time| time.to_string()).as_deref(), Some("2021-03-25T14:07:00Z"), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_whole_date_is_not_read() {
        assert_eq!(
            ["yesterday", "14:07", "2021-13-01", "31/31/2021", "1.61E+12", "7", "03/04/2021"].map(exact),
            [None; 7]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_written_moment_reads_back(second in 1_000_000_000..2_000_000_000_i64, layout in 0..4_usize) {
            let layout = ["%d/%m/%Y %H:%M:%S", "%-d %B %Y, %-I:%M:%S %p", "%d-%m-%y %T", "%s"][layout];
            let written = parse(&Timestamp::from_second(second).unwrap().strftime(layout).to_string()).unwrap();
            let read = written.instant(written.date(Some(DayOrder::DayFirst)).unwrap(), &TimeZone::UTC);
            prop_assert_eq!(read, Time::from_millis(second * 1000));
        }
    }
}
