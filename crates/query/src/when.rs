//! Times as people type them in a filter.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// A zone by its name, such as `Europe/Paris`, or by its offset, such as `+05:30`.
pub fn time_zone(name: &str) -> Result<TimeZone, String> {
    // An unescaped plus in an address arrives as a space.
    let parsed = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name.replace(' ', "+"));
    let known = parsed.ok().filter(|zone| !zone.is_unknown());
    known.ok_or_else(|| format!("{name:?} is not a time zone; give one such as Europe/Paris or +05:30"))
}

/// Milliseconds for `now`, `now-15m`, a date, or a time with or without its offset.
pub(crate) fn instant(text: &str, zone: &TimeZone) -> Result<i64, String> {
    let found = match text.strip_prefix("now") {
        Some(shift) => relative(shift, zone),
        None => text.parse().or_else(|_| with_plus(text).parse()).ok().or_else(|| local(text, zone)),
    };
    let example = "such as 2027-01-02, 2027-01-02T10:00:00Z or now-15m";
    found.map(Timestamp::as_millisecond).ok_or_else(|| format!("{text:?} is not a time; give one {example}"))
}

fn with_plus(text: &str) -> String {
    text.rsplit_once(' ').map_or_else(String::new, |(time, offset)| format!("{time}+{offset}"))
}

fn local(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let civil = text.parse::<DateTime>().or_else(|_| text.parse::<Date>().map(DateTime::from)).ok()?;
    zone.to_timestamp(civil).ok()
}

fn relative(shift: &str, zone: &TimeZone) -> Option<Timestamp> {
    let now = Timestamp::now();
    if shift.is_empty() {
        return Some(now);
    }
    let (count, unit) = shift.split_at_checked(shift.len() - 1)?;
    let count: i64 = count.strip_prefix(' ').or(count.starts_with(['-', '+']).then_some(count))?.parse().ok()?;
    let span = match unit {
        "s" => Span::new().try_seconds(count),
        "m" => Span::new().try_minutes(count),
        "h" => Span::new().try_hours(count),
        "d" => Span::new().try_days(count),
        "w" => Span::new().try_weeks(count),
        "M" => Span::new().try_months(count),
        "y" => Span::new().try_years(count),
        _ => return None,
    };
    Some(now.to_zoned_datetime(zone.clone()).checked_add(span.ok()?).ok()?.timestamp())
}
