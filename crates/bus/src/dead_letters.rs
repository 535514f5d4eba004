//! Records that a consumer could not handle. They stay until someone sends them again.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use shared_model::Time;

use crate::{Bus, Delivery, Group, Message, Rejection, Topic};

const MAX_REASON_CHARS: usize = 1000;

#[derive(Debug, Serialize, Deserialize)]
pub struct DeadLetter {
    schema: u32,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub group: String,
    pub failed_at: Time,
    pub reason: String,
    pub key: String,
    /// The original bytes.
    payload_base64: String,
}

impl DeadLetter {
    pub fn payload(&self) -> Result<Vec<u8>> {
        Ok(BASE64_STANDARD.decode(&self.payload_base64)?)
    }

    fn origin(&self) -> String {
        format!("{}/{}/{}", self.group, self.partition, self.offset)
    }
}

pub(crate) fn send(bus: &dyn Bus, group: Group, batch: &[Delivery], rejections: &[Rejection]) -> Result<()> {
    let mut messages = Vec::new();
    for Rejection { index, reason } in rejections {
        let Delivery { partition, offset, message } = &batch[*index];
        let letter = DeadLetter {
            schema: 1,
            topic: group.topic().name().into(),
            partition: *partition,
            offset: *offset,
            group: group.name().into(),
            failed_at: Time::now(),
            reason: reason.chars().take(MAX_REASON_CHARS).collect(),
            key: String::from_utf8_lossy(&message.key).into_owned(),
            payload_base64: BASE64_STANDARD.encode(&message.payload),
        };
        tracing::warn!(stage = group.name(), partition, offset, "dead-lettering a record: {}", letter.reason);
        messages.push(Message { key: letter.origin().into(), payload: serde_json::to_vec(&letter)? });
    }
    bus.publish(Topic::DeadLetter, &messages)
}

/// Visits each dead letter once, though a crash between sending it and committing may have sent it twice.
/// Gives the last delivery of each partition.
fn visit_all(bus: &dyn Bus, mut visit: impl FnMut(Vec<DeadLetter>) -> Result<()>) -> Result<Vec<Delivery>> {
    let mut seen = HashSet::new();
    let mut lasts = BTreeMap::new();
    bus.scan(Topic::DeadLetter, &mut |batch| {
        let mut letters = Vec::new();
        for delivery in batch {
            let letter: DeadLetter = serde_json::from_slice(&delivery.message.payload).with_context(|| {
                format!("offset {} of {} is not a dead letter", delivery.offset, Topic::DeadLetter.name())
            })?;
            if seen.insert(letter.origin()) {
                letters.push(letter);
            }
            lasts.insert(delivery.partition, delivery.clone());
        }
        visit(letters)
    })?;
    Ok(lasts.into_values().collect())
}

pub fn list(bus: &dyn Bus, mut show: impl FnMut(DeadLetter) -> Result<()>) -> Result<()> {
    visit_all(bus, |letters| letters.into_iter().try_for_each(&mut show)).map(drop)
}

/// Puts each dead letter back on the topic that it came from, and says how many there were.
pub fn retry(bus: &dyn Bus) -> Result<usize> {
    let mut count = 0;
    let lasts = visit_all(bus, |letters| {
        count += letters.len();
        for topic in [Topic::Ingest, Topic::Processed] {
            let own = letters.iter().filter(|letter| letter.topic == topic.name());
            let messages = own.map(|letter| Ok(Message { key: letter.key.clone().into(), payload: letter.payload()? }));
            bus.publish(topic, &messages.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(())
    })?;
    lasts.iter().try_for_each(|last| bus.discard_through(Topic::DeadLetter, last))?;
    Ok(count)
}
