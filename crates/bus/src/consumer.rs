//! The consume, work, commit loop.

use std::time::{Duration, Instant};

use anyhow::Result;
use runtime::{Backoff, Permanent, Stop, health, metrics};

use crate::{Batch, Bus, Delivery, Group, Subscription, dead_letters};

/// How soon a waiting consumer notices a stop.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Batching {
    pub records: usize,
    pub bytes: usize,
    /// How long a batch that has begun waits for more.
    pub linger: Duration,
}

impl Batching {
    /// Takes what is waiting, and waits for no more.
    pub const fn eager(records: usize) -> Self {
        Self { records, bytes: 8 << 20, linger: Duration::ZERO }
    }
}

/// A record that cannot be handled through its own fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    /// Its place in the batch.
    pub index: usize,
    pub reason: String,
}

pub struct Consumer<'a> {
    pub bus: &'a dyn Bus,
    pub group: Group,
    pub batching: Batching,
    pub stop: &'a Stop,
    /// Says when someone waits for the batch in hand, so that it should linger no more.
    pub is_awaited: &'a dyn Fn() -> bool,
}

impl Consumer<'_> {
    /// Gives each batch to `work` until the stop is set. A batch is committed only after `work` has succeeded and its
    /// rejections are among the dead letters. After an error it comes again, so `work` must be idempotent.
    pub fn run(&self, mut work: impl FnMut(&[Delivery]) -> Result<Vec<Rejection>>) -> Result<()> {
        let stage = self.group.name();
        for counter in [&metrics::RECORDS_IN, &metrics::RECORDS_OUT, &metrics::DEAD_LETTERED, &metrics::LOST] {
            // An alert on an increase misses a counter's first rise unless it has seen it at zero.
            counter.with_label_values(&[stage]).inc_by(0);
        }
        let (mut subscription, mut overflowed_at) = (None, None);
        let mut backoff = Backoff::default();
        while !self.stop.is_set() {
            let outcome = self.step(&mut subscription, &mut overflowed_at, &mut work);
            health::set_ready(stage, outcome.is_ok());
            match outcome {
                Ok(()) => backoff = Backoff::default(),
                Err(error) if error.is::<Permanent>() => return Err(error),
                Err(error) => {
                    tracing::warn!(stage, "holding records and trying again: {error:#}");
                    self.stop.sleep(backoff.next_delay());
                }
            }
        }
        Ok(())
    }

    fn step(
        &self,
        slot: &mut Option<Box<dyn Subscription>>,
        overflowed_at: &mut Option<Instant>,
        work: &mut impl FnMut(&[Delivery]) -> Result<Vec<Rejection>>,
    ) -> Result<()> {
        // A subscription goes back in its slot only while its position is known. A new one starts at the last commit.
        let mut subscription = slot.take().map_or_else(|| self.bus.subscribe(self.group), Ok)?;
        let batch = self.gather(subscription.as_mut(), overflowed_at.take())?;
        // What did not fit in this batch is waiting from now on, and that counts towards the next one's lingering.
        *overflowed_at = batch.is_full().then(Instant::now);
        let outcome = self.handle(&batch.deliveries, work);
        match outcome {
            Ok(()) => subscription.commit(&batch)?,
            // Reading it again, rather than holding it, keeps this member polling and so in its group.
            Err(_) => subscription.rewind(&batch)?,
        }
        *slot = Some(subscription);
        outcome
    }

    fn gather(&self, subscription: &mut dyn Subscription, waiting_since: Option<Instant>) -> Result<Batch> {
        let mut batch = Batch::new(self.batching);
        subscription.poll(&mut batch, TICK)?;
        let deadline = waiting_since.unwrap_or_else(Instant::now) + self.batching.linger;
        while !(batch.deliveries.is_empty() || batch.is_full() || self.stop.is_set() || (self.is_awaited)()) {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
            subscription.poll(&mut batch, left.min(TICK))?;
        }
        if batch.lost > 0 {
            let stage = self.group.name();
            tracing::error!(stage, lost = batch.lost, "records expired from the topic before they were read");
            metrics::LOST.with_label_values(&[stage]).inc_by(batch.lost);
        }
        Ok(batch)
    }

    fn handle(&self, batch: &[Delivery], work: &mut impl FnMut(&[Delivery]) -> Result<Vec<Rejection>>) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let stage = [self.group.name()];
        let started = Instant::now();
        let rejections = work(batch)?;
        dead_letters::send(self.bus, self.group, batch, &rejections)?;
        metrics::BATCH_SECONDS.with_label_values(&stage).observe(started.elapsed().as_secs_f64());
        metrics::RECORDS_IN.with_label_values(&stage).inc_by(batch.len() as u64);
        metrics::RECORDS_OUT.with_label_values(&stage).inc_by((batch.len() - rejections.len()) as u64);
        metrics::DEAD_LETTERED.with_label_values(&stage).inc_by(rejections.len() as u64);
        Ok(())
    }
}
