use std::time::Duration;

use anyhow::Result;
use bus::{Batching, Bus, Consumer, Group, Rejection};
use runtime::Stop;
use store::Store;

/// Each write ends in a commit to disk, so it pays to wait a little for more.
const BATCHING: Batching = Batching { records: 8000, bytes: 16 << 20, linger: Duration::from_millis(500) };

/// Blocks until the stop is set.
pub fn run(bus: &dyn Bus, store: &Store, stop: &Stop, is_awaited: &dyn Fn() -> bool) -> Result<()> {
    Consumer { bus, group: Group::Collector, batching: BATCHING, stop, is_awaited }.run(|batch| {
        let mut rejections = Vec::new();
        let (records, indexes) = crate::decode(Group::Collector, batch, 0, &mut rejections);
        let refusals = store.write(&records)?;
        rejections.extend(
            refusals.into_iter().map(|refusal| Rejection { index: indexes[refusal.index], reason: refusal.reason }),
        );
        Ok(rejections)
    })
}
