//! Reading from Kafka, across rebalances.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientContext, Message as _, Offset};

use super::TIMEOUT;
use crate::{Batch, Delivery, Message, Subscription, Topic};

/// librdkafka's callbacks. They run inside `poll`.
#[derive(Default)]
pub(super) struct Events {
    /// Partitions that came or went since we last looked.
    moved: Mutex<Vec<i32>>,
}

impl ClientContext for Events {
    fn error(&self, error: KafkaError, reason: &str) {
        // Callers report outages as they retry, but only this says why a login failed.
        match error.rdkafka_error_code() {
            Some(RDKafkaErrorCode::Authentication | RDKafkaErrorCode::SSL) => tracing::warn!("Kafka: {reason}"),
            _ => tracing::debug!("Kafka: {reason}"),
        }
    }
}

impl ConsumerContext for Events {
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        let (change, list) = match rebalance {
            Rebalance::Assign(list) => ("assigned", list),
            Rebalance::Revoke(list) => ("revoked", list),
            Rebalance::Error(_) => return,
        };
        let partitions: Vec<_> = list.elements().iter().map(|partition| partition.partition()).collect();
        if !partitions.is_empty() {
            tracing::info!(?partitions, "partitions {change}");
        }
        self.moved.lock().unwrap_or_else(PoisonError::into_inner).extend(partitions);
    }
}

pub(super) struct Member {
    consumer: BaseConsumer<Events>,
    topic: Topic,
    /// The offset that should come next in each partition, where we know it.
    expected: HashMap<i32, i64>,
    is_failing: bool,
}

impl Member {
    pub(super) fn of_group(consumer: BaseConsumer<Events>, topic: Topic) -> Self {
        Self::reader(consumer, topic, &[])
    }

    pub(super) fn reader(consumer: BaseConsumer<Events>, topic: Topic, offsets: &[i64]) -> Self {
        Self { consumer, topic, expected: (0..).zip(offsets.iter().copied()).collect(), is_failing: false }
    }

    /// How many messages expired between where we were and this one.
    fn lost_before(&mut self, delivery: &Delivery) -> Result<u64> {
        if !self.expected.contains_key(&delivery.partition) {
            for partition in self.consumer.committed(TIMEOUT)?.elements() {
                let committed = partition.offset().to_raw().filter(|&offset| offset >= 0);
                self.expected.entry(partition.partition()).or_insert(committed.unwrap_or(i64::MAX));
            }
        }
        let expected = self.expected.insert(delivery.partition, delivery.offset + 1).unwrap_or(i64::MAX);
        if delivery.offset <= expected {
            return Ok(0);
        }
        // Transaction markers leave gaps too, so only what lies before the log's start counts.
        let (start, _) = self.consumer.fetch_watermarks(self.topic.name(), delivery.partition, TIMEOUT)?;
        Ok((start.min(delivery.offset) - expected).max(0) as u64)
    }
}

impl Subscription for Member {
    fn poll(&mut self, batch: &mut Batch, wait: Duration) -> Result<()> {
        let mut deadline = Instant::now() + wait;
        while !batch.is_full() {
            let polled = self.consumer.poll(deadline.saturating_duration_since(Instant::now())).map(|message| {
                let message = message?;
                let (key, payload) =
                    (message.key().unwrap_or_default().into(), message.payload().unwrap_or_default().into());
                Ok(Delivery {
                    partition: message.partition(),
                    offset: message.offset(),
                    message: Message { key, payload },
                })
            });
            for partition in
                std::mem::take(&mut *self.consumer.context().moved.lock().unwrap_or_else(PoisonError::into_inner))
            {
                batch.deliveries.retain(|delivery| delivery.partition != partition);
                self.expected.remove(&partition);
            }
            match polled {
                Some(Ok(delivery)) => {
                    batch.lost += self.lost_before(&delivery)?;
                    batch.push(delivery);
                    self.is_failing = false;
                    deadline = Instant::now();
                }
                Some(Err(error @ KafkaError::MessageConsumptionFatal(_))) => return Err(error.into()),
                Some(Err(error)) if !std::mem::replace(&mut self.is_failing, true) => {
                    tracing::warn!("reading {} is interrupted, and goes on when it can: {error}", self.topic.name());
                }
                None if Instant::now() >= deadline => break,
                _ => {}
            }
        }
        Ok(())
    }

    fn commit(&mut self, batch: &Batch) -> Result<()> {
        let lasts: HashMap<_, _> =
            batch.deliveries.iter().map(|delivery| (delivery.partition, delivery.offset)).collect();
        for (partition, offset) in lasts {
            match self.consumer.store_offset(self.topic.name(), partition, offset) {
                // The partition has a new owner, who will do this work again.
                Err(KafkaError::StoreOffset(RDKafkaErrorCode::State)) => {}
                stored => stored?,
            }
        }
        Ok(())
    }

    fn rewind(&mut self, batch: &Batch) -> Result<()> {
        let firsts: HashMap<_, _> =
            batch.deliveries.iter().rev().map(|delivery| (delivery.partition, delivery.offset)).collect();
        for (partition, offset) in firsts {
            self.consumer.seek(self.topic.name(), partition, Offset::Offset(offset), TIMEOUT)?;
            self.expected.insert(partition, offset);
        }
        Ok(())
    }
}
