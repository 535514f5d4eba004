//! Topics, on Kafka or SQLite, and the one consume, work, commit loop.
//!
//! Every call blocks. Async code goes through `runtime::blocking`.

mod consumer;
pub mod dead_letters;
mod kafka;
mod lag;
mod sqlite;

use std::time::Duration;

use anyhow::Result;
use shared_model::Record;

pub use consumer::{Batching, Consumer, Rejection};
pub use kafka::{Kafka, KafkaOptions};
pub use lag::{lag, report_lag, wait_until_caught_up};
pub use sqlite::Sqlite;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Ingest,
    Processed,
    DeadLetter,
}

impl Topic {
    pub const ALL: [Self; 3] = [Self::Ingest, Self::Processed, Self::DeadLetter];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ingest => "tweets-ingest",
            Self::Processed => "processed-tweets",
            Self::DeadLetter => "tweets-dead-letter",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Processor,
    Collector,
    Lake,
}

impl Group {
    pub const ALL: [Self; 3] = [Self::Processor, Self::Collector, Self::Lake];

    pub fn name(self) -> &'static str {
        match self {
            Self::Processor => "tweets-processor",
            Self::Collector => "tweets-collector",
            Self::Lake => "tweets-lake",
        }
    }

    pub fn topic(self) -> Topic {
        match self {
            Self::Processor => Topic::Ingest,
            Self::Collector | Self::Lake => Topic::Processed,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub key: Vec<u8>,
    pub payload: Vec<u8>,
}

impl From<&Record> for Message {
    fn from(record: &Record) -> Self {
        Self { key: record.id().into(), payload: record.encode() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub partition: i32,
    pub offset: i64,
    pub message: Message,
}

impl Delivery {
    /// The record, or the reason why it belongs among the dead letters.
    pub fn record(&self) -> Result<Record, String> {
        Record::decode(&self.message.payload).map_err(|error| format!("{error:#}"))
    }
}

/// How far a group has come in one partition. Both numbers name the next offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub committed: i64,
    pub end: i64,
}

pub trait Bus: Send + Sync {
    /// Returns once all the messages are durable. After an error, some of them may be.
    fn publish(&self, topic: Topic, messages: &[Message]) -> Result<()>;

    /// Joins a group, where it left off.
    fn subscribe(&self, group: Group) -> Result<Box<dyn Subscription>>;

    /// Reads all that arrives on a topic from now on, in no group.
    fn tail(&self, topic: Topic) -> Result<Box<dyn Subscription>>;

    /// One entry for each partition, in order. It is empty for the lake while there is none.
    fn progress(&self, group: Group) -> Result<Vec<Progress>>;

    /// How many messages a topic holds.
    fn size(&self, topic: Topic) -> Result<u64>;

    /// Hands over all that a topic holds now, oldest first, a batch at a time.
    fn scan(&self, topic: Topic, visit: &mut dyn FnMut(&[Delivery]) -> Result<()>) -> Result<()>;

    /// Removes a delivery, and all before it in its partition.
    fn discard_through(&self, topic: Topic, last: &Delivery) -> Result<()>;
}

pub trait Subscription: Send {
    /// Waits up to `wait` for a message, then adds those that are there until the batch is full.
    /// It takes out of the batch what belongs to partitions that have gone to another member.
    fn poll(&mut self, batch: &mut Batch, wait: Duration) -> Result<()>;

    /// Marks the batch, and so all before it, as done.
    fn commit(&mut self, batch: &Batch) -> Result<()>;

    /// Has the batch delivered again.
    fn rewind(&mut self, batch: &Batch) -> Result<()>;
}

#[derive(Debug)]
pub struct Batch {
    pub deliveries: Vec<Delivery>,
    /// Messages that were gone from the topic before they could be read.
    pub lost: u64,
    bytes: usize,
    limits: Batching,
}

impl Batch {
    pub fn new(limits: Batching) -> Self {
        Self { deliveries: Vec::new(), lost: 0, bytes: 0, limits }
    }

    pub fn is_full(&self) -> bool {
        self.deliveries.len() >= self.limits.records || self.bytes >= self.limits.bytes
    }

    fn push(&mut self, delivery: Delivery) {
        self.bytes += delivery.message.payload.len();
        self.deliveries.push(delivery);
    }
}
