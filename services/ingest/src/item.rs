//! What a source's record becomes, and the rules that every tweet goes through.

use sha2::{Digest, Sha256};
use shared_model::{Kind, Metrics, Record, Time, Tweet, language, markup};

/// No platform is older than 1990, and a clock is not wrong by more than two days.
const EARLIEST_MILLIS: i64 = 631_152_000_000;
const CLOCK_SLACK_MILLIS: i64 = 2 * 86_400_000;

#[derive(Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "most items are records, so boxing them would only add work")]
pub enum Item {
    Record(Record),
    /// A notice, or something else that is not a post.
    Skipped,
    Rejected(String),
}

impl Item {
    /// Completes a tweet as a reader left it. `captured` is the source's capture or edit time.
    pub fn tweet(mut tweet: Tweet, captured: Option<Time>) -> Self {
        let now = Time::now();
        let is_sane = |time: &Time| (EARLIEST_MILLIS..now.millis() + CLOCK_SLACK_MILLIS).contains(&time.millis());
        tweet.created_at = tweet.created_at.filter(is_sane).or_else(|| time_in_x_id(&tweet.id).filter(is_sane));
        tweet.observed_at = captured.filter(is_sane).or(tweet.created_at).unwrap_or(now);
        tweet.lang = tweet.lang.as_deref().and_then(language);
        tweet.author.take_if(|author| *author == Default::default());
        tweet.referenced.take_if(|referenced| *referenced == Default::default());
        tweet.geo.take_if(|geo| *geo == Default::default());
        if tweet.kind == Kind::Repost {
            // The platforms repeat the original's counts on a repost, and sums would count them twice.
            tweet.metrics = Metrics::default();
        }
        if tweet.id.is_empty() {
            tweet.id = content_id(&tweet);
        }
        if tweet.text.len() <= shared_model::MAX_TEXT_BYTES {
            markup::complete(&mut tweet);
        }
        Self::checked(Record::Tweet(tweet))
    }

    pub fn deletion(id: String, when: Option<Time>) -> Self {
        let is_sane = |time: &Time| (0..Time::LAST_MILLIS).contains(&time.millis());
        Self::checked(Record::deletion(id, when.filter(is_sane).unwrap_or_else(Time::now)))
    }

    pub fn checked(record: Record) -> Self {
        record.check().map_or_else(Self::rejected, |()| Self::Record(record))
    }

    pub fn rejected(reason: impl ToString) -> Self {
        Self::Rejected(reason.to_string())
    }
}

/// An id for what has none that we can use. It is a cryptographic hash, so nobody can write a post to replace another.
pub fn hashed_id(prefix: &str, parts: &[&str]) -> String {
    let digest = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    let leading = digest.iter().take(12).fold(0, |number, &byte| number << 8 | u128::from(byte));
    format!("{prefix}:{leading:024x}")
}

/// Spreadsheets drop seconds, so the time counts only to the minute.
fn content_id(tweet: &Tweet) -> String {
    let author =
        tweet.author.as_ref().and_then(|author| author.handle.as_ref().or(author.name.as_ref()).or(author.id.as_ref()));
    let minute = tweet.created_at.map(|time| (time.millis() / 60_000).to_string());
    hashed_id("hash", &[author.map_or("", String::as_str), &minute.unwrap_or_default(), &tweet.text])
}

/// X's ids had eight digits by March 2007, and few tables have as many rows.
pub fn is_row_number(digits: &str) -> bool {
    digits.len() < 8
}

/// When X's ids began to hold the time.
pub const X_EPOCH_MILLIS: i64 = 1_288_834_974_657;

/// Ids under 10^14 are from before that, or within hours of it.
pub fn time_in_x_id(id: &str) -> Option<Time> {
    let id: i64 = id.parse().ok().filter(|&id| id >= 100_000_000_000_000)?;
    Time::from_millis((id >> 22) + X_EPOCH_MILLIS)
}
