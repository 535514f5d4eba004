//! What every live source does with what it reads, and when it fails.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use lru::LruCache;
use runtime::metrics;
use shared_model::{Record, Time, Tweet};

use super::ledger::{Event, Ledger};
use crate::filter::Filter;
use crate::item::Item;
use crate::outlet::{Outlet, Urgency};

const REMEMBERED_POSTS: NonZero<usize> = NonZero::new(20_000).unwrap();
/// Only the operator can cure a refusal, but one that has been cured should not need a restart.
pub const REFUSED_WAIT: Duration = Duration::from_secs(300);

/// Why a source stopped reading, and when to try again.
#[derive(Debug)]
pub struct Setback {
    pub reason: String,
    /// `None` leaves it to the source's own back-off.
    pub wait: Option<Duration>,
    pub needs_operator: bool,
}

impl Setback {
    pub fn after(wait: Duration, reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), wait: Some(wait), needs_operator: false }
    }

    /// `advice` says what to do.
    pub fn refused(advice: impl ToString) -> Self {
        Self { needs_operator: true, ..Self::after(REFUSED_WAIT, advice) }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self { reason: format!("{:#}", error.into()), wait: None, needs_operator: false }
    }
}

/// One source's end of the ledger and the topic.
#[derive(Clone)]
pub struct Feed {
    pub name: &'static str,
    pub filter: Arc<Filter>,
    ledger: Arc<Mutex<Ledger>>,
    outlet: Outlet,
    /// Sources are read again from a little before their cursor, and the live feed should not show a post twice.
    sent: Arc<Mutex<LruCache<String, u64>>>,
}

impl Feed {
    pub fn new(ledger: Ledger, outlet: Outlet, filter: Filter) -> Self {
        let sent = Arc::new(Mutex::new(LruCache::new(REMEMBERED_POSTS)));
        Self { name: "", filter: Arc::new(filter), ledger: Arc::new(Mutex::new(ledger)), outlet, sent }
    }

    pub fn named(&self, name: &'static str) -> Self {
        metrics::SOURCE_UP.with_label_values(&[name]).set(0);
        metrics::SOURCE_GAPS.with_label_values(&[name]).inc_by(0);
        Self { name, ..self.clone() }
    }

    pub async fn note(&self, name: &str) -> Result<Option<String>> {
        let (this, name) = (self.clone(), name.to_owned());
        runtime::blocking(move || lock(&this.ledger).note(&name)).await
    }

    pub async fn save_note(&self, name: &str, value: String) -> Result<()> {
        self.deliver(Vec::new(), Some((name, value))).await
    }

    /// Puts the events in the ledger, then on the topic, and only then saves the cursor.
    pub async fn deliver(&self, events: Vec<Event>, cursor: Option<(&str, String)>) -> Result<()> {
        let (this, cursor) = (self.clone(), cursor.map(|(name, value)| (name.to_owned(), value)));
        runtime::blocking(move || {
            let stop = &this.outlet.stop;
            if !events.is_empty() {
                this.send(stop.retry("sources.db", || lock(&this.ledger).enter(&events))?)?;
            }
            cursor.map_or(Ok(()), |(name, value)| {
                stop.retry("sources.db", || lock(&this.ledger).save_note(&name, &value))
            })
        })
        .await
    }

    fn send(&self, mut records: Vec<Record>) -> Result<()> {
        records.retain(|record| {
            record.tweet().is_none_or(|tweet| lock(&self.sent).peek(&tweet.id) != Some(&fingerprint(tweet)))
        });
        if records.is_empty() {
            return Ok(());
        }
        self.outlet.send(&records, Urgency::Live)?;
        for tweet in records.iter().filter_map(Record::tweet) {
            lock(&self.sent).put(tweet.id.clone(), fingerprint(tweet));
            metrics::SOURCE_LAST_POST.with_label_values(&[self.name]).set((Time::now().millis() / 1000) as f64);
        }
        Ok(())
    }

    /// The record in an item. A malformed one is reported, and costs nothing else.
    pub fn record(&self, item: Item) -> Option<Record> {
        match item {
            Item::Record(record) => return Some(record),
            Item::Rejected(reason) => self.reject(&reason),
            Item::Skipped => {}
        }
        None
    }

    pub fn reject(&self, reason: &str) {
        tracing::warn!(source = self.name, "passing over a malformed record: {reason}");
        metrics::REJECTED.with_label_values(&[self.name]).inc();
    }

    pub fn gap(&self, what: impl std::fmt::Display) {
        tracing::warn!(source = self.name, "gap that cannot be filled: {what}");
        metrics::SOURCE_GAPS.with_label_values(&[self.name]).inc();
    }

    pub fn connected(&self) {
        let up = metrics::SOURCE_UP.with_label_values(&[self.name]);
        if up.get() == 0 {
            tracing::info!(source = self.name, "connected");
        }
        up.set(1);
    }

    /// Reports a setback and waits it out.
    pub async fn recover(&self, setback: Setback, own_backoff: impl FnOnce() -> Duration) {
        metrics::SOURCE_UP.with_label_values(&[self.name]).set(0);
        let wait = setback.wait.unwrap_or_else(own_backoff);
        let seconds = metrics::SOURCE_LAST_POST.with_label_values(&[self.name]).get() as i64;
        let last_post =
            Time::from_millis(seconds * 1000).filter(|_| seconds > 0).map_or("none".into(), |time| time.to_string());
        let message = format!("{}; trying again in {:.1} s", setback.reason, wait.as_secs_f64());
        match setback.needs_operator {
            true => tracing::error!(source = self.name, last_post, "{message}"),
            false => tracing::warn!(source = self.name, last_post, "{message}"),
        }
        tokio::time::sleep(wait).await;
    }
}

fn fingerprint(tweet: &Tweet) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one((tweet.version(), &tweet.text))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
