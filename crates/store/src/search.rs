//! Sorted pages of tweets.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use query::{Number, Query};
use serde::Serialize;
use shared_model::Tweet;
use utoipa::ToSchema;

use crate::Store;

const SCAN_PAGE: usize = 5000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Newest,
    Oldest,
    Likes,
    Reposts,
}

impl Sort {
    /// Tweets that lack it come last. [`Number::Tiebreak`] runs in the same direction.
    pub(crate) fn field(self) -> Number {
        match self {
            Self::Newest | Self::Oldest => Number::SortTime,
            Self::Likes => Number::Likes,
            Self::Reposts => Number::Reposts,
        }
    }

    pub(crate) fn is_rising(self) -> bool {
        self == Self::Oldest
    }
}

/// The place of a page's last tweet. It holds no state on the server, so it never expires.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    value: Option<i64>,
    tiebreak: i64,
}

impl Cursor {
    fn at(tweet: &Tweet, sort: Sort) -> Self {
        Self { value: sort.field().value(tweet), tiebreak: Number::Tiebreak.value(tweet).unwrap_or(0) }
    }

    fn all_after(self, sort: Sort) -> Query {
        let beyond = |field, value: i64| match sort.is_rising() {
            true => Query::Range(field, value.saturating_add(1)..=i64::MAX),
            false => Query::Range(field, 0..=value - 1),
        };
        let (field, level) = (sort.field(), beyond(Number::Tiebreak, self.tiebreak));
        let lacking = Query::Range(field, 0..=i64::MAX).negated();
        let Some(value) = self.value else { return lacking.and(level) };
        let mut parts = vec![beyond(field, value), Query::Range(field, value..=value).and(level)];
        parts.extend((field != Number::SortTime).then_some(lacking));
        Query::Or(parts)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.value.map(|value| value.to_string()).unwrap_or_default(), self.tiebreak)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.parse().ok().filter(|&number: &i64| number >= 0);
        let parsed = text.split_once('_').and_then(|(value, tiebreak)| {
            Some(Self {
                value: if value.is_empty() { None } else { Some(number(value)?) },
                tiebreak: number(tiebreak)?,
            })
        });
        parsed.ok_or("give the `next_cursor` of an earlier page")
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Page {
    /// All that match, on this page or not.
    pub total: u64,
    pub tweets: Vec<Tweet>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl Store {
    pub fn search(&self, query: &Query, sort: Sort, after: Option<Cursor>, size: usize) -> Result<Page> {
        let (tweets, next) = self.page(query, sort, after, size)?;
        Ok(Page { total: self.0.count(query)?, tweets, next_cursor: next.map(|cursor| cursor.to_string()) })
    }

    /// Every match, a page at a time.
    pub fn scan(&self, query: Query, sort: Sort) -> impl Iterator<Item = Result<Vec<Tweet>>> + Send + use<> {
        let (store, mut next) = (self.clone(), Some(None));
        std::iter::from_fn(move || {
            let page = store.page(&query, sort, next.take()?, SCAN_PAGE);
            Some(page.map(|(tweets, cursor)| {
                next = cursor.map(Some);
                tweets
            }))
        })
    }

    fn page(
        &self,
        query: &Query,
        sort: Sort,
        after: Option<Cursor>,
        size: usize,
    ) -> Result<(Vec<Tweet>, Option<Cursor>)> {
        let query = after.map_or_else(|| query.clone(), |after| query.clone().and(after.all_after(sort)));
        let mut tweets = self.0.first(&query, sort, size + 1)?;
        let has_more = tweets.len() > size;
        tweets.truncate(size);
        let next = tweets.last().filter(|_| has_more).map(|last| Cursor::at(last, sort));
        Ok((tweets, next))
    }
}
