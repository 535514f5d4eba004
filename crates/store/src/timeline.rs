//! Totals over time. We compute the buckets' edges, because tantivy knows no time zones.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use query::{Filters, Number};
use serde::Serialize;
use serde_json::json;
use shared_model::Time;
use utoipa::ToSchema;

use crate::summary::{buckets, metric, size_of_bucket, whole};
use crate::{Store, Totals, paths};

const MAX_BUCKETS: usize = 5000;
const DEFAULT_BUCKETS: i64 = 120;
const DAY_MINUTES: i32 = 24 * 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    Minutes(i32),
    Days(i32),
    Weeks(i32),
    Months(i32),
}

impl Interval {
    fn to_fit(millis: i64) -> Self {
        let minutes = [1, 5, 10, 30, 60, 180, 360, 720].map(Self::Minutes);
        let longer = [Self::Days(1), Self::Weeks(1), Self::Months(1), Self::Months(3), Self::Months(12)];
        let fits = |interval: &Self| millis / 60_000 / interval.rough_minutes() < DEFAULT_BUCKETS;
        minutes.into_iter().chain(longer).find(fits).unwrap_or(Self::Months(1200))
    }

    fn rough_minutes(self) -> i64 {
        let (count, unit) = match self {
            Self::Minutes(count) => (count, 1),
            Self::Days(count) => (count, DAY_MINUTES),
            Self::Weeks(count) => (count, 7 * DAY_MINUTES),
            Self::Months(count) => (count, 30 * DAY_MINUTES),
        };
        i64::from(count) * i64::from(unit)
    }

    /// The first day of the bucket that holds `day`. Weeks begin on Monday.
    fn first_day(self, day: Date) -> Result<Date> {
        let back_to_multiple = |days: i32| -> Result<Date> {
            let since_a_monday = day.since(date(1970, 1, 5))?.get_days();
            Ok(day.checked_sub(since_a_monday.rem_euclid(days).days())?)
        };
        match self {
            Self::Minutes(_) => Ok(day),
            Self::Days(count) => back_to_multiple(count),
            Self::Weeks(count) => back_to_multiple(7 * count),
            Self::Months(count) => {
                let months = i32::from(day.year()) * 12 + i32::from(day.month()) - 1;
                Ok(day.first_of_month().checked_sub(months.rem_euclid(count).months())?)
            }
        }
    }

    /// The edges of the buckets from the one that holds `first` to the one that holds `last`, in milliseconds.
    fn edges(self, first: i64, last: i64, zone: &TimeZone) -> Result<Vec<i64>> {
        let too_many = TooManyBuckets(self);
        anyhow::ensure!((last - first) / 60_000 / self.rough_minutes() <= MAX_BUCKETS as i64, too_many);
        let mut day = self.first_day(zone.to_datetime(Timestamp::from_millisecond(first)?).date())?;
        let (within_day, step) = match self {
            Self::Minutes(count) => (count, 1.day()),
            Self::Days(count) => (DAY_MINUTES, count.days()),
            Self::Weeks(count) => (DAY_MINUTES, count.weeks()),
            Self::Months(count) => (DAY_MINUTES, count.months()),
        };
        let mut edges = Vec::new();
        while edges.last().is_none_or(|&edge| edge <= last) {
            for minute in (0..DAY_MINUTES).step_by(within_day as usize) {
                let local = day.at((minute / 60) as i8, (minute % 60) as i8, 0, 0);
                let when = zone.to_ambiguous_timestamp(local);
                edges.push(when.compatible()?.as_millisecond());
                // When clocks go back, an hour comes twice, and so do the buckets in it.
                edges.extend((within_day <= 60).then_some(when.later()?.as_millisecond()));
            }
            day = day.checked_add(step)?;
        }
        edges.sort_unstable();
        edges.dedup();
        edges.truncate(edges.partition_point(|&edge| edge <= last) + 1);
        edges.drain(..edges.partition_point(|&edge| edge <= first).saturating_sub(1));
        Ok(edges)
    }
}

impl FromStr for Interval {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let split = text.split_at_checked(text.len().saturating_sub(1));
        let parsed = split
            .and_then(|(count, unit)| Some((count.parse().ok().filter(|count| (1..=1440).contains(count))?, unit)));
        let interval = match parsed {
            Some((count, "m")) => Self::Minutes(count),
            Some((count, "h")) => Self::Minutes(60 * count),
            Some((count, "d")) => Self::Days(count),
            Some((count, "w")) => Self::Weeks(count),
            Some((count, "M")) => Self::Months(count),
            Some((count @ ..=100, "y")) => Self::Months(12 * count),
            _ => return Err("give a number and a unit, such as 1m, 30m, 1h, 1d, 1w, 1M or 1y"),
        };
        match interval {
            Self::Minutes(count) if count % DAY_MINUTES == 0 => Ok(Self::Days(count / DAY_MINUTES)),
            Self::Minutes(count) if DAY_MINUTES % count != 0 => Err("minutes and hours must divide a day evenly"),
            interval => Ok(interval),
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Minutes(count) if count % 60 == 0 => write!(f, "{}h", count / 60),
            Self::Minutes(count) => write!(f, "{count}m"),
            Self::Days(count) => write!(f, "{count}d"),
            Self::Weeks(count) => write!(f, "{count}w"),
            Self::Months(count) if count % 12 == 0 => write!(f, "{}y", count / 12),
            Self::Months(count) => write!(f, "{count}M"),
        }
    }
}

#[derive(Debug)]
pub struct TooManyBuckets(Interval);

impl fmt::Display for TooManyBuckets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "interval: {} is over the limit of {MAX_BUCKETS} buckets; widen it, or narrow `from` and `to`",
            self.0
        )
    }
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Timeline {
    /// As asked for, or as chosen to fit.
    pub interval: String,
    pub buckets: Vec<Bucket>,
    /// Matching tweets that have no `created_at`.
    pub undated: u64,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Bucket {
    pub start: Time,
    /// Exclusive.
    pub end: Time,
    #[serde(flatten)]
    pub totals: Totals,
}

impl Store {
    /// Spans the filters' `from` and `to`, or else the matching tweets. It can fail with [`TooManyBuckets`].
    pub fn timeline(&self, filters: &Filters, interval: Option<Interval>) -> Result<Timeline> {
        let span =
            self.aggregate_with_span(&filters.query, json!({"dated": metric("value_count", Number::CreatedAt)}))?;
        let undated = span.total - whole(&span.rest["dated"]).unwrap_or(0);
        let first = filters.from.or(span.first.map(Time::millis));
        let last = filters.to.map(|to| to - 1).or(span.last.map(Time::millis));
        let range = first
            .zip(last)
            .map(|(first, last)| (first.max(0), last.min(Time::LAST_MILLIS)))
            .filter(|(first, last)| first <= last);
        let interval = interval.unwrap_or_else(|| Interval::to_fit(range.map_or(0, |(first, last)| last - first)));
        let mut timeline = Timeline { interval: interval.to_string(), buckets: Vec::new(), undated };
        let Some((first, last)) = range else { return Ok(timeline) };

        let edges = interval.edges(first, last, &filters.zone)?;
        let time = |millis| Time::from_millis(millis).context("a bucket lies outside the calendar");
        for edge in edges.windows(2) {
            timeline.buckets.push(Bucket { start: time(edge[0])?, end: time(edge[1])?, totals: Totals::default() });
        }
        let ranges: Vec<_> = (edges.windows(2).enumerate())
            .map(|(index, edge)| json!({"key": index.to_string(), "from": edge[0], "to": edge[1]}))
            .collect();
        let range = json!({"field": paths::number(Number::CreatedAt), "ranges": ranges});
        let found =
            self.0.aggregate(&filters.query, json!({"time": {"range": range, "aggs": Totals::aggregations()}}))?;
        for bucket in buckets(&found["time"]) {
            // tantivy adds buckets of its own, for all before and all after ours.
            if let Some(index) = bucket["key"].as_str().and_then(|key| key.parse::<usize>().ok()) {
                timeline.buckets[index].totals = Totals::read(bucket, size_of_bucket(bucket));
            }
        }
        Ok(timeline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(interval: &str, first: &str, last: &str, zone: &str) -> Vec<String> {
        let millis = |text: &str| text.parse::<Time>().unwrap().millis();
        let edges =
            interval.parse::<Interval>().unwrap().edges(millis(first), millis(last), &TimeZone::get(zone).unwrap());
        edges.unwrap().into_iter().map(|edge| Time::from_millis(edge).unwrap().to_string()[5..16].into()).collect()
    }

    #[test]
    fn days_follow_the_local_clock_across_its_changes() {
        let found = edges("1d", "2026-03-28T12:00Z", "2026-03-29T12:00Z", "Europe/Paris");
        assert_eq!(found, ["03-27T23:00", "03-28T23:00", "03-29T22:00"]);
    }

    #[test]
    fn a_repeated_hour_has_two_buckets_and_a_skipped_one_has_none() {
        let autumn = edges("1h", "2026-10-24T23:30Z", "2026-10-25T02:00Z", "Europe/Paris");
        assert_eq!(autumn, ["10-24T23:00", "10-25T00:00", "10-25T01:00", "10-25T02:00", "10-25T03:00"]);
        let spring = edges("1h", "2026-03-29T00:00Z", "2026-03-29T01:59Z", "Europe/Paris");
        assert_eq!(spring, ["03-29T00:00", "03-29T01:00", "03-29T02:00"]);
    }

    #[test]
    fn longer_buckets_begin_where_the_calendar_does() {
        assert_eq!(edges("1w", "2027-01-02T00:00Z", "2027-01-02T00:00Z", "UTC"), ["12-28T00:00", "01-04T00:00"]);
        assert_eq!(
            edges("3M", "2026-05-31T00:00Z", "2026-06-01T00:00Z", "Asia/Kolkata"),
            ["03-31T18:30", "06-30T18:30"]
        );
    }

    #[test]
    fn too_many_buckets_and_odd_intervals_are_refused() {
        assert!(Interval::Minutes(1).edges(0, Time::LAST_MILLIS, &TimeZone::UTC).unwrap_err().is::<TooManyBuckets>());
        assert!(["7m", "0d", "1", "", "é", "1s"].iter().all(|text| text.parse::<Interval>().is_err()));
    }
}
