//! The way onto the topic.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bus::{Bus, Group, Message, Topic};
use runtime::{Stop, metrics};
use shared_model::Record;

use crate::live::demo;

const STAGE: &str = "tweets-ingest";

#[derive(Clone, Copy, Debug)]
pub enum Urgency {
    /// Files wait while the backlog is long, so that live posts do not queue behind an archive.
    Archive,
    Live,
}

#[derive(Clone)]
pub struct Outlet {
    pub bus: Arc<dyn Bus>,
    /// For topics on this machine's disk. Kafka bounds its own by their retention.
    pub watches_backlog: bool,
    pub stop: Stop,
}

impl Outlet {
    /// Returns once the records are durable, however long that takes, or fails when the stop is set.
    pub fn send(&self, records: &[Record], urgency: Urgency) -> Result<()> {
        while !self.stop.is_set() && !self.stop.retry("the topics", || self.has_room(urgency))? {
            self.stop.sleep(Duration::from_millis(20));
        }
        self.stop.retry("the topics", || self.publish(records))
    }

    /// One attempt, for a caller who can try again.
    pub fn try_send(&self, records: &[Record]) -> Result<()> {
        ensure!(self.has_room(Urgency::Live)?, "the backlog is full");
        self.publish(records)
    }

    /// Keeps made-up posts and real ones off each other's Kafka, going by the oldest record that it has.
    pub fn refuse_to_mix(&self, is_demo: bool) -> Result<()> {
        let mut holds_demo = None;
        self.stop.retry("the topics", || {
            let scanned = self.bus.scan(Topic::Ingest, &mut |batch| {
                holds_demo = batch.first().map(|oldest| oldest.message.key.starts_with(demo::ID_PREFIX.as_bytes()));
                anyhow::bail!("one record is enough")
            });
            if holds_demo.is_some() { Ok(()) } else { scanned }
        })?;
        let kind = if is_demo { "real posts" } else { "the demo's made-up posts" };
        ensure!(
            holds_demo != Some(!is_demo),
            "this Kafka holds {kind}, and the two kinds must not mix; use another (with Compose, set POSTS)"
        );
        Ok(())
    }

    fn has_room(&self, urgency: Urgency) -> Result<bool> {
        let limits = match urgency {
            Urgency::Archive => [6_000, 40_000, 300_000],
            Urgency::Live => [1_000_000; 3],
        };
        for (group, limit) in Group::ALL.into_iter().zip(limits).filter(|_| self.watches_backlog) {
            if bus::lag(self.bus.as_ref(), group)?.is_some_and(|lag| lag > limit) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn publish(&self, records: &[Record]) -> Result<()> {
        let timer = metrics::BATCH_SECONDS.with_label_values(&[STAGE]).start_timer();
        self.bus.publish(Topic::Ingest, &records.iter().map(Message::from).collect::<Vec<_>>())?;
        timer.observe_duration();
        for counter in [&metrics::RECORDS_IN, &metrics::RECORDS_OUT] {
            counter.with_label_values(&[STAGE]).inc_by(records.len() as u64);
        }
        metrics::saw_tweets(STAGE, records.iter().filter_map(|record| Some(record.tweet()?.observed_at.millis())));
        Ok(())
    }
}
